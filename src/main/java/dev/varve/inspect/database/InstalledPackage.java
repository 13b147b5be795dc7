package dev.varve.inspect.database;

import java.util.Comparator;

/**
 * A package that an image's own databases list.
 *
 * @param type as in a package URL: {@code deb}, {@code rpm}, {@code conda} or {@code pypi}
 * @param version with its epoch and release, where it has them
 * @param arch empty for Python's packages, and the build for conda's
 * @param source the package that it was built from, as {@code NAME VERSION}; empty if that is
 *     itself
 * @param module the stream of an rpm that belongs to one; otherwise empty
 */
public record InstalledPackage(
    String type, String name, String version, String arch, String source, String module)
    implements Comparable<InstalledPackage> {
  public InstalledPackage(String type, String name, String version, String arch) {
    this(type, name, version, arch, "", "");
  }

  public String sourceName() {
    return source.isEmpty() ? name : source.replaceFirst(" .*", "");
  }

  public String sourceVersion() {
    return source.contains(" ") ? source.replaceFirst(".* ", "") : version;
  }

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
