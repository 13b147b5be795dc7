package dev.varve.sandbox.docker;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.varve.VarveException;
import dev.varve.format.oci.Digest;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.commons.io.function.IOSupplier;

/**
 * The dockerd that a store runs when the machine has none. Builds on the store share it, and the
 * last to leave stops it. One that a killed build left running is adopted by the next.
 *
 * <p>The folder holds {@code data}, a {@code lock}, a file in {@code users} for each session, and a
 * link {@code run} to the short temporary folder that has the sockets.
 */
final class PrivateEngine implements Closeable {
  // A file lock keeps other processes out, but fails between the threads of one.
  private static final Object THIS_PROCESS = new Object();

  private final Path folder;
  private final Map<String, String> environment;
  private final Owner owner;
  private final Consumer<String> notices;
  private volatile boolean joined;

  PrivateEngine(
      Path folder, Map<String, String> environment, Owner owner, Consumer<String> notices) {
    this.folder = folder.toAbsolutePath();
    this.environment = environment;
    this.owner = owner;
    this.notices = notices;
  }

  /** Joins the engine if it is running. */
  Optional<Api> join() throws IOException {
    return Files.isSymbolicLink(link()) ? locked(this::enter) : Optional.empty();
  }

  Api joinOrStart() throws IOException {
    String silent = "the private dockerd does not answer; see " + folder.resolve("data/log");
    return locked(
        () -> {
          Optional<Api> running = enter();
          if (running.isEmpty()) {
            start();
            running = enter();
          }
          return running.orElseThrow(() -> new VarveException(silent));
        });
  }

  @Override
  public void close() throws IOException {
    if (joined) {
      joined = false;
      locked(this::leave);
    }
  }

  private Optional<Api> enter() throws IOException {
    Optional<Path> run = runFolder();
    Optional<Api> api = run.isPresent() ? Api.probe(run.get().resolve("sock")) : Optional.empty();
    if (api.isPresent()) {
      Files.writeString(userFile(), owner.session());
      joined = true;
    }
    return api;
  }

  /** Returns whether this session was the last. */
  private boolean leave() throws IOException {
    Files.deleteIfExists(userFile());
    try (DirectoryStream<Path> users = Files.newDirectoryStream(folder.resolve("users"))) {
      for (Path user : users) {
        String session = Files.readString(user);
        if (!session.isEmpty() && owner.sessionAlive().test(session)) {
          return false;
        }
        Files.delete(user);
      }
    }
    stop(Dockerd.find(environment));
    return true;
  }

  private void start() throws IOException {
    Dockerd dockerd = Dockerd.find(environment);
    notices.accept("No container engine answers; starting a private dockerd in " + folder);
    // Half an engine may be left of a build that was killed.
    stop(dockerd);
    Path run = Files.createTempDirectory(Path.of("/tmp"), "varve");
    Files.createSymbolicLink(link(), run);
    try {
      dockerd.start(run, folder.resolve("data"));
    } catch (VarveException e) {
      stop(dockerd);
      throw e;
    }
  }

  private void stop(Dockerd dockerd) throws IOException {
    Optional<Path> run = runFolder();
    if (run.isPresent()) {
      dockerd.stop(run.get());
      Files.delete(run.get());
    }
    Files.deleteIfExists(link());
  }

  /** After a reboot anybody can take the old name in /tmp, so its owner is checked. */
  private Optional<Path> runFolder() throws IOException {
    if (!Files.isSymbolicLink(link())) {
      return Optional.empty();
    }
    Path run = Files.readSymbolicLink(link());
    boolean ours =
        Files.isDirectory(run, NOFOLLOW_LINKS)
            && Files.getOwner(run, NOFOLLOW_LINKS).equals(Files.getOwner(link(), NOFOLLOW_LINKS));
    return ours ? Optional.of(run) : Optional.empty();
  }

  private Path link() {
    return folder.resolve("run");
  }

  private Path userFile() {
    return folder.resolve("users").resolve(Digest.of(owner.session()).brief());
  }

  private <T> T locked(IOSupplier<T> task) throws IOException {
    return Uninterrupted.run(
        () -> {
          Files.createDirectories(folder.resolve("users"));
          synchronized (THIS_PROCESS) {
            try (FileChannel lock = FileChannel.open(folder.resolve("lock"), CREATE, WRITE)) {
              lock.lock();
              return task.get();
            }
          }
        });
  }
}
