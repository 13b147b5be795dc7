package dev.varve.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Suppliers;
import dev.varve.sandbox.docker.Engines;
import dev.varve.sandbox.docker.Owner;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.utility.TestcontainersConfiguration;

/** The engine that tests share: the one in DOCKER_HOST, else a private one for this JVM. */
public final class TestEngine {
  private static final Supplier<String> HOST = Suppliers.memoize(TestEngine::find);

  private TestEngine() {}

  /** A value for DOCKER_HOST. */
  public static String host() {
    return HOST.get();
  }

  /** A session of a new store. Closing it removes its containers. */
  public static Engines engines() {
    return engines(new Owner(UUID.randomUUID().toString(), "test", session -> true));
  }

  public static Engines engines(Owner owner) {
    return new Engines(Map.of("DOCKER_HOST", host()), Path.of("unused"), owner, notice -> {});
  }

  /** Runs the docker command against this engine, and returns its output. */
  public static String docker(String... arguments) {
    List<String> line = new ArrayList<>(List.of("docker", "--host", host()));
    line.addAll(List.of(arguments));
    return run(line);
  }

  static String run(List<String> line) {
    try {
      Process process = new ProcessBuilder(line).redirectErrorStream(true).start();
      String output = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
      if (process.onExit().join().exitValue() != 0) {
        throw new IllegalStateException(line + " failed:\n" + output);
      }
      return output;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String find() {
    String named = System.getenv().getOrDefault("DOCKER_HOST", "");
    if (!named.isEmpty()) {
      return named;
    }
    long pid = ProcessHandle.current().pid();
    Predicate<String> alive = session -> ProcessHandle.of(Long.parseLong(session)).isPresent();
    Engines engines =
        new Engines(
            Map.of("PATH", System.getenv("PATH"), "DOCKER_CONTEXT", "default"),
            List.of(),
            TestBase.cache().resolve("engine"),
            new Owner("test-engine", Long.toString(pid), alive),
            System.err::println);
    Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(engines)));
    try {
      return engines.get().address();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void stop(Engines engines) {
    try {
      engines.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * A container of an image that the engine has, on the host's network, since there may be no
   * bridge.
   */
  public static GenericContainer<?> container(String image) {
    // In memory only: the settings file in the home folder stays as it is.
    TestcontainersConfiguration.getInstance()
        .getUserProperties()
        .setProperty("docker.host", host());
    return new GenericContainer<>(image).withImagePullPolicy(name -> false).withNetworkMode("host");
  }
}
