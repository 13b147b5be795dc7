package dev.varve;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** An exclusive lock on a file, against threads and processes alike. It dies with its process. */
public final class Lease implements Closeable {
  private static final long POLL_MILLIS = 25;

  // A POSIX lock belongs to the process, and closing any descriptor of the file drops it. So a file
  // that this process has locked must not even be opened again, by whichever thread: this set is
  // static because the kernel's state is.
  private static final Set<Path> HELD = ConcurrentHashMap.newKeySet();

  private final Path file;
  private final FileChannel channel;
  private final AtomicBoolean released = new AtomicBoolean();

  private Lease(Path file, FileChannel channel) {
    this.file = file;
    this.channel = channel;
  }

  /**
   * Waits for the lock on {@code file}, which must be a real path.
   *
   * <p>It polls, since the kernel looks for deadlocks between whole processes: a blocking wait
   * fails with EDEADLK when unrelated threads of two processes each want what the other holds.
   */
  public static Lease await(Path file) throws IOException {
    while (true) {
      Optional<Lease> lease = attempt(file);
      if (lease.isPresent()) {
        return lease.get();
      }
      try {
        Thread.sleep(POLL_MILLIS);
      } catch (InterruptedException e) {
        throw Background.interrupted("interrupted while waiting for " + file);
      }
    }
  }

  public static boolean isHeld(Path file) throws IOException {
    if (!Files.exists(file)) {
      return false;
    }
    try {
      Optional<Lease> lease = attempt(file);
      if (lease.isPresent()) {
        lease.get().close();
      }
      return lease.isEmpty();
    } catch (NoSuchFileException removedMeanwhile) {
      return false;
    }
  }

  private static Optional<Lease> attempt(Path file) throws IOException {
    if (!HELD.add(file)) {
      return Optional.empty();
    }
    FileChannel channel = null;
    boolean locked = false;
    try {
      channel = FileChannel.open(file, CREATE, WRITE);
      locked = channel.tryLock() != null;
      return locked ? Optional.of(new Lease(file, channel)) : Optional.empty();
    } finally {
      if (!locked) {
        release(file, channel);
      }
    }
  }

  private static void release(Path file, @Nullable FileChannel channel) throws IOException {
    try {
      if (channel != null) {
        channel.close();
      }
    } finally {
      HELD.remove(file);
    }
  }

  @Override
  public void close() throws IOException {
    if (!released.getAndSet(true)) {
      release(file, channel);
    }
  }
}
