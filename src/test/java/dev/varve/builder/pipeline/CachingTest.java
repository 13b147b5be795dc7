package dev.varve.builder.pipeline;

import static dev.varve.builder.pipeline.MemoryBuilds.built;
import static dev.varve.builder.pipeline.MemoryBuilds.digest;
import static dev.varve.builder.pipeline.MemoryBuilds.run;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.compress.Codec;
import dev.varve.format.layer.Packing;
import dev.varve.format.oci.Digest;
import dev.varve.storage.cache.CacheOptions;
import dev.varve.storage.registry.Reference;
import dev.varve.testing.FaultyRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** What is built again, and why. */
class CachingTest extends OnMemoryRunner {
  private static final String LAYERS =
"""
layers:
  - {name: left, needs: [], parameters: {text: %s, idle: %d}, run: echo $PARAM_TEXT >/left}
  - {name: right, needs: [], run: echo >/right}
  - {name: top, needs: [left], run: cat /left >/top}
""";

  @Test
  void nothingRunsTwice() throws IOException {
    BuildResult first = builds.build(LAYERS.formatted("one", 1));
    BuildResult second = builds.build(LAYERS.formatted("one", 1));

    assertThat(builds.runner.started()).isEqualTo(3);
    assertThat(digest(second)).isEqualTo(digest(first));
  }

  @Test
  void aChangeRebuildsWhatSeesItUnlessTheBytesAreTheSame() throws IOException {
    builds.build(LAYERS.formatted("one", 1));

    assertThat(built(builds.build(LAYERS.formatted("one", 2))))
        .containsExactly("left: parameter idle changed from '1' to '2'");
    assertThat(builds.plan(LAYERS.formatted("two", 2)).layers())
        .map(BuildPlan.Entry::status)
        .containsExactly(BuildPlan.Status.BUILD, BuildPlan.Status.CACHED, BuildPlan.Status.DEPENDS);
    assertThat(built(builds.build(LAYERS.formatted("two", 2))))
        .containsExactly("left: parameter text changed from 'one' to 'two'", "top: left changed");
  }

  @Test
  void aSourceCountsByItsContentWhateverItsName() throws IOException {
    String yaml = "layers: [{name: app, sources: [app], run: cat times >/copy}]";
    Path file = Files.createDirectory(builds.folder.resolve("app")).resolve("times");
    Files.writeString(file, "one");
    builds.build(yaml);
    Files.writeString(file, "two");
    BuildResult result = builds.build(yaml);

    assertThat(built(result)).containsExactly("app: source times changed");
    assertThat(run(result, "cat /copy")).isEqualTo("two");
  }

  @Test
  void otherPackagingRunsNoStep() throws IOException {
    BuildResult gzip = builds.build(LAYERS.formatted("one", 1));
    builds.packing = new Packing(Codec.ZSTD, 1024);
    BuildResult zstd = builds.build(LAYERS.formatted("one", 1));

    assertThat(built(zstd)).isEmpty();
    assertThat(digest(zstd)).isNotEqualTo(digest(gzip));
    assertThat(run(zstd, "cat /top")).isEqualTo("one");
  }

  @Test
  void aFreshMachineTakesLayersFromTheRegistry() throws IOException {
    try (FaultyRegistry registry = new FaultyRegistry();
        MemoryBuilds fresh = new MemoryBuilds(builds.folder.resolve("fresh"))) {
      builds.cache =
          Optional.of(
              new CacheOptions(
                  Reference.parse(registry.address() + "/cache"), false, false, false));
      fresh.cache = builds.cache;
      Digest first = digest(builds.build(LAYERS.formatted("one", 1)));

      assertThat(digest(fresh.build(LAYERS.formatted("one", 1)))).isEqualTo(first);
      assertThat(fresh.runner.started()).isZero();
    }
  }
}
