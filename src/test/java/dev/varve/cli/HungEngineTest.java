package dev.varve.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.oci.Json;
import dev.varve.testing.FaultyServer;
import dev.varve.testing.FaultyServer.Response;
import dev.varve.testing.Workdir;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HungEngineTest {
  @Test
  void aSignalEndsVarveThoughTheEngineRemovesNothing(@TempDir Path folder) throws Exception {
    byte[] version = Json.bytes(Map.of("ApiVersion", "1.41"));
    Map<String, String> labels = Map.of("dev.varve.session", "dead");
    byte[] abandoned =
        Json.bytes(
            List.of(Map.of("Id", "one", "Labels", labels), Map.of("Id", "two", "Labels", labels)));
    try (FaultyServer engine = new FaultyServer(request -> Response.of(200, version))) {
      Semaphore removals = new Semaphore(0);
      engine.always("/containers/json", Response.of(200, abandoned));
      engine.on(
          "DELETE",
          Integer.MAX_VALUE,
          (request, normal) -> {
            removals.release();
            return Response.LATE;
          });
      Workdir workdir = Workdir.withoutEngine(folder);
      workdir.environment().put("DOCKER_HOST", "tcp://" + engine.address());
      Process varve = workdir.process(List.of("-XX:TieredStopAtLevel=1"), "gc").start();
      try {
        assertThat(removals.tryAcquire(60, TimeUnit.SECONDS)).isTrue();
        // SIGTERM takes the way of Ctrl-C, which processes in the background ignore.
        varve.toHandle().destroy();
        assertThat(varve.waitFor(30, TimeUnit.SECONDS)).as("Varve has exited").isTrue();
        assertThat(varve.errorReader().lines())
            .anyMatch(line -> line.contains("`varve gc` removes what is left"));
        assertThat(engine.requests("DELETE")).as("one stuck removal holds up no other").hasSize(2);
      } finally {
        varve.destroyForcibly();
      }
    }
  }
}
