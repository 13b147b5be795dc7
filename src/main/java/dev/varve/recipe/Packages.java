package dev.varve.recipe;

import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * Work for the system's package manager.
 *
 * @param install names, or whatever else the manager takes: {@code name=version} for apt
 * @param unpack packages to verify and unpack at {@code /src/NAME}, without their dependencies
 * @param runtime what a runtime image installs instead; absent if it is the same
 */
public record Packages(
    List<Repository> repositories,
    List<String> install,
    List<String> unpack,
    Optional<List<String>> runtime,
    List<Suite> suites,
    Preferences preferences) {
  public Packages(
      List<Repository> repositories,
      List<String> install,
      List<String> unpack,
      Optional<List<String>> runtime) {
    this(repositories, install, unpack, runtime, List.of(), Preferences.NONE);
  }

  public static final Packages NONE =
      new Packages(List.of(), List.of(), List.of(), Optional.empty());

  /** Whether a name to install is a deb or an rpm in the container, or a pattern of those. */
  public static boolean isFile(String name) {
    return name.matches("(?!\\w+://).*\\.(deb|rpm)");
  }

  public boolean installsFiles() {
    return install.stream().anyMatch(Packages::isFile);
  }

  /** Another suite of the archive that the base's own packages come from, under the base's keys. */
  public record Suite(String name, List<String> components, int priority) {}

  /**
   * What steers the choice of packages. A lock that was made with other preferences still answers
   * the request, so a built-in layer can gain them.
   *
   * @param optional names to install too, if a repository has them
   * @param hold patterns of installed packages that keep their version
   */
  public record Preferences(List<String> optional, List<String> hold) {
    public static final Preferences NONE = new Preferences(List.of(), List.of());
  }

  /**
   * A signed repository.
   *
   * @param suite for apt; empty for dnf
   * @param priority dnf's priority (lower wins) or apt's pin (higher wins)
   * @param pin what apt's priority applies to, such as {@code release o=repo.radeon.com}
   */
  public record Repository(
      String name,
      String url,
      String suite,
      List<String> components,
      OptionalInt priority,
      Optional<String> pin,
      Key key) {
    /** Whether it has an apt priority, and leaves it to Varve to say what that applies to. */
    public boolean isPinnedByHost() {
      return !suite.isEmpty() && priority.isPresent() && pin.isEmpty();
    }
  }

  /**
   * A key file, of which only the keys with these upper-case fingerprints are trusted.
   *
   * @param url an {@code http}, {@code https} or {@code file} address
   */
  public record Key(String url, List<String> fingerprints) {}
}
