package dev.varve.input.packages;

import dev.varve.Varve;
import dev.varve.format.tar.Globs;
import dev.varve.format.tar.Name;
import java.util.stream.Stream;

/** Recognises package managers' own files, such as caches, logs and databases. */
public final class PackageFiles {
  private static final Globs LITTER =
      Globs.parse(Varve.resource(PackageFiles.class, "litter.txt").replaceAll("(?m)^#.*", ""));

  // Locks, indexes and side files are not here, since a mere query may write them.
  private static final Globs DATABASES =
      Globs.parse(
          "/var/lib/dpkg/status /var/lib/rpm/Packages /var/lib/rpm/rpmdb.sqlite"
              + " /usr/lib/sysimage/rpm/rpmdb.sqlite");

  private static final Globs QUERY_FILES =
      Globs.of(
          Stream.of("/var/lib/rpm/", "/usr/lib/sysimage/rpm/")
              .flatMap(
                  folder -> Stream.of("__db.*", ".*.lock", "*-shm", "*-wal").map(folder::concat))
              .toList());

  private PackageFiles() {}

  /** Whether rpm writes this file even when it only reads its database. */
  public static boolean isLeftByQuery(Name name) {
    return QUERY_FILES.matches(name);
  }

  /** Berkeley DB's pages in memory. rpm would believe an old copy of them over a newer database. */
  public static boolean isPageCache(Name name) {
    return isLeftByQuery(name) && name.fileName().startsWith("__db.");
  }

  /** Files that differ between two installs of the same packages, and that nothing needs. */
  public static Globs litter() {
    return LITTER;
  }

  /** A package's script may leave any log. One that a layer's own script wrote is the user's. */
  public static boolean isLog(Name name) {
    return name.text().matches("var/log/[^/]*\\.log");
  }

  /** Whether this is the file in which dpkg or rpm lists what is installed. */
  public static boolean isDatabase(Name name) {
    return DATABASES.matches(name);
  }
}
