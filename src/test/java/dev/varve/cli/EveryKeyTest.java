package dev.varve.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Maps;
import dev.varve.recipe.schema.Grammar;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A layer's key must reach the cache key, the exported Dockerfile and the manual, or be listed as
 * not needing to.
 */
class EveryKeyTest {
  private static final String SAMPLES =
      """
      needs: []
      build-needs: [tool]
      ship: false
      hip: true
      build-packages: [make]
      sources: [fix.patch]
      files: [{from: fix.patch, to: /a}]
      conda: [zlib]
      packages: [make]
      patches: [fix.patch]
      edits: [{files: a, find: b, replace: c}]
      pip: [numpy]
      prepare: ":"
      cmake: {}
      autotools: {}
      run: ":"
      check: ":"
      build-env: {A: b}
      network: true
      devices: [/dev/kfd]
      gpu: simulated
      secrets: [token]
      caches: {tree: /tree}
      ccache: true
      include: [/a]
      exclude: [/a]
      runtime: [/a]
      export: [a]
      memory: {compile: 3GB}
      cores: physical
      size: 1GB
      env: {A: b}
      paths: {PATH: [/a]}
      entrypoint: [a]
      command: [a]
      user: nobody
      workdir: /a
      labels: {a: b}
      expose: [80]
      volumes: [/a]
      stop-signal: SIGINT
      healthcheck: {command: ":"}
      """;
  private static final List<String> LEAVE_THE_BYTES =
      List.of(
          "ship runtime memory cores size entrypoint command user workdir labels expose volumes stop-signal healthcheck"
              .split(" "));
  private static final List<String> MEAN_NOTHING_TO_DOCKER =
      List.of("network", "runtime", "cores", "size");

  @TempDir Path folder;

  @Test
  void reachesTheCacheKeyTheExportAndTheManual() throws IOException {
    Workdir workdir = Workdir.withoutEngine(folder);
    Path tar = Path.of("src/test/resources/dev/varve/released/1ea67a7/base.tar").toAbsolutePath();
    workdir
        .varve(
            "build",
            workdir.write("base.yaml", "base: {rootfs: " + tar + "}"),
            "-o",
            workdir.path("base"))
        .succeeded();
    workdir.write("fix.patch", "");
    String manual = Files.readString(Path.of("docs/recipes.md"));
    List<String> plain = keyAndExport(workdir, "x-nothing: here");
    Map<String, String> samples =
        Maps.uniqueIndex(SAMPLES.lines().toList(), line -> line.split(":", 2)[0]);

    assertThat(samples.keySet()).containsExactlyInAnyOrderElementsOf(Grammar.BODY.keys().keySet());
    SoftAssertions all = new SoftAssertions();
    for (String key : samples.keySet()) {
      List<String> with = keyAndExport(workdir, samples.get(key));
      all.assertThat(with.get(0).equals(plain.get(0)))
          .as("plan.Inputs ignores %s", key)
          .isEqualTo(LEAVE_THE_BYTES.contains(key));
      all.assertThat(with.get(1).equals(plain.get(1)))
          .as("tool.export ignores %s", key)
          .isEqualTo(MEAN_NOTHING_TO_DOCKER.contains(key));
      all.assertThat(manual.contains("`" + key + "`")).as("recipes.md has %s", key).isTrue();
    }
    all.assertAll();
  }

  private static List<String> keyAndExport(Workdir workdir, String line) throws IOException {
    Path file =
        workdir.write(
            "image.yaml",
            """
        base: oci:base
        targets: [gfx90a]
        layers:
          - {name: below, env: {BELOW: seen}}
          - {name: tool, needs: [], ship: false, env: {TOOL: seen}}
          - name: app
            %s
        """
                .formatted(line));
    // Layers that run nothing are built with no engine, and the key of the last is then known.
    workdir.varve("build", file, "--only", "below", "--only", "tool").succeeded();
    String key = workdir.varve("plan", file, "--json").layer("app").path("key").asText();
    Workdir.Outcome export =
        workdir.varve("export-dockerfile", file, "-o", workdir.path("context"));
    String files =
        workdir.run("sh", "-c", "cat context/Dockerfile context/*/layer.sh; rm -rf context").out();
    return List.of(key, export.err() + files);
  }
}
