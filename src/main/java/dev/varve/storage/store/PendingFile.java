package dev.varve.storage.store;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import dev.varve.Background;
import dev.varve.BulkOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

/** An atomic write to the store: a temporary file that is synced and then renamed. */
final class PendingFile extends BulkOutputStream {
  private static final long SYNC_EVERY = 32 << 20;

  private final StoreFolder folder;
  private final Path file;
  private final FileOutputStream out;
  private Future<?> syncing = CompletableFuture.completedFuture(null);
  private long unsynced;
  private boolean broken;

  PendingFile(StoreFolder folder, Path file) throws IOException {
    this.folder = folder;
    this.file = file;
    try {
      this.out = new FileOutputStream(file.toFile());
    } catch (IOException e) {
      throw folder.explain(e);
    }
  }

  Path file() {
    return file;
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    try {
      if (Thread.currentThread().isInterrupted()) {
        throw new InterruptedIOException("interrupted while writing to the store");
      }
      out.write(bytes, offset, length);
      unsynced += length;
      if (unsynced >= SYNC_EVERY && syncing.isDone()) {
        syncAhead();
      }
    } catch (IOException e) {
      broken = true;
      throw folder.explain(e);
    }
  }

  /** Lets the disk work while the rest is written, so that the last wait is short. */
  private void syncAhead() throws IOException {
    // The kernel reports a failed write to one sync only, so none may go unheard.
    Background.await(syncing);
    unsynced = 0;
    syncing = Background.run("sync", () -> out.getFD().sync());
  }

  /** Syncs, then renames. The folder is not synced: a rename lost to a power cut is only a miss. */
  void publish(Path target) throws IOException {
    try {
      if (broken) {
        throw new IOException(target + " is incomplete: an earlier write to it failed");
      }
      Background.await(syncing);
      out.getFD().sync();
      out.close();
      Files.move(file, target, ATOMIC_MOVE);
    } catch (IOException e) {
      throw folder.explain(e);
    }
  }

  /** Discards the file, unless it was published. */
  @Override
  public void close() throws IOException {
    try (out) {
      Files.deleteIfExists(file);
    }
  }
}
