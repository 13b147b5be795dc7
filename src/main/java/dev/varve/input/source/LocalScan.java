package dev.varve.input.source;

import static dev.varve.recipe.LocalSource.IGNORE_FILE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.attribute.PosixFilePermission.OWNER_EXECUTE;

import com.google.common.io.MoreFiles;
import dev.varve.InputException;
import dev.varve.VarveException;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.input.seen.Dependencies;
import dev.varve.recipe.LocalSource;
import dev.varve.storage.store.FileHashes;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;

/** Lists and hashes the files of a local source. */
final class LocalScan {

  private static final String DOCKER_IGNORE_FILE = ".dockerignore";
  private static final IgnoreRules DEFAULTS = IgnoreRules.parse(List.of("**/.git"), "the defaults");

  private final IgnoreRules rules;
  private final FileHashes hashes;
  private final OwnFiles own;
  private final Dependencies seen;
  private final List<LocalFile> files = new ArrayList<>();

  private LocalScan(IgnoreRules rules, FileHashes hashes, OwnFiles own, Dependencies seen) {
    this.own = own;
    this.seen = seen;
    this.rules = rules;
    this.hashes = hashes;
  }

  /** The source's own path may be a link; links inside it stay links. */
  static LocalScan of(
      LocalSource source,
      FileHashes hashes,
      OwnFiles own,
      Dependencies seen,
      Consumer<String> warnings)
      throws IOException {
    seen.input(source.path());
    if (!Files.exists(source.path())) {
      throw new InputException("the source " + source.path() + " does not exist");
    }
    Path top = source.path().toRealPath();
    try {
      LocalScan scan = new LocalScan(rules(source, top), hashes, own, seen);
      if (source.ignoreFile().isPresent()) {
        seen.input(source.ignoreFile().get());
      }
      if (Files.isDirectory(top)) {
        seen.input(top.resolve(IGNORE_FILE));
        seen.input(top.resolve(DOCKER_IGNORE_FILE));
        scan.addContents(top, Name.ROOT);
        if (source.ignoreFile().isEmpty()) {
          scan.checkDockerignore(top.resolve(DOCKER_IGNORE_FILE), warnings);
        }
      } else if (Files.isRegularFile(top)) {
        scan.add(top, Name.of(PathBytes.of(source.path().getFileName())));
      } else {
        throw new InputException("the source " + source.path() + " is not a file or a folder");
      }
      return scan;
    } catch (AccessDeniedException e) {
      throw new VarveException(
          "no permission to read %s; make it readable, or leave it out in %s"
              .formatted(e.getFile(), IGNORE_FILE),
          e);
    }
  }

  /** In name order. */
  List<LocalFile> files() {
    return files.stream().sorted(Comparator.comparing(file -> file.entry().name())).toList();
  }

  /** Whether the rules let a path through, be it there or not. */
  boolean takes(Name name) {
    return !rules.ignores(name.text());
  }

  /** Following it unasked would take files from recipes that need them. */
  private void checkDockerignore(Path file, Consumer<String> warnings) throws IOException {
    if (!Files.isRegularFile(file)) {
      return;
    }
    try {
      IgnoreRules dockers = read(file);
      List<String> named =
          files().stream()
              .filter(taken -> taken.entry().type() != Entry.Type.DIRECTORY)
              .map(taken -> taken.entry().name().text())
              .filter(dockers::ignores)
              .limit(3)
              .toList();
      if (!named.isEmpty()) {
        warnings.accept(
            "%s is not followed, so the source takes files that it names, such as %s; to follow it, give the source 'ignore-file: %s'"
                .formatted(file, String.join(", ", named), DOCKER_IGNORE_FILE));
      }
    } catch (InputException unusable) {
      warnings.accept(file + " is not followed, and could not be: " + unusable.getMessage());
    }
  }

  private static IgnoreRules read(Path file) throws IOException {
    String text = new String(Files.readAllBytes(file), UTF_8).replaceFirst("^\uFEFF", "");
    return IgnoreRules.parse(text.lines().toList(), file.toString());
  }

  private static IgnoreRules rules(LocalSource source, Path top) throws IOException {
    if (!Files.isDirectory(top)) {
      return IgnoreRules.parse(List.of(), source.path().toString());
    }
    IgnoreRules rules = DEFAULTS;
    if (source.ignoreFile().isPresent()) {
      rules = rules.then(read(source.ignoreFile().get()));
    }
    if (Files.exists(top.resolve(IGNORE_FILE))) {
      rules = rules.then(read(top.resolve(IGNORE_FILE)));
    }
    rules = rules.then(IgnoreRules.parse(source.ignore(), "ignore: of " + source.path()));
    // A rule such as !.git must not mix the checkout's own with the one that is made for it.
    return source.keepGit() ? rules.then(DEFAULTS) : rules;
  }

  /**
   * Adds what a folder holds, and says whether it holds nothing but Varve's own files. Such a
   * folder was most likely made for them, and must not make the next build a miss.
   */
  private boolean addContents(Path folder, Name name) throws IOException {
    seen.input(folder);
    List<Path> children = MoreFiles.listFiles(folder);
    boolean onlyOwn = !children.isEmpty();
    for (Path child : children) {
      onlyOwn &= add(child, name.resolve(Name.of(PathBytes.of(child.getFileName()))));
    }
    return onlyOwn;
  }

  /** Adds a path unless it is left out, and says whether it is Varve's own. */
  private boolean add(Path path, Name name) throws IOException {
    boolean ignored = rules.ignores(name.text());
    if (ignored && !(rules.mayKeepInside(name.text()) && isOpenFolder(path))) {
      return false;
    }
    PosixFileAttributes file =
        Files.readAttributes(path, PosixFileAttributes.class, NOFOLLOW_LINKS);
    if (file.isDirectory()) {
      int before = files.size();
      if (own.isOwnFolder(path)) {
        seen.input(OwnFiles.marker(path));
        return true;
      }
      if (addContents(path, name)) {
        return true;
      }
      if (!ignored || files.size() > before) {
        files.add(new LocalFile(Entry.directory(name, 0755), path, null));
      }
    } else if (file.isSymbolicLink()) {
      byte[] target = PathBytes.of(Files.readSymbolicLink(path));
      files.add(new LocalFile(Entry.symlink(name, target), path, null));
    } else if (file.isRegularFile()) {
      seen.input(path);
      if (OwnFiles.isLockFile(path)) {
        return true;
      }
      int mode = file.permissions().contains(OWNER_EXECUTE) ? 0755 : 0644;
      files.add(new LocalFile(Entry.file(name, mode, file.size()), path, hashes.of(path)));
    }
    return false;
  }

  private static boolean isOpenFolder(Path path) {
    return Files.isDirectory(path, NOFOLLOW_LINKS) && Files.isReadable(path);
  }
}
