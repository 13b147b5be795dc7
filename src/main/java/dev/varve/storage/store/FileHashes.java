package dev.varve.storage.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.varve.format.oci.Digest;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Digests of the host's files, remembered so that a large file is read once. A file is known by its
 * device, inode, size and change time; unlike the modification time, that one cannot be set back.
 */
public final class FileHashes {
  /** A smaller file is hashed about as quickly as it is looked up. */
  private static final long WORTH_REMEMBERING = 256 << 10;

  /** File clocks tick coarsely, so a file just changed could change again at the same time. */
  private static final Duration SETTLING = Duration.ofSeconds(2);

  private record Stamp(long device, long inode, long size, Instant changed) {
    static Stamp of(Path file) throws IOException {
      Map<String, Object> stat = Files.readAttributes(file, "unix:dev,ino,size,ctime");
      return new Stamp(
          (long) requireNonNull(stat.get("dev")),
          (long) requireNonNull(stat.get("ino")),
          (long) requireNonNull(stat.get("size")),
          ((FileTime) requireNonNull(stat.get("ctime"))).toInstant());
    }

    String note() {
      return "file " + device + " " + inode + " " + size + " " + changed;
    }
  }

  private final Store store;
  private final Clock clock;
  private final Map<Stamp, Digest> unsaved = new ConcurrentHashMap<>();

  public FileHashes(Store store) {
    this(store, Clock.systemUTC());
  }

  FileHashes(Store store, Clock clock) {
    this.store = store;
    this.clock = clock;
  }

  public Digest of(Path file) throws IOException {
    Stamp stamp = Stamp.of(file);
    if (stamp.size < WORTH_REMEMBERING || stamp.changed.isAfter(clock.instant().minus(SETTLING))) {
      return hash(file);
    }
    Digest known = unsaved.get(stamp);
    if (known != null) {
      return known;
    }
    Optional<byte[]> note = store.note(stamp.note());
    if (note.isPresent()) {
      return Digest.parse(new String(note.get(), UTF_8));
    }
    Digest digest = hash(file);
    if (stamp.equals(Stamp.of(file))) {
      unsaved.put(stamp, digest);
    }
    return digest;
  }

  /** Keeps what was learned for later runs. */
  public void save() throws IOException {
    for (Map.Entry<Stamp, Digest> learned : Map.copyOf(unsaved).entrySet()) {
      store.putNote(learned.getKey().note(), learned.getValue().toString().getBytes(UTF_8));
      unsaved.remove(learned.getKey());
    }
  }

  private static Digest hash(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      return Digest.of(in);
    }
  }

  /** The digest of one file, remembered at once. */
  public static Digest once(Store store, Path file) throws IOException {
    FileHashes hashes = new FileHashes(store);
    Digest digest = hashes.of(file);
    hashes.save();
    return digest;
  }
}
