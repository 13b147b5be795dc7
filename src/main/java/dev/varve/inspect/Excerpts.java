package dev.varve.inspect;

import dev.varve.format.tar.Name;
import dev.varve.inspect.database.CondaRecord;
import dev.varve.inspect.database.DistInfo;
import dev.varve.inspect.database.Dpkg;
import dev.varve.inspect.database.RpmDatabase;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * The lines of an image's text files that its check reads: the loader's settings, the accounts, the
 * paths that each package owns, and what each Python distribution requires.
 */
public final class Excerpts {
  /** The excerpt of a {@code direct_url.json} that names a local folder or file. */
  public static final List<String> LOCAL = List.of("local");

  private static final String REQUIRES = "Requires-Dist:";

  private Excerpts() {}

  /** How to get the excerpt of a file from its text, if it has one. */
  static Optional<Function<String, List<String>>> reader(Name name) {
    if (LoaderSettings.reads(name)) {
      return Optional.of(text -> LoaderSettings.lines(name, text));
    }
    if (Dpkg.isList(name) || isAccounts(name)) {
      return Optional.of(text -> text.lines().toList());
    }
    if (CondaRecord.of(name).isPresent()) {
      return Optional.of(text -> CondaRecord.paths(name, text));
    }
    if (DistInfo.owning(name, "METADATA").isPresent()) {
      return Optional.of(Excerpts::requirements);
    }
    if (DistInfo.owning(name, "direct_url.json").isPresent()) {
      return Optional.of(text -> text.contains("\"file:") ? LOCAL : List.of());
    }
    return DistInfo.owning(name, "RECORD").map(owner -> text -> owner.paths(text.lines().toList()));
  }

  /** Whether a file's excerpt lists paths that packages own. */
  public static boolean listsPaths(Name name) {
    return Dpkg.isList(name)
        || RpmDatabase.is(name)
        || CondaRecord.of(name).isPresent()
        || DistInfo.owning(name, "RECORD").isPresent();
  }

  /** Those in {@code /etc} may be links to files elsewhere. */
  private static boolean isAccounts(Name name) {
    return List.of("passwd", "group").contains(name.fileName());
  }

  private static List<String> requirements(String metadata) {
    return metadata
        .lines()
        .takeWhile(line -> !line.isEmpty())
        .filter(line -> line.startsWith(REQUIRES))
        .map(line -> line.substring(REQUIRES.length()).strip())
        .toList();
  }
}
