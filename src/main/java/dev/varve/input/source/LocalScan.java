package dev.varve.input.source;

import static dev.varve.recipe.source.LocalSource.IGNORE_FILE;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.attribute.PosixFilePermission.OWNER_EXECUTE;
import static java.util.Objects.requireNonNull;

import com.google.common.io.MoreFiles;
import dev.varve.InputException;
import dev.varve.VarveException;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.input.seen.Dependencies;
import dev.varve.recipe.source.LocalSource;
import dev.varve.storage.store.FileHashes;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Lists and hashes the files of a local source. */
final class LocalScan {

  private static final String DOCKER_IGNORE_FILE = ".dockerignore";
  private static final IgnoreRules DEFAULTS = IgnoreRules.parse(List.of("**/.git"), "the defaults");

  private final IgnoreRules rules;
  private final FileHashes hashes;
  private final OwnFiles own;
  private final Dependencies seen;
  private final List<LocalFile> files = new ArrayList<>();
  private IgnoreRules dockers = new IgnoreRules(List.of());
  private String prefix = "";

  private LocalScan(IgnoreRules rules, FileHashes hashes, OwnFiles own, Dependencies seen) {
    this.own = own;
    this.seen = seen;
    this.rules = rules;
    this.hashes = hashes;
  }

  /** The source's own path may be a link; links inside it stay links. */
  static LocalScan of(LocalSource source, FileHashes hashes, OwnFiles own, Dependencies seen)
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
      // The image file shows the umask even where all of a source is private, as a folder of keys
      // is.
      int usual = Files.exists(own.imageFile()) ? readers(own.imageFile()) : 0;
      if (Files.isDirectory(top)) {
        seen.input(top.resolve(IGNORE_FILE));
        if (source.dockerignore()) {
          scan.followDockerignore(top);
        }
        scan.addContents(top, Name.ROOT, usual);
      } else if (Files.isRegularFile(top)) {
        scan.add(
            top,
            Name.of(PathBytes.of(source.path().getFileName())),
            usual | readers(requireNonNull(top.getParent())));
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
    return !ignores(name);
  }

  private static IgnoreRules read(Path file) throws IOException {
    return IgnoreRules.parse(IgnoreRules.lines(file), file.toString());
  }

  /** Follows the nearest such file, up to the first folder that holds the image file too. */
  private void followDockerignore(Path top) throws IOException {
    Path context = requireNonNull(own.imageFile().toAbsolutePath().getParent()).toRealPath();
    for (Path folder = top;
        folder != null;
        folder = context.startsWith(folder) ? null : folder.getParent()) {
      Path file = folder.resolve(DOCKER_IGNORE_FILE);
      seen.input(file);
      if (Files.isRegularFile(file)) {
        String inside = folder.relativize(top).toString();
        dockers = inside.isEmpty() ? read(file) : read(file).sparing(inside);
        prefix = inside.isEmpty() ? "" : inside + "/";
        return;
      }
    }
  }

  /** The source's own rules come later, and so have the last word. */
  private boolean ignores(Name name) {
    return rules.decides(name.text()).orElseGet(() -> dockers.ignores(prefix + name.text()));
  }

  /**
   * Who besides its owner may read a file or a folder. A checkout's own umask shows in its {@code
   * .git}.
   */
  private static int readers(Path path) throws IOException {
    Path git = path.resolve(".git");
    return (Integer) Files.getAttribute(Files.exists(git) ? git : path, "unix:mode") & 0044;
  }

  /**
   * A umask takes the same readers from all files, and so says nothing. One with fewer than its
   * folders have was made private.
   */
  private static int mode(int usual, Path path, int readers) throws IOException {
    int own = (Integer) Files.getAttribute(path, "unix:mode");
    boolean hidden = (readers & 0004) != 0 ? (own & 0004) == 0 : readers != 0 && (own & 0044) == 0;
    return hidden ? usual & 0700 : usual;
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
  private boolean addContents(Path folder, Name name, int readersAbove) throws IOException {
    seen.input(folder);
    List<Path> children = MoreFiles.listFiles(folder);
    boolean onlyOwn = !children.isEmpty();
    int readers =
        Files.exists(folder.resolve(".git")) ? readers(folder) : readersAbove | readers(folder);
    for (Path child : children) {
      onlyOwn &= add(child, name.resolve(Name.of(PathBytes.of(child.getFileName()))), readers);
    }
    return onlyOwn;
  }

  /** Adds a path unless it is left out, and says whether it is Varve's own. */
  private boolean add(Path path, Name name, int readers) throws IOException {
    boolean ignored = ignores(name);
    boolean mayKeep =
        ignored
            && (rules.mayKeepInside(name.text()) || dockers.mayKeepInside(prefix + name.text()));
    if (ignored && !(mayKeep && isOpenFolder(path))) {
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
      if (addContents(path, name, readers)) {
        return true;
      }
      if (!ignored || files.size() > before) {
        files.add(new LocalFile(Entry.directory(name, mode(0755, path, readers)), path, null));
      }
    } else if (file.isSymbolicLink()) {
      byte[] target = PathBytes.of(Files.readSymbolicLink(path));
      files.add(new LocalFile(Entry.symlink(name, target), path, null));
    } else if (file.isRegularFile()) {
      seen.input(path);
      if (OwnFiles.isLockFile(path)) {
        return true;
      }
      int mode = mode(file.permissions().contains(OWNER_EXECUTE) ? 0755 : 0644, path, readers);
      files.add(new LocalFile(Entry.file(name, mode, file.size()), path, hashes.of(path)));
    }
    return false;
  }

  private static boolean isOpenFolder(Path path) {
    return Files.isDirectory(path, NOFOLLOW_LINKS) && Files.isReadable(path);
  }
}
