package dev.varve.sandbox.docker;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.varve.Background;
import dev.varve.VarveException;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Finds an engine when one is first needed, or starts one, and cleans up after the session. */
public final class Engines implements Closeable {
  private static final Duration CLEANUP_LIMIT = Duration.ofSeconds(5);

  /** Enough to start the script that stops a private engine, which goes on by itself. */
  private static final Duration STOP_LIMIT = Duration.ofSeconds(2);

  private final Map<String, String> environment;
  private final List<Path> sockets;
  private final Owner owner;
  private final PrivateEngine privateEngine;
  private volatile @Nullable Engine engine;
  private boolean closed;

  /** Touches nothing yet. A private engine keeps its data in {@code privateFolder}. */
  public Engines(
      Map<String, String> hostEnvironment,
      Path privateFolder,
      Owner owner,
      Consumer<String> notices) {
    this(hostEnvironment, Endpoint.usualSockets(hostEnvironment), privateFolder, owner, notices);
  }

  /** Looks at {@code sockets}, instead of the usual ones, when the environment names no engine. */
  public Engines(
      Map<String, String> hostEnvironment,
      List<Path> sockets,
      Path privateFolder,
      Owner owner,
      Consumer<String> notices) {
    this.environment = Map.copyOf(hostEnvironment);
    this.sockets = List.copyOf(sockets);
    this.owner = owner;
    this.privateEngine = new PrivateEngine(privateFolder, environment, owner, notices);
  }

  /** The engine that the user named, else one that answers, else a private one. */
  public synchronized Engine get() throws IOException {
    Optional<Engine> found = find();
    if (found.isPresent()) {
      return found.get();
    }
    for (Path socket : sockets) {
      // Docker is there, and a second one is not what its user wants.
      if (socket.endsWith("docker.sock") && Files.exists(socket) && !Files.isWritable(socket)) {
        throw new VarveException(
            "this user may not open "
                + socket
                + "; join the group that owns it (sudo usermod -aG docker $USER) and log in again");
      }
    }
    return use(privateEngine.joinOrStart(), true);
  }

  /** Like {@link #get}, but starts nothing. It is an error if the engine that was named is down. */
  public synchronized Optional<Engine> running() throws IOException {
    Optional<Engine> found = find();
    if (found.isPresent()) {
      return found;
    }
    Optional<Api> shared = privateEngine.join();
    return shared.isPresent() ? Optional.of(use(shared.get(), true)) : Optional.empty();
  }

  /** Removes this session's containers and leaves a private engine. */
  @Override
  public synchronized void close() throws IOException {
    boolean wasOpen = !closed;
    closed = true;
    Engine connected = engine;
    if (wasOpen && connected != null) {
      Uninterrupted.run(
          () -> {
            try (privateEngine) {
              connected.disconnect();
            }
            return connected;
          });
    }
  }

  /** Closes from a shutdown hook. An engine that hangs is waited for only a few seconds. */
  public void abort() throws IOException {
    Closeable cleanup =
        () -> {
          Engine connected = engine;
          if (connected != null) {
            connected.abort();
          }
          close();
        };
    if (!closesWithin(CLEANUP_LIMIT, cleanup)) {
      closesWithin(STOP_LIMIT, privateEngine);
      throw new IOException(
          "the engine did not finish cleaning up in %d s; the next build or `varve gc` removes what is left"
              .formatted(CLEANUP_LIMIT.toSeconds()));
    }
  }

  private static boolean closesWithin(Duration limit, Closeable resource) throws IOException {
    Future<?> closing = Background.run("engine-abort", resource::close);
    try {
      Uninterruptibles.getUninterruptibly(closing, limit);
      return true;
    } catch (TimeoutException e) {
      return false;
    } catch (ExecutionException e) {
      throw Background.cause(e);
    }
  }

  private Optional<Engine> find() throws IOException {
    if (closed) {
      throw new InterruptedIOException("the build is ending");
    }
    if (engine != null) {
      return Optional.of(engine);
    }
    Optional<Endpoint> named = Endpoint.named(environment);
    if (named.isPresent()) {
      return Optional.of(use(connect(named.get()), false));
    }
    for (Path socket : sockets) {
      Optional<Api> api = Api.probe(socket);
      if (api.isPresent()) {
        return Optional.of(use(api.get(), false));
      }
    }
    return Optional.empty();
  }

  private static Api connect(Endpoint named) throws InterruptedIOException {
    try {
      return Api.connect(named);
    } catch (InterruptedIOException e) {
      throw e;
    } catch (IOException e) {
      throw new VarveException(
          "%s names the engine at %s, which does not answer (%s); start it, or name another"
              .formatted(named.origin(), named, e.getMessage()),
          e);
    }
  }

  private Engine use(Api api, boolean isPrivate) throws IOException {
    Engine connected = new Engine(api, owner, isPrivate);
    engine = connected;
    connected.removeAbandoned();
    return connected;
  }
}
