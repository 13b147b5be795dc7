package dev.varve.builder.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Manifest;
import dev.varve.storage.store.Store;
import dev.varve.testing.FaultyRegistry;
import dev.varve.testing.TestBase;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Machines that share nothing but a registry. */
class SharedCacheIT {
  private static final String LAYERS =
      """
      layers:
        - {name: big, needs: [], run: "python3 -c 'import random, sys; random.seed(1); sys.stdout.buffer.write(random.randbytes(3 << 20))' >/libbig.so"}
        - {name: small, needs: [], run: touch /small}
        - {name: app, needs: [small], parameters: {exit: {default: 0}}, run: touch /app && exit $PARAM_EXIT}
      """;

  @TempDir Path folder;
  private FaultyRegistry registry;
  private String cache;

  @BeforeEach
  void start() throws IOException {
    registry = new FaultyRegistry();
    cache = registry.address() + "/cache";
  }

  @AfterEach
  void stop() {
    registry.close();
  }

  private Workdir machine(String name, boolean engine, String layers) throws IOException {
    Workdir workdir =
        engine ? Workdir.in(folder.resolve(name)) : Workdir.withoutEngine(folder.resolve(name));
    workdir.write("image.yaml", "base: {rootfs: " + TestBase.rootfs() + "}\n" + layers);
    return workdir;
  }

  private Workdir.Outcome push(Workdir machine, String repository, Object... options) {
    return machine.varve(
        Stream.concat(
                Stream.of(
                    "build",
                    machine.path("image.yaml"),
                    "--json",
                    "--cache",
                    cache,
                    "--push",
                    registry.address() + "/" + repository),
                Stream.of(options))
            .toArray());
  }

  @Test
  void aFreshMachineBuildsNothingTwiceAndDownloadsOnlyWhatItRunsOn() throws IOException {
    Workdir first = machine("first", true, LAYERS);
    push(first, "app", "--set", "app.exit=1").failedWith(1);
    Workdir second = machine("second", true, LAYERS);
    Workdir.Outcome resumed = push(second, "app");
    assertThat(resumed.built()).containsExactly("app");
    try (Store store = Store.open(second.path("store"))) {
      Manifest image = registry.manifest("app", "latest").orElseThrow();
      Descriptor big =
          image.layers().stream()
              .filter(layer -> "big".equals(layer.annotations().get("dev.varve.layer")))
              .findFirst()
              .orElseThrow();
      assertThat(store.has(big)).isFalse();
    }

    registry.server().reset();
    Workdir.Outcome warm = push(machine("third", false, LAYERS), "other");

    assertThat(warm.built()).isEmpty();
    assertThat(warm.digest()).isEqualTo(resumed.digest());
    assertThat(registry.server().bytesMoved()).isLessThan(100_000);

    registry.server().reset();
    assertThat(push(second, "app", "--cache-read-only", "--set", "app.exit=00").built())
        .containsExactly("app");
    assertThat(registry.server().requests("(PUT|POST|PATCH) /v2/cache/.*")).isEmpty();
  }

  @Test
  void cacheMountsTravel() throws IOException {
    String layers =
        "layers: [{name: a, caches: {memo: /root/.npm}, run: echo %s >>/root/.npm/seen && cp /root/.npm/seen /seen}]";
    push(machine("first", true, layers.formatted("one")), "app", "--cache-mounts").succeeded();

    assertThat(
            machine("second", true, layers.formatted("two"))
                .inImage("cat /seen", "--cache", cache, "--cache-mounts"))
        .isEqualTo("one\ntwo\n");
  }
}
