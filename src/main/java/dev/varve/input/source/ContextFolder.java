package dev.varve.input.source;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import com.google.common.io.MoreFiles;
import dev.varve.BulkInputStream;
import dev.varve.InputException;
import dev.varve.format.layer.FileTree;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.BodySpool;
import dev.varve.format.tar.Bytes;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.input.seen.Dependencies;
import dev.varve.recipe.stage.FileOrigin;
import dev.varve.storage.store.FileHashes;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.commons.io.function.IOFunction;

/**
 * A Dockerfile's build context: a folder of the host, less what its ignore file leaves out. Files
 * belong to root and keep their modes. Only what is asked for is read, and that once.
 */
public final class ContextFolder implements FileTree {
  private record Found(Entry entry, Path path) {}

  private final IgnoreRules rules;
  private final FileHashes hashes;
  private final OwnFiles own;
  private final Dependencies seen;
  private final Map<Name, SortedMap<Name, Path>> listings = new HashMap<>();
  private final SortedMap<Name, Optional<Found>> found = new TreeMap<>();
  private final Map<Name, Digest> contents = new HashMap<>();

  ContextFolder(FileOrigin.Folder folder, FileHashes hashes, OwnFiles own, Dependencies seen)
      throws IOException {
    this.hashes = hashes;
    this.own = own;
    this.seen = seen;
    seen.input(folder.path());
    if (!Files.isDirectory(folder.path())) {
      throw new InputException(folder.name() + " is " + folder.path() + ", which is no folder");
    }
    for (Path file : folder.ignoreFiles()) {
      seen.input(file);
    }
    Optional<Path> file = folder.ignoreFiles().stream().filter(Files::isRegularFile).findFirst();
    rules =
        file.isPresent()
            ? IgnoreRules.parse(IgnoreRules.lines(file.get()), file.get().toString())
            : new IgnoreRules(List.of());
    found.put(
        Name.ROOT,
        Optional.of(new Found(Entry.directory(Name.ROOT, 0755), folder.path().toRealPath())));
  }

  public boolean ignores(Name name) {
    return rules.ignores(name.text());
  }

  @Override
  public Optional<Entry> entry(Name name) throws IOException {
    return find(name).map(Found::entry);
  }

  private synchronized Optional<Found> find(Name name) throws IOException {
    if (!found.containsKey(name)) {
      Path path = listing(name.parent()).get(name);
      found.put(name, path == null ? Optional.empty() : examine(name, path));
      // An ignored folder is there for the sake of the exceptions in it.
      if (ignores(name) && children(name).isEmpty()) {
        found.put(name, Optional.empty());
      }
    }
    return requireNonNull(found.get(name));
  }

  private Optional<Found> examine(Name name, Path path) throws IOException {
    if (ignores(name)
        && !(rules.mayKeepInside(name.text())
            && Files.isDirectory(path, NOFOLLOW_LINKS)
            && Files.isReadable(path))) {
      return Optional.empty();
    }
    Map<String, Object> stat = Files.readAttributes(path, "unix:mode,size", NOFOLLOW_LINKS);
    int mode = (int) requireNonNull(stat.get("mode"));
    Entry entry =
        switch (mode & 0170000) {
          case 0040000 -> own.isOwnFolder(path) ? null : Entry.directory(name, mode);
          case 0100000 -> Entry.file(name, mode, (long) requireNonNull(stat.get("size")));
          case 0120000 -> Entry.symlink(name, PathBytes.of(Files.readSymbolicLink(path)));
          case 0010000 ->
              new Entry(name, Entry.Type.FIFO, mode, 0, 0, 0, Bytes.EMPTY, 0, 0, Map.of(), 0);
          default -> null;
        };
    if (entry != null
        && (entry.type() == Entry.Type.FILE || entry.type() == Entry.Type.DIRECTORY)) {
      seen.input(path);
    }
    return Optional.ofNullable(entry).map(known -> new Found(known, path));
  }

  private SortedMap<Name, Path> listing(Name name) throws IOException {
    Optional<Found> folder = find(name).filter(one -> one.entry.type() == Entry.Type.DIRECTORY);
    if (!listings.containsKey(name)) {
      SortedMap<Name, Path> paths = new TreeMap<>();
      for (Path child :
          folder.isPresent() ? MoreFiles.listFiles(folder.get().path) : List.<Path>of()) {
        paths.put(name.resolve(Name.of(PathBytes.of(child.getFileName()))), child);
      }
      listings.put(name, paths);
    }
    return requireNonNull(listings.get(name));
  }

  @Override
  public synchronized List<Name> children(Name folder) throws IOException {
    List<Name> children = new ArrayList<>();
    for (Name child : listing(folder).keySet()) {
      find(child).ifPresent(there -> children.add(child));
    }
    return children;
  }

  @Override
  public synchronized Digest content(Name file) throws IOException {
    if (!contents.containsKey(file)) {
      contents.put(file, hashes.of(find(file).orElseThrow().path));
    }
    return requireNonNull(contents.get(file));
  }

  /**
   * The seconds by which each file that a build on the host seems to have made is to be older than
   * the rest.
   */
  public Map<Name, Integer> products(Collection<Name> files) throws IOException {
    List<LocalFile> local = new ArrayList<>();
    for (Name name : files) {
      Found file = find(name).orElseThrow();
      local.add(new LocalFile(file.entry, file.path, content(name)));
    }
    return BuildProducts.among(local);
  }

  @Override
  public IOFunction<Name, InputStream> open(Collection<Name> files, BodySpool spool) {
    return name -> {
      Found file = find(name).orElseThrow();
      return new Unchanged(file, content(name));
    };
  }

  /** Sends all that has been looked up, and no file whose content was not asked for. */
  public synchronized void sendUsed(EntrySink sink) throws IOException {
    for (Found file : found.values().stream().flatMap(Optional::stream).toList()) {
      if (contents.containsKey(file.entry.name())) {
        sink.addFile(file.entry.name(), file.entry.mode(), file.path);
      } else if (file.entry.type() != Entry.Type.FILE) {
        sink.add(file.entry);
      }
    }
  }

  /**
   * A file's bytes, which cannot be read to their last unless they are those that a key was made
   * of.
   */
  private static final class Unchanged extends BulkInputStream {
    private final Found file;
    private final Digest content;
    private final MessageDigest hasher = Digest.hasher();
    private final InputStream in;
    private long left;

    Unchanged(Found file, Digest content) throws IOException {
      this.file = file;
      this.content = content;
      this.left = file.entry.size();
      this.in = new DigestInputStream(Files.newInputStream(file.path), hasher);
    }

    @Override
    protected int readSome(byte[] buffer, int offset, int length) throws IOException {
      if (left == 0) {
        return -1;
      }
      int count = in.read(buffer, offset, (int) Math.min(length, left));
      left -= count;
      if (count < 0 || (left == 0 && !Digest.finish(hasher).equals(content))) {
        throw LocalTree.changed(file.path);
      }
      return count;
    }

    @Override
    public void close() throws IOException {
      in.close();
    }
  }
}
