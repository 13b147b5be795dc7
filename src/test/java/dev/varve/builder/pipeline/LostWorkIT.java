package dev.varve.builder.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.testing.FaultyRegistry;
import dev.varve.testing.FaultyServer;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Faults around a build that must cost no result and hide no error. */
class LostWorkIT {
  @TempDir Path folder;

  private Workdir machine(String name) throws IOException {
    Workdir workdir = Workdir.in(folder.resolve(name));
    workdir.image("layers: [{name: numbers, run: seq 1000 >/numbers}]");
    return workdir;
  }

  @Test
  void aBlobThatTheRegistryCacheHasLostIsBuiltAndSentAgain() throws IOException {
    try (FaultyRegistry registry = new FaultyRegistry()) {
      String cache = registry.address() + "/cache";
      Workdir first = machine("first");
      String digest = first.build("--cache", cache).digest();
      Digest blob = first.built().manifest().layers().get(1).digest();
      AtomicBoolean lost = new AtomicBoolean(true);
      registry
          .server()
          .on(
              "^(GET|HEAD) /v2/cache/blobs/" + blob,
              Integer.MAX_VALUE,
              (request, normal) ->
                  lost.get() ? FaultyRegistry.error(404, "BLOB_UNKNOWN") : normal.get());
      registry
          .server()
          .on(
              "^PUT .*digest=" + blob,
              Integer.MAX_VALUE,
              (request, normal) -> {
                lost.set(false);
                return normal.get();
              });

      assertMended(cache, digest, "has lost the blob");
    }
  }

  /** Like the reference registry, this one never replaces a blob that it believes it has. */
  @Test
  void aBlobThatTheRegistryCacheHasDamagedIsReplacedButNeverTagged() throws IOException {
    try (FaultyRegistry registry = new FaultyRegistry()) {
      String cache = registry.address() + "/cache";
      Workdir first = machine("first");
      String digest = first.build("--cache", cache).digest();
      Descriptor blob = first.built().manifest().layers().get(1);
      registry
          .server()
          .always(
              "^GET .*/blobs/" + blob.digest(),
              FaultyServer.Response.of(200, new byte[(int) blob.size()]));

      assertMended(cache, digest, "has damaged the blob");

      assertThat(
              machine("fourth")
                  .build("--cache", cache, "--push", registry.address() + "/app")
                  .failedWith(1))
          .contains("keeps a damaged copy");
      assertThat(registry.manifest("app", "latest")).isEmpty();
    }
  }

  private void assertMended(String cache, String digest, String warning) throws IOException {
    Workdir.Outcome second = machine("second").build("--cache", cache);
    assertThat(second.digest()).isEqualTo(digest);
    assertThat(second.built()).containsExactly("numbers");
    assertThat(second.err()).contains("warning: " + cache + " " + warning, "a blob of numbers");

    Workdir.Outcome third = machine("third").build("--cache", cache);
    assertThat(third.digest()).isEqualTo(digest);
    assertThat(third.built()).isEmpty();
    assertThat(third.err()).doesNotContain("warning");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 7})
  void twoStepsThatFailAreEachReportedOnce(int secondsApart) throws IOException {
    Workdir workdir = Workdir.in(folder);
    workdir.image(
        "layers: [{name: a, needs: [], run: exit 7}, {name: b, needs: [], run: sleep "
            + secondsApart
            + " && exit 8}]");

    assertThat(workdir.build("--parallel", "2").failedWith(1))
        .containsOnlyOnce("a failed: its script ended with exit code 7")
        .containsOnlyOnce("b failed: its script ended with exit code 8");
  }

  @Test
  void anImageStillFetchesItsBaseOnceItsBuildIsOver() throws IOException {
    try (FaultyRegistry registry = new FaultyRegistry()) {
      String base = registry.address() + "/base";
      String cache = registry.address() + "/cache";
      Workdir first = Workdir.in(folder.resolve("first"));
      first.varve("push", Workdir.base(), base).succeeded();
      String yaml =
          "base: "
              + base
              + "\nlayers: [{name: a, run: 'echo $RANDOM$RANDOM >/random && touch /$RANDOM$RANDOM'}]";
      first
          .varve(
              "build",
              first.write("image.yaml", yaml),
              "--cache",
              cache,
              "--export",
              first.path("none"))
          .succeeded();
      // The engine has the base and the cache its index, so that only the diff needs its layer.
      Workdir second = Workdir.in(folder.resolve("second"));

      Workdir.Outcome verified =
          second.varve(
              "verify", "--reproducible", second.write("image.yaml", yaml), "--cache", cache);

      assertThat(verified.out()).as(verified.err()).contains("/random", "Not reproducible");
    }
  }
}
