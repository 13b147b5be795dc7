package dev.varve.source;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.attribute.PosixFilePermission.OWNER_EXECUTE;

import com.google.common.io.MoreFiles;
import dev.varve.InputException;
import dev.varve.VarveException;
import dev.varve.recipe.Source;
import dev.varve.store.FileHashes;
import dev.varve.tar.Entry;
import dev.varve.tar.Name;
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
  private static final String IGNORE_FILE = ".varveignore";
  private static final IgnoreRules DEFAULTS = IgnoreRules.parse(List.of("**/.git"), "the defaults");

  private final IgnoreRules rules;
  private final FileHashes hashes;
  private final OwnFiles own;
  private final List<LocalFile> files = new ArrayList<>();

  private LocalScan(IgnoreRules rules, FileHashes hashes, OwnFiles own) {
    this.own = own;
    this.rules = rules;
    this.hashes = hashes;
  }

  /** The files in name order. The source's own path may be a link; links inside it stay links. */
  static List<LocalFile> files(Source.Local source, FileHashes hashes, OwnFiles own)
      throws IOException {
    if (!Files.exists(source.path())) {
      throw new InputException("the source " + source.path() + " does not exist");
    }
    Path top = source.path().toRealPath();
    try {
      LocalScan scan = new LocalScan(rules(source, top), hashes, own);
      if (Files.isDirectory(top)) {
        scan.addContents(top, Name.ROOT);
      } else if (Files.isRegularFile(top)) {
        scan.add(top, Name.of(PathBytes.of(source.path().getFileName())));
      } else {
        throw new InputException("the source " + source.path() + " is not a file or a folder");
      }
      return scan.files.stream().sorted(Comparator.comparing(file -> file.entry().name())).toList();
    } catch (AccessDeniedException e) {
      throw new VarveException(
          "no permission to read %s; make it readable, or leave it out in %s"
              .formatted(e.getFile(), IGNORE_FILE),
          e);
    }
  }

  private static IgnoreRules rules(Source.Local source, Path top) throws IOException {
    if (!Files.isDirectory(top)) {
      return IgnoreRules.parse(List.of(), source.path().toString());
    }
    IgnoreRules rules = DEFAULTS;
    Path file = top.resolve(IGNORE_FILE);
    if (Files.exists(file)) {
      String text = new String(Files.readAllBytes(file), UTF_8).replaceFirst("^\uFEFF", "");
      rules = rules.then(IgnoreRules.parse(text.lines().toList(), file.toString()));
    }
    return rules.then(IgnoreRules.parse(source.ignore(), "ignore: of " + source.path()));
  }

  /**
   * Adds what a folder holds, and says whether it holds nothing but Varve's own files. Such a
   * folder was most likely made for them, and must not make the next build a miss.
   */
  private boolean addContents(Path folder, Name name) throws IOException {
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
      if (own.isOwnFolder(path) || addContents(path, name)) {
        return true;
      }
      if (!ignored || files.size() > before) {
        files.add(new LocalFile(Entry.directory(name, 0755), path, null));
      }
    } else if (file.isSymbolicLink()) {
      byte[] target = PathBytes.of(Files.readSymbolicLink(path));
      files.add(new LocalFile(Entry.symlink(name, target), path, null));
    } else if (file.isRegularFile()) {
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
