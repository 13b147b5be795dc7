package dev.varve.inspect;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Comparator;

/**
 * A package that an image's own databases list.
 *
 * @param type as in a package URL: {@code deb}, {@code rpm} or {@code pypi}
 * @param version with its epoch and release, where it has them
 * @param arch empty for Python's packages
 */
public record InstalledPackage(
    @JsonProperty("type") String type,
    @JsonProperty("name") String name,
    @JsonProperty("version") String version,
    @JsonProperty("arch") String arch)
    implements Comparable<InstalledPackage> {
  private static final Comparator<InstalledPackage> ORDER =
      Comparator.comparing(InstalledPackage::type)
          .thenComparing(InstalledPackage::name)
          .thenComparing(InstalledPackage::arch)
          .thenComparing(InstalledPackage::version);

  @Override
  public int compareTo(InstalledPackage other) {
    return ORDER.compare(this, other);
  }
}
