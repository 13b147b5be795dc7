package dev.varve.storage.store;

import com.google.common.base.Ascii;
import dev.varve.InputException;
import dev.varve.Lease;
import dev.varve.format.oci.BlobSink;
import dev.varve.format.oci.BlobSource;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Manifest;
import dev.varve.format.oci.MediaTypes;
import dev.varve.format.oci.VerifyingInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * An open store. Any number of threads and processes may use one folder at once, and any of them
 * may be killed at any moment: files are written aside, synced and renamed.
 */
public final class Store implements BlobSource, BlobSink, Closeable {
  /** The file at the root of every store. */
  public static final String MARKER = StoreFolder.MARKER;

  private static final int MAX_LOG_NAME = 100;

  private final StoreFolder folder;
  private final String id;
  private final StoreSession session;
  private final BlobFiles blobs;

  private Store(StoreFolder folder, String id, StoreSession session) {
    this.folder = folder;
    this.id = id;
    this.session = session;
    this.blobs = new BlobFiles(folder, session);
  }

  /**
   * Opens a store, or makes one in a new or empty folder, and clears what killed processes left.
   * Garbage collection cannot run until it is closed.
   */
  public static Store open(Path root) throws IOException {
    if (!Files.exists(root)) {
      try {
        Files.createDirectories(root);
      } catch (FileSystemException e) {
        throw new InputException(
            "the store %s cannot be made (%s); name another with --store or VARVE_STORE"
                .formatted(root, Objects.requireNonNullElse(e.getReason(), "not permitted")),
            e);
      }
    }
    StoreFolder folder = StoreFolder.at(root);
    try {
      Lease gate = folder.gate();
      try (gate) {
        String id = folder.prepare();
        for (Path dead : StoreSession.folders(folder, /* alive= */ false)) {
          Folders.remove(dead);
        }
        return new Store(folder, id, StoreSession.begin(folder));
      }
    } catch (IOException e) {
      throw folder.explain(e);
    }
  }

  /** Where the store is unless an option says otherwise. */
  public static Path defaultRoot(Map<String, String> environment) {
    String named = environment.getOrDefault("VARVE_STORE", "");
    String cache = environment.getOrDefault("XDG_CACHE_HOME", "");
    String home = environment.getOrDefault("HOME", "");
    if (!named.isEmpty()) {
      return Path.of(named);
    }
    return cache.isEmpty()
        ? Path.of(home.isEmpty() ? System.getProperty("user.home") : home, ".cache", "varve")
        : Path.of(cache, "varve");
  }

  /** Whether a process has a store open, or was killed and left files to clear. */
  public static boolean hasSessions(Path root) {
    String[] sessions = new StoreFolder(root).sessions().toFile().list();
    return sessions == null || sessions.length > 0;
  }

  /** Where {@link #putStamp} writes, for a reader that cannot afford to open the store. */
  public static Path stampFile(Path root, String name) {
    return new StoreFolder(root).stamps().resolve(name);
  }

  /** Whether a folder is the root of some store. */
  public static boolean isStore(Path folder) {
    return Files.exists(folder.resolve(StoreFolder.MARKER));
  }

  public Path root() {
    return folder.root();
  }

  /** Random, and the same for as long as the folder lasts. */
  public String id() {
    return id;
  }

  /** Names this opening of the store. */
  public String session() {
    return session.name();
  }

  /** Whether some process still has the store open under that name. */
  public boolean isAlive(String session) {
    return StoreSession.isAlive(folder, session);
  }

  public long freeSpace() {
    return folder.root().toFile().getUsableSpace();
  }

  /** Whether the blob is here. One whose size or time has changed is verified again first. */
  public boolean has(Descriptor blob) throws IOException {
    return blobs.check(blob.digest(), OptionalLong.of(blob.size())).isPresent();
  }

  public boolean hasAll(List<Descriptor> wanted) throws IOException {
    for (Descriptor blob : wanted) {
      if (!has(blob)) {
        return false;
      }
    }
    return true;
  }

  /** Like {@link #has}, for a blob of unknown size. */
  public Optional<Descriptor> find(Digest digest) throws IOException {
    return blobs.check(digest, OptionalLong.empty()).stream()
        .mapToObj(size -> Descriptor.of(MediaTypes.BYTES, digest, size))
        .findFirst();
  }

  /** Opens a blob. If it proves damaged, the stream fails at its end and the blob is deleted. */
  @Override
  public InputStream open(Descriptor blob) throws IOException {
    return blobs.open(blob.digest());
  }

  /** Verifies a blob and returns its file, which must only be read. */
  public Path file(Descriptor blob) throws IOException {
    blobs.verify(blob.digest());
    return blobs.path(blob.digest());
  }

  @Override
  public Upload begin() throws IOException {
    return blobs.begin();
  }

  public Descriptor put(String mediaType, byte[] bytes) throws IOException {
    return put(mediaType, out -> out.write(bytes));
  }

  /** Keeps the rest of a stream if it has the expected digest, and leaves the stream open. */
  public void put(Descriptor expected, InputStream in) throws IOException {
    InputStream verified = new VerifyingInputStream(in, expected, "a blob for the store");
    put(expected.mediaType(), verified::transferTo);
  }

  /** The manifest kept under a key. Its blobs may be absent; a damaged record is a miss. */
  public Optional<Manifest> record(Digest key) throws IOException {
    Path file = folder.records().resolve(key.hex());
    Documents.markUsed(file);
    return Documents.readManifest(file);
  }

  public void putRecord(Digest key, Manifest manifest) throws IOException {
    Documents.write(session, folder.records().resolve(key.hex()), manifest.bytes());
  }

  /** Waits until no other thread or process works on {@code key}. The lock is not reentrant. */
  public Closeable lock(Digest key) throws IOException {
    try {
      return Lease.await(folder.locks().resolve(key.hex()));
    } catch (IOException e) {
      throw explain(e);
    }
  }

  /** The bytes kept under any text, unless they were collected or damaged. */
  public Optional<byte[]> note(String name) throws IOException {
    Path file = noteFile(name);
    Documents.markUsed(file);
    return Documents.read(file);
  }

  public void putNote(String name, byte[] bytes) throws IOException {
    Documents.write(session, noteFile(name), bytes);
  }

  public void putStamp(String name, byte[] bytes) throws IOException {
    try (PendingFile draft = session.draft()) {
      draft.write(bytes);
      draft.publish(stampFile(root(), name));
    }
  }

  /** Its list of names changes whenever a record is written or removed. */
  public Path recordsFolder() {
    return folder.records();
  }

  private Path noteFile(String name) {
    return folder.notes().resolve(Digest.of(name).hex());
  }

  /** A new folder, removed on {@link #close}, or by the next {@link #open(Path)} after a kill. */
  public Path scratch() throws IOException {
    try {
      return session.scratch();
    } catch (IOException e) {
      throw explain(e);
    }
  }

  /** Removes a {@link #scratch} folder early. */
  public void discard(Path scratch) throws IOException {
    if (!session.owns(scratch)) {
      throw new IllegalArgumentException(scratch + " is not a scratch folder of this store");
    }
    Folders.remove(scratch);
  }

  /** A new, empty log file, which lasts until it is collected. */
  public Path log(String layerName) throws IOException {
    String name = layerName.replaceAll("[^A-Za-z0-9._-]", "_");
    DateTimeFormatter time =
        DateTimeFormatter.ofPattern("yyyyMMdd-HHmmss", Locale.ROOT).withZone(ZoneOffset.UTC);
    String prefix = time.format(Instant.now()) + "-" + Ascii.truncate(name, MAX_LOG_NAME, "");
    try {
      return Files.createFile(
          folder.logs().resolve(prefix + "-" + StoreFolder.randomName() + ".log"));
    } catch (IOException e) {
      throw explain(e);
    }
  }

  /** Where a private engine keeps its data. The engine makes the folder, and clears it. */
  public Path engineFolder() {
    return folder.engine();
  }

  /** Where the native runner keeps layers and cache mounts. It makes and clears that. */
  public Path nativeFolder() {
    return folder.nativeRunner();
  }

  /** Keeps every other Varve from opening the store, and fails if one has it open. */
  public Closeable exclusively() throws IOException {
    Lease gate = folder.gate();
    if (StoreSession.folders(folder, /* alive= */ true).size() > 1) {
      gate.close();
      throw folder.inUse();
    }
    return gate;
  }

  /** Rewords a failure to write a scratch file or a log, if a full disk is its cause. */
  public IOException explain(IOException failure) {
    return folder.explain(failure);
  }

  @Override
  public void close() throws IOException {
    session.close();
  }
}
