package dev.varve.recipe;

import dev.varve.InputException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/**
 * A Linux distribution, in the words of its {@code /etc/os-release}. What it does not say is empty.
 *
 * @param like the distributions that it derives from
 */
public record Os(String id, String version, String codename, List<String> like) {
  private static final List<String> DEBIAN = List.of("debian");
  private static final List<Os> NAMED_RELEASES =
      List.of(
          new Os("debian", "11", "bullseye", List.of()),
          new Os("debian", "12", "bookworm", List.of()),
          new Os("debian", "13", "trixie", List.of()),
          new Os("debian", "14", "forky", List.of()),
          new Os("ubuntu", "20.04", "focal", DEBIAN),
          new Os("ubuntu", "22.04", "jammy", DEBIAN),
          new Os("ubuntu", "24.04", "noble", DEBIAN),
          new Os("ubuntu", "26.04", "resolute", DEBIAN));
  private static final Map<String, List<String>> ANCESTORS =
      Map.of(
          "ubuntu", DEBIAN,
          "rhel", List.of("fedora"),
          "centos", List.of("rhel", "fedora"),
          "almalinux", List.of("rhel", "centos", "fedora"),
          "rocky", List.of("rhel", "centos", "fedora"));

  /** The package managers that Varve can drive. */
  public enum Manager {
    APT,
    DNF
  }

  public Os {
    like = List.copyOf(like);
  }

  /** Reads the text of an {@code os-release} file. */
  public static Os parse(String osRelease) {
    Map<String, String> values = new HashMap<>();
    for (String line : osRelease.lines().toList()) {
      String[] pair = line.strip().split("=", 2);
      if (pair.length == 2) {
        values.put(pair[0], pair[1].replaceAll("^([\"'])(.*)\\1$", "$2"));
      }
    }
    String codename = values.getOrDefault("VERSION_CODENAME", "");
    // Debian gives a suite no number until it is released.
    String unreleased = ofCodename(codename).map(Os::version).orElse("");
    return new Os(
        values.getOrDefault("ID", "linux"),
        values.getOrDefault("VERSION_ID", unreleased),
        codename,
        words(values.getOrDefault("ID_LIKE", "")));
  }

  /** Reads a name as people write it: {@code almalinux 8}, {@code debian trixie}. */
  public static Os named(String text) {
    List<String> words = words(text.toLowerCase(Locale.ROOT).replace(':', ' '));
    if (words.size() != 2) {
      throw new InputException(
          "'" + text + "' is not a system; write its ID and version, like 'ubuntu 24.04'");
    }
    String id = words.get(0);
    String release = words.get(1);
    boolean numbered = Character.isDigit(release.charAt(0));
    List<String> like = ANCESTORS.getOrDefault(id, List.of());
    return NAMED_RELEASES.stream()
        .filter(
            os -> os.id.equals(id) && (os.version.equals(release) || os.codename.equals(release)))
        .findFirst()
        .orElse(numbered ? new Os(id, release, "", like) : new Os(id, "", release, like));
  }

  public static Optional<Os> ofCodename(String codename) {
    return NAMED_RELEASES.stream().filter(os -> os.codename.equals(codename)).findFirst();
  }

  public Optional<Manager> manager() {
    if (isLike("debian") || isLike("ubuntu")) {
      return Optional.of(Manager.APT);
    }
    return isLike("fedora") || isLike("rhel") ? Optional.of(Manager.DNF) : Optional.empty();
  }

  private boolean isLike(String other) {
    return id.equals(other) || like.contains(other);
  }

  private static List<String> words(String text) {
    return Arrays.stream(text.split("\\s+")).filter(word -> !word.isEmpty()).toList();
  }

  @Override
  public String toString() {
    return (id + " " + (version.isEmpty() ? codename : version)).strip();
  }
}
