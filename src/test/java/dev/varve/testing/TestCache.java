package dev.varve.testing;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;

/** What all of a user's test processes share, in the XDG cache folder. */
final class TestCache {
  private TestCache() {}

  /** Work that may fail on a file. */
  interface Work {
    void run() throws IOException;
  }

  /** The file of that name. If it is missing, one process writes it, and it never changes again. */
  static Path file(String name, Consumer<Path> writer) {
    Path file = TestBase.cache().resolve(name);
    exclusively(
        name,
        () -> {
          if (!Files.exists(file)) {
            Path partial = file.resolveSibling("partial-" + name);
            Files.deleteIfExists(partial);
            writer.accept(partial);
            Files.move(partial, file);
          }
        });
    return file;
  }

  /** Waits for others that work under that name. A file lock keeps out processes, not threads. */
  static synchronized void exclusively(String name, Work work) {
    try {
      Path lock = Files.createDirectories(TestBase.cache()).resolve(name + ".lock");
      try (FileChannel channel = FileChannel.open(lock, CREATE, WRITE)) {
        channel.lock();
        work.run();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
