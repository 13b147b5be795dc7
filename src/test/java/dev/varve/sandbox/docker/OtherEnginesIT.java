package dev.varve.sandbox.docker;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.varve.format.compress.Codec;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.MediaTypes;
import dev.varve.format.oci.Platform;
import dev.varve.sandbox.LinuxSandboxContract;
import dev.varve.sandbox.RootfsLayer;
import dev.varve.sandbox.Runner;
import dev.varve.sandbox.Sandbox;
import dev.varve.sandbox.SandboxSpec;
import dev.varve.storage.store.Store;
import dev.varve.testing.TestBase;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** The sandbox contract, and each engine's own traps, on the engines of {@code scripts/engine}. */
@Tag("long")
class OtherEnginesIT {
  @TestInstance(TestInstance.Lifecycle.PER_CLASS)
  abstract static class OnEngine extends LinuxSandboxContract {
    private final String kind;
    private Path folder;
    Store store;
    Workdir workdir;
    Engines engines;
    String host;

    OnEngine(String kind) {
      this.kind = kind;
    }

    @BeforeAll
    void startEngine(@TempDir Path temporary) throws IOException {
      folder = Files.createTempDirectory(Path.of("/tmp"), "engine");
      workdir = Workdir.in(temporary);
      host = script("start", kind, folder).strip();
      workdir.environment().put("DOCKER_HOST", host);
      engines =
          new Engines(
              Map.of("DOCKER_HOST", host),
              folder,
              new Owner("other", "test", session -> true),
              notice -> {});
      store = Store.open(temporary.resolve("contract"));
    }

    @AfterAll
    void stopEngine() throws IOException {
      try (Store unused = store;
          Engines closing = engines) {
        closing.get().clear(true, false);
      } finally {
        script("stop", folder);
        workdir.run("rm", "-rf", "--one-file-system", folder);
      }
    }

    private String script(Object... arguments) throws IOException {
      return workdir
          .run(
              Stream.concat(
                      Stream.of(Path.of("scripts/engine").toAbsolutePath()), Stream.of(arguments))
                  .toArray())
          .succeeded()
          .out();
    }

    @Override
    protected Runner newRunner() {
      return new DockerRunner(engines, store);
    }

    @Override
    protected List<RootfsLayer> base() throws IOException {
      Descriptor tar = Descriptor.of(MediaTypes.LAYER, Files.readAllBytes(TestBase.rootfs()));
      return List.of(
          new RootfsLayer(tar, tar.digest(), blob -> Files.newInputStream(TestBase.rootfs())));
    }

    @Test
    void givesTheUsualEnginesDigestAndPassesTheDoctor(@TempDir Path other) throws IOException {
      String recipe =
          "layers: [{name: a, network: true, run: 'install -o 12 -g 34 -m 4750 /bin/true /mine; rm /etc/motd'}]";
      Workdir usual = Workdir.in(other);
      usual.image(recipe);
      workdir.image(recipe);

      assertThat(workdir.build().digest()).isEqualTo(usual.build().digest());
      assertThat(workdir.varve("doctor").out()).containsPattern("ok +engine");
    }
  }

  @Nested
  class Podman extends OnEngine {
    Podman() {
      super("podman");
    }

    @Test
    void aSandboxOutlivesAnIdleConnectionAndHasItsProcesses() throws IOException {
      Uninterruptibles.sleepUninterruptibly(Duration.ofSeconds(12));

      assertThat(sh(sandbox, "cat /sys/fs/cgroup/pids.max || cat /sys/fs/cgroup/pids/pids.max"))
          .isEqualTo("32768");
    }
  }

  @Nested
  class RemappedUsers extends OnEngine {
    RemappedUsers() {
      super("userns");
    }

    @Override
    protected boolean sharesLoopback() {
      return false;
    }
  }

  @Nested
  class ContainerdStore extends OnEngine {
    ContainerdStore() {
      super("docker28");
    }

    /** To this engine an image for ARM is as foreign as one for x86-64 is on Apple Silicon. */
    @Test
    void aBigImageOfAnotherArchitectureRuns() throws IOException {
      try (Api api = Api.connect(Endpoint.socket(Path.of(host.substring("unix://".length()))))) {
        Images images =
            new Images(
                api,
                new Owner("other", "test", session -> true),
                new Platform("arm64", "linux", null));
        List<RootfsLayer> lower = List.of(EngineFixtures.layer("first"), base().get(0));
        images.stack(lower, Optional.empty());
        String name =
            images.stack(
                List.of(lower.get(0), lower.get(1), EngineFixtures.layer("upper")),
                Optional.empty());

        try (Container container = engines.get().start(SandboxSpec.of(name))) {
          assertThat(sh(container, "ls /upper")).isEqualTo("/upper");
        }
      }
    }

    @Test
    void largeLayersOfAnyCodecLoadInOrderAndLeaveOneImage() throws IOException {
      List<RootfsLayer> layers = new ArrayList<>(base());
      byte[] noise = new byte[40 << 20];
      for (Codec codec : List.of(Codec.GZIP, Codec.ZSTD, Codec.GZIP)) {
        new Random(layers.size()).nextBytes(noise);
        RootfsLayer plain =
            layer(
                sink -> {
                  sink.addFile("last", noise);
                  sink.addFile("of-" + layers.size(), new byte[0]);
                });
        layers.add(
            new RootfsLayer(
                codec.store(store, out -> plain.source().open(plain.blob()).transferTo(out)),
                plain.diffId(),
                store));
      }
      int before = engines.get().clear(false, true).images();

      try (Sandbox loaded = runner.start(SandboxSpec.of(runner.load(layers)))) {
        assertThat(sh(loaded, "echo /of-*; sha256sum </last"))
            .isEqualTo("/of-1 /of-2 /of-3\n" + Digest.of(noise).hex() + "  -");
      }
      assertThat(engines.get().clear(false, true).images()).isEqualTo(before + 1);
    }

    @Test
    void anImageThatIsLoadedAgainSendsNoLayer() throws IOException {
      workdir.image("layers: []");
      workdir.build().succeeded();
      Image image = workdir.built();
      engines.get().load(image, List.of("again:1"));

      engines
          .get()
          .load(
              new Image(
                  image.manifest(),
                  image.config(),
                  blob -> {
                    throw new IOException("a layer was read");
                  }),
              List.of("again:2"));

      workdir.run("docker", "save", "--output", "saved.tar", "again:2").succeeded();
    }
  }
}
