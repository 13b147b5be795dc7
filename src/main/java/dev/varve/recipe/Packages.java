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
    Preferences preferences) {
  public Packages(
      List<Repository> repositories,
      List<String> install,
      List<String> unpack,
      Optional<List<String>> runtime) {
    this(repositories, install, unpack, runtime, Preferences.NONE);
  }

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
      Key key) {}

  /**
   * A key file, of which only the keys with these upper-case fingerprints are trusted.
   *
   * @param url an {@code http}, {@code https} or {@code file} address
   */
  public record Key(String url, List<String> fingerprints) {}
}
