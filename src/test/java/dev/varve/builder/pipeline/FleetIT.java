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
  private String image = IMAGE;
  private int machines;

  private Workdir.Outcome job(boolean engine, String command, Object... options)
      throws IOException {
    Path home = folder.resolve("machine" + machines++);
    Workdir machine = engine ? Workdir.in(home) : Workdir.withoutEngine(home);
    return machine.varve(
        Stream.concat(Stream.of(command, machine.image(image)), Stream.of(options)).toArray());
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
      assertThat(digests(fleet)).doesNotHaveDuplicates().hasSize(4).isEqualTo(digests(alone));
    }
  }

  @Test
  void exportsTravelBetweenMachinesAndOntoARuntimeBase() throws IOException {
    image =
        """
        runtime-base: %s
        accounts: [app]
        layers:
          - {name: made, run: echo tool >tool, export: [tool]}
          - {name: used, sources: [{layer: made}], run: cp tool /used}
          - {name: copied, files: [{from: {layer: made}, to: /opt/, owner: app}]}
        """
            .formatted(Workdir.base());
    try (FaultyRegistry registry = new FaultyRegistry()) {
      String cache = "--cache=" + registry.address() + "/cache";
      List<String> built = new ArrayList<>();
      for (int waves = 0; waves < 6; waves++) {
        for (String layer : next(cache, "--runtime").findValuesAsText("layer")) {
          built.addAll(job(true, "build", cache, "--runtime", "--json", "--only", layer).built());
        }
      }
      Workdir.Outcome fleet =
          job(false, "build", cache, "--runtime", "--json", "--rootfs", folder.resolve("root"));

      assertThat(built).doesNotHaveDuplicates().contains("made", "used", "copied:runtime");
      assertThat(fleet.built()).isEmpty();
      assertThat(folder.resolve("root/used")).hasContent("tool");
      assertThat(folder.resolve("root/opt/tool")).hasContent("tool");
      assertThat(fleet.digest())
          .isEqualTo(job(true, "build", "--runtime", "--json", "--no-output").digest());
    }
  }

  private static List<String> digests(JsonNode report) {
    return report.path("images").valueStream().map(one -> one.path("digest").asText()).toList();
  }

  private JsonNode next(Object... options) throws IOException {
    Object[] all = Stream.concat(Stream.of("--github-matrix"), Stream.of(options)).toArray();
    return job(false, "plan", all).json().path("include");
  }
}
