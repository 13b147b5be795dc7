package dev.varve.storage.store;

import dev.varve.Lease;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** The temporary folder of one open store. A file lock tells whether its owner still runs. */
record StoreSession(StoreFolder store, Path folder, Lease lease) implements Closeable {
  private static final String LOCK = "lock";
  private static final Pattern NAME = Pattern.compile("[0-9a-f]+");

  /** The caller holds the gate, so that nobody takes the folder for dead before it is locked. */
  static StoreSession begin(StoreFolder store) throws IOException {
    Path folder = Files.createDirectory(store.sessions().resolve(StoreFolder.randomName()));
    return new StoreSession(store, folder, Lease.await(folder.resolve(LOCK)));
  }

  static boolean isAlive(StoreFolder store, String name) {
    try {
      return NAME.matcher(name).matches()
          && Lease.isHeld(store.sessions().resolve(name).resolve(LOCK));
    } catch (IOException unknown) {
      // Another user's session, perhaps. Taking it for dead would destroy its work.
      return true;
    }
  }

  /** The folders of sessions that live, or of those that were killed. */
  static List<Path> folders(StoreFolder store, boolean alive) throws IOException {
    return Folders.list(store.sessions()).stream()
        .filter(folder -> isAlive(store, folder.getFileName().toString()) == alive)
        .toList();
  }

  String name() {
    return folder.getFileName().toString();
  }

  PendingFile draft() throws IOException {
    return new PendingFile(store, folder.resolve(StoreFolder.randomName()));
  }

  boolean owns(Path scratch) {
    return folder.equals(scratch.getParent());
  }

  Path scratch() throws IOException {
    return Files.createDirectory(folder.resolve(StoreFolder.randomName()));
  }

  @Override
  public void close() throws IOException {
    try (lease) {
      Folders.remove(folder);
    }
  }
}
