package dev.varve.sandbox.docker;

import static dev.varve.sandbox.docker.EngineFixtures.exists;
import static dev.varve.sandbox.docker.EngineFixtures.owner;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.sandbox.SandboxSpec;
import dev.varve.testing.FaultyServer;
import dev.varve.testing.TestBase;
import dev.varve.testing.TestEngine;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EnginesIT {
  private final String store = UUID.randomUUID().toString();
  private final SandboxSpec spec = SandboxSpec.of(TestBase.image());
  private final List<String> notices = new ArrayList<>();
  @TempDir Path folder;

  @Test
  void onlyTheContainersOfThisStoresDeadSessionsAreSwept() throws IOException {
    try (Engines dead = TestEngine.engines(owner(store, "dead"));
        Engines alive = TestEngine.engines(owner(store, "alive"));
        Engines foreign = TestEngine.engines(owner(store + "2", "dead"));
        Engines next = TestEngine.engines(new Owner(store, "next", "alive"::equals))) {
      List<Container> containers =
          List.of(dead.get().start(spec), alive.get().start(spec), foreign.get().start(spec));

      assertThat(next.get().capacity().cores()).isPositive();
      assertThat(containers).map(EngineFixtures::exists).containsExactly(false, true, true);
    }
  }

  @Test
  void closeRemovesContainersEvenWhenInterrupted() throws IOException {
    Engines engines = TestEngine.engines();
    Container container = engines.get().start(spec);

    Thread.currentThread().interrupt();
    engines.close();
    engines.close();
    container.close();

    assertThat(Thread.interrupted()).isTrue();
    assertThat(exists(container)).isFalse();
    assertThatThrownBy(engines::get).isInstanceOf(InterruptedIOException.class);
  }

  @Test
  void closeLeavesNoContainerThatWasBeingMade() throws Exception {
    Engines engines = TestEngine.engines(owner(store, "racing"));
    Engine engine = engines.get();
    ExecutorService pool = Executors.newFixedThreadPool(3);
    List<Future<Container>> starts = new ArrayList<>();
    for (int count = 0; count < 12; count++) {
      starts.add(pool.submit(() -> engine.start(spec)));
    }
    starts.get(0).get();
    engines.close();
    pool.shutdown();

    assertThat(pool.awaitTermination(5, TimeUnit.MINUTES)).isTrue();
    assertThat(TestEngine.docker("ps", "-aq", "--filter=label=dev.varve.store=" + store)).isEmpty();
  }

  @Test
  void buildsShareAPrivateEngineAndTheLastStopsIt() throws IOException {
    String id;
    Path socket;
    try (Engines second = unaided(owner(store, "second"))) {
      try (Engines first = unaided(owner(store, "first"))) {
        assertThat(first.running()).isEmpty();
        assertThat(first.get().isPrivate()).isTrue();
        assertThat(second.get().address()).isEqualTo(first.get().address());
        id = first.get().stack(List.of(EngineFixtures.layer("file")));
        socket = Path.of(URI.create(first.get().address()).getPath());
      }
      assertThat(second.get().imageId(id)).isPresent();
    }
    assertThat(notices).hasSize(1);
    assertThat(socket.getParent()).doesNotExist();

    try (Engines later = unaided(owner(store, "later"))) {
      assertThat(later.get().imageId(id)).isPresent();
    }
  }

  @Test
  void thePrivateEngineOfAKilledBuildIsAdoptedAndStopped() throws IOException {
    String address = unaided(owner(store, "killed")).get().address();
    try (Engines next = unaided(new Owner(store, "next", session -> false))) {
      assertThat(next.get().address()).isEqualTo(address);
    }
    assertThat(Path.of(URI.create(address).getPath())).doesNotExist();
  }

  @Test
  void aPrivateEngineThatNoLongerAnswersIsReplaced() throws IOException {
    Path socket = Path.of(URI.create(unaided(owner(store, "killed")).get().address()).getPath());
    Files.delete(socket);
    try (Engines next = unaided(new Owner(store, "next", session -> false))) {
      assertThat(next.get().version()).startsWith("Docker ");
    }
    assertThat(socket.getParent()).doesNotExist();
  }

  /** A private engine's data belongs to root, whoever runs the tests. */
  @AfterEach
  void removeData() throws Exception {
    Path data = privateFolder().resolve("data");
    if (Files.exists(data) && !Files.isWritable(data)) {
      new ProcessBuilder("sudo", "-n", "rm", "-rf", data.toString()).inheritIO().start().waitFor();
    }
  }

  private Path privateFolder() {
    return folder.resolve("too long a path for a socket ".repeat(4));
  }

  private Engines unaided(Owner owner) {
    Map<String, String> environment =
        Map.of("PATH", System.getenv("PATH"), "HOME", folder.toString());
    return new Engines(environment, List.of(), privateFolder(), owner, notices::add);
  }

  @Test
  void theDoctorTriesAStepAndSaysWhyItCannotRun(@TempDir Path folder) throws IOException {
    Workdir workdir = Workdir.in(folder);
    assertThat(workdir.varve("doctor").out()).containsPattern("ok +engine");

    byte[] version = "{\"ApiVersion\": \"1.41\", \"Version\": \"20.10\"}".getBytes(UTF_8);
    try (FaultyServer engine =
        new FaultyServer(request -> FaultyServer.Response.of(200, version))) {
      engine.always(
          "/(containers|images)/json", FaultyServer.Response.of(200, "[]".getBytes(UTF_8)));
      engine.always(
          "/images/.+/json|/images/load",
          FaultyServer.Response.of(500, "{\"message\": \"no space left\"}".getBytes(UTF_8)));
      workdir.environment().put("DOCKER_HOST", "tcp://" + engine.address());

      assertThat(workdir.varve("doctor").out())
          .containsPattern("failed +engine .*cannot run a step.*no space left");
    }
  }
}
