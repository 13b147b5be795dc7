package dev.varve.builder.attest;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Maps;
import com.google.common.escape.Escaper;
import com.google.common.net.PercentEscaper;
import dev.varve.inspect.database.InstalledPackage;
import dev.varve.recipe.Os;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;

/**
 * Writes package URLs, by which scanners match software to advisories.
 *
 * @see <a href="https://github.com/package-url/purl-spec">The specification</a>
 */
final class Purl {
  private static final Escaper ESCAPER = new PercentEscaper("-._~:", false);

  /** Trivy's names for the systems that it does not know by their ID. */
  private static final Map<String, String> VENDORS =
      Map.of("almalinux", "alma", "amzn", "amazon", "ol", "oracle", "rhel", "redhat");

  private Purl() {}

  /** Trivy skips a package of another namespace than its name for the system. */
  static String vendor(Os system) {
    return VENDORS.getOrDefault(system.id(), system.id());
  }

  /** {@code path} is the type, any namespace, and the name. Empty values are left out. */
  static String of(List<String> path, String version, Map<String, String> qualifiers) {
    StringJoiner query = new StringJoiner("&", "?", "").setEmptyValue("");
    new TreeMap<>(Maps.filterValues(qualifiers, value -> !value.isEmpty()))
        .forEach((key, value) -> query.add(key + "=" + ESCAPER.escape(value)));
    return path.stream().map(ESCAPER::escape).collect(joining("/", "pkg:", ""))
        + (version.isEmpty() ? "" : "@" + ESCAPER.escape(version))
        + query;
  }

  /** Adds the source package, under which advisories are filed, as Syft writes it. */
  static String withUpstream(String purl, InstalledPackage item) {
    if (item.source().isEmpty()) {
      return purl;
    }
    String version = item.sourceVersion();
    String upstream =
        item.type().equals("rpm")
            ? item.sourceName() + "-" + version.replaceFirst(".*:", "") + ".src.rpm"
            : item.sourceName() + (version.equals(item.version()) ? "" : "@" + version);
    return purl + "&upstream=" + ESCAPER.escape(upstream);
  }

  static String of(InstalledPackage item, Os system) {
    if (item.type().equals("pypi")) {
      return of(List.of("pypi", item.name()), item.version(), Map.of());
    }
    if (item.type().equals("conda")) {
      return of(List.of("conda", item.name()), item.version(), Map.of("build", item.arch()));
    }
    Map<String, String> qualifiers = new HashMap<>();
    qualifiers.put("arch", item.arch());
    // Debian's unreleased suites have a code name and no number.
    String release = system.version().isEmpty() ? system.codename() : system.version();
    qualifiers.put("distro", system.id() + "-" + release);
    String version = item.version();
    int colon = version.indexOf(':');
    if (item.type().equals("rpm") && colon >= 0) {
      qualifiers.put("epoch", version.startsWith("0:") ? "" : version.substring(0, colon));
      version = version.substring(colon + 1);
    }
    return of(List.of(item.type(), vendor(system), item.name()), version, qualifiers);
  }
}
