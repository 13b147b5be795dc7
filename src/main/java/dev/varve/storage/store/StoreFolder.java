package dev.varve.storage.store;

import dev.varve.InputException;
import dev.varve.Lease;
import dev.varve.VarveException;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Json;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

/** The store's directory layout and format version. {@code root} is a real path. */
record StoreFolder(Path root) {
  static final String MARKER = "varve-store.json";

  private static final int FORMAT = 1;
  private static final String GATE = "varve-store.lock";
  private static final String NEW_MARKER = MARKER + ".new";
  private static final Set<String> HARMLESS = Set.of(GATE, NEW_MARKER, "lost+found");
  private static final long NEARLY_NOTHING = 1 << 20;

  private record Marker(int format, String id) {}

  /** Takes an existing folder, unless it holds something that is not Varve's to manage. */
  static StoreFolder at(Path root) throws IOException {
    if (!Files.isDirectory(root)) {
      throw new InputException(
          "the store " + root + " is not a folder; name another with --store or VARVE_STORE");
    }
    Optional<Path> foreign =
        Folders.list(root).stream()
            .map(Path::getFileName)
            .filter(name -> !HARMLESS.contains(name.toString()))
            .findFirst();
    if (foreign.isPresent() && !Files.exists(root.resolve(MARKER))) {
      throw new InputException(
          ("%s is not a Varve store, and is not empty (it holds %s);"
                  + " name a new or empty folder with --store or VARVE_STORE")
              .formatted(root, foreign.get()));
    }
    return new StoreFolder(root.toRealPath());
  }

  /** Held while a session begins, and for the whole of a garbage collection. */
  Lease gate() throws IOException {
    return Lease.await(root.resolve(GATE));
  }

  boolean isMarked() {
    return Files.exists(root.resolve(MARKER));
  }

  /** Makes whatever is missing and returns the store's id. The caller holds the gate. */
  String prepare() throws IOException {
    if (!isMarked()) {
      Files.deleteIfExists(root.resolve(NEW_MARKER));
      try (PendingFile draft = new PendingFile(this, root.resolve(NEW_MARKER))) {
        draft.write(Json.bytes(new Marker(FORMAT, randomName())));
        draft.publish(root.resolve(MARKER));
      }
    }
    String id = checkedId();
    for (Path folder :
        List.of(blobs(), records(), notes(), stamps(), logs(), locks(), sessions())) {
      Files.createDirectories(folder);
    }
    return id;
  }

  /** Reads the store's id, refusing a format that this version would misread. */
  String checkedId() throws IOException {
    Path file = root.resolve(MARKER);
    Marker marker;
    try {
      marker = Json.read(Files.readAllBytes(file), Marker.class, file.toString());
    } catch (VarveException e) {
      throw damagedMarker();
    }
    if (marker.format > FORMAT) {
      throw new VarveException(
          ("the store %s has format %d, but this Varve reads format %d;"
                  + " upgrade Varve, or name another store with --store")
              .formatted(root, marker.format, FORMAT));
    }
    if (marker.format != FORMAT || marker.id == null) {
      throw damagedMarker();
    }
    return marker.id;
  }

  VarveException inUse() {
    return new VarveException(
        "the store " + root + " is in use by another Varve; run gc again when that has ended");
  }

  private VarveException damagedMarker() {
    return new VarveException(
        "%s is damaged; delete the folder %s to start with an empty store"
            .formatted(root.resolve(MARKER), root));
  }

  /** Puts a full disk or a missing permission in plain words; other failures pass as they are. */
  IOException explain(IOException failure) {
    if (failure instanceof InterruptedIOException || failure instanceof StoreFullException) {
      return failure;
    }
    if (failure instanceof AccessDeniedException denied) {
      return new IOException(
          ("no permission to use %s in the store;"
                  + " run as its owner, or name another store with --store")
              .formatted(denied.getFile()),
          failure);
    }
    // Java hides errno, and its text may be translated, so ask the disk as well.
    String text = String.valueOf(failure.getMessage());
    boolean full =
        text.contains("No space left on device")
            || text.contains("quota exceeded")
            || root.toFile().getUsableSpace() < NEARLY_NOTHING;
    return full ? new StoreFullException(root, failure) : failure;
  }

  Path blobs() {
    return root.resolve("blobs/sha256");
  }

  Path records() {
    return root.resolve("records");
  }

  Path notes() {
    return root.resolve("notes");
  }

  Path derived() {
    return root.resolve("derived");
  }

  Path stamps() {
    return root.resolve("stamps");
  }

  Path logs() {
    return root.resolve("logs");
  }

  Path locks() {
    return root.resolve("locks");
  }

  Path sessions() {
    return root.resolve("tmp");
  }

  Path engine() {
    return root.resolve("engine");
  }

  Path nativeRunner() {
    return root.resolve("native");
  }

  static String randomName() {
    return Digest.of(UUID.randomUUID().toString()).brief();
  }
}
