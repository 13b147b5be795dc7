package dev.varve.builder.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Manifest;
import dev.varve.testing.FaultyRegistry;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Plays a CI fleet: every job has a new store, and all share one registry. */
@Tag("long")
class FleetIT {
  private static final String IMAGE =
      """
      matrix:
        python: [3.9, 3.10]
        targets: [gfx90a, gfx1100]
      tags: ["py${{ python }}-${{ join(targets, '-') }}"]
      layers:
        - {name: shared, run: touch /usr/lib/libshared.so}
        - {name: apart, needs: [], run: touch /usr/lib/libapart.so}
        - {name: wheel, needs: [shared], build-env: {PYTHON: "${{ python }}"}, run: echo $PYTHON >/wheel}
      """;

  @TempDir Path folder;
  private int machines;

  private Workdir.Outcome job(boolean engine, String command, Object... options)
      throws IOException {
    Path home = folder.resolve("machine" + machines++);
    Workdir machine = engine ? Workdir.in(home) : Workdir.withoutEngine(home);
    return machine.varve(
        Stream.concat(Stream.of(command, machine.image(IMAGE)), Stream.of(options)).toArray());
  }

  @Test
  void eachLayerIsBuiltOnceAndTheDigestsAreThoseOfOneMachine() throws IOException {
    try (FaultyRegistry registry = new FaultyRegistry()) {
      String cache = "--cache=" + registry.address() + "/cache";
      List<List<String>> waves = new ArrayList<>();
      List<String> built = new ArrayList<>();
      for (JsonNode wave = next(cache); !wave.isEmpty() && waves.size() < 10; wave = next(cache)) {
        waves.add(wave.findValuesAsText("layer"));
        for (JsonNode each : wave) {
          built.addAll(
              job(
                      true,
                      "build",
                      cache,
                      "--json",
                      "--cell",
                      each.path("cell").asText(),
                      "--only",
                      each.path("layer").asText())
                  .built());
        }
      }
      assertThat(built).containsExactly("shared", "apart", "wheel", "wheel");
      assertThat(waves)
          .containsExactly(
              List.of("shared", "apart"),
              List.of("wheel", "wheel"),
              List.of("ld.so.cache", "ld.so.cache"));

      registry.server().reset();
      JsonNode fleet =
          job(false, "build", cache, "--json", "--push", registry.address() + "/app").json();
      Manifest pushed = registry.manifest("app", "py3.10-gfx1100").orElseThrow();
      for (Descriptor layer : pushed.layers()) {
        assertThat(registry.server().requests("GET .*" + layer.digest())).isEmpty();
      }

      JsonNode alone = job(true, "build", "--json", "--output", folder.resolve("out")).json();
      assertThat(fleet.path("images").findValuesAsText("digest"))
          .doesNotHaveDuplicates()
          .hasSize(4)
          .isEqualTo(alone.path("images").findValuesAsText("digest"));
    }
  }

  private JsonNode next(String cache) throws IOException {
    return job(false, "plan", cache, "--github-matrix").json().path("include");
  }
}
