package dev.varve.builder.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import com.github.dockerjava.api.model.ExposedPort;
import com.google.cloud.tools.jib.api.Containerizer;
import com.google.cloud.tools.jib.api.Jib;
import com.google.cloud.tools.jib.api.RegistryImage;
import dev.varve.testing.TestEngine;
import dev.varve.testing.TestRegistry;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.wait.strategy.Wait;

/** Jib and Testcontainers use what Varve builds, as they would any image. */
class OtherToolsIT {
  private final Workdir workdir;

  OtherToolsIT(@TempDir Path folder) throws IOException {
    workdir = Workdir.in(folder);
  }

  @Test
  void testcontainersFindsItHealthyOnItsPortAndStopsItWithItsSignal() throws IOException {
    int port = TestRegistry.freePort();
    workdir.write(
        "serve.py",
        """
        import http.server, signal, sys
        signal.signal(signal.SIGUSR1, lambda *_: sys.exit(42))
        http.server.HTTPServer(("127.0.0.1", %d), http.server.SimpleHTTPRequestHandler).serve_forever()
        """
            .formatted(port));
    workdir.image(
        """
        command: [python3, /serve.py]
        expose: [%1$d]
        stop-signal: SIGUSR1
        healthcheck: {command: [bash, -c, "exec 3<>/dev/tcp/127.0.0.1/%1$d"], interval: 200ms, retries: 100}
        layers: [{name: app, sources: [serve.py], run: cp serve.py /}]
        """
            .formatted(port));
    String name = "varve-test:" + UUID.randomUUID();
    workdir.build("--load", name).succeeded();

    try (GenericContainer<?> container =
        TestEngine.container(name).waitingFor(Wait.forHealthcheck())) {
      container.start();
      assertThat(container.getContainerInfo().getConfig().getExposedPorts())
          .containsExactly(ExposedPort.tcp(port));

      container.getDockerClient().stopContainerCmd(container.getContainerId()).exec();
      assertThat(container.getCurrentContainerInfo().getState().getExitCodeLong()).isEqualTo(42);
    } finally {
      workdir.run("docker", "rmi", name);
    }
  }

  @Test
  void jibBuildsOnAPushedImageAndDockerRunsTheResult() throws Exception {
    String base = TestRegistry.address() + "/jib-" + UUID.randomUUID();
    workdir.image("env: {FROM: varve}\nlayers: [{name: app, run: echo below >/below}]\n");
    workdir.build("--push", base).succeeded();

    Jib.from(RegistryImage.named(base))
        .addLayer(List.of(workdir.write("above", "above\n")), "/")
        .setEntrypoint("sh", "-c", "cat /below /above; echo $FROM")
        .containerize(
            Containerizer.to(RegistryImage.named(base + ":more"))
                .setAllowInsecureRegistries(true)
                .setBaseImageLayersCache(workdir.path("jib"))
                .setApplicationLayersCache(workdir.path("jib")));

    Workdir.Outcome run = workdir.run("docker", "run", "--rm", "--network=none", base + ":more");
    workdir.run("docker", "rmi", base + ":more");
    assertThat(run.succeeded().out()).isEqualTo("below\nabove\nvarve\n");
  }

  @Test
  @Tag("long")
  void theImageOfVarveItselfHasVarveAndWhatItCalls() throws IOException {
    String name = TestRegistry.address() + "/varve-" + UUID.randomUUID() + ":1";
    Path archive;
    try (Stream<Path> made = Files.list(Path.of("target").toAbsolutePath())) {
      archive = made.filter(file -> file.toString().endsWith(".tar.gz")).findFirst().orElseThrow();
    }

    workdir.run(Path.of("scripts/image").toAbsolutePath(), archive, name).succeeded();

    Workdir.Outcome run =
        workdir.run(
            "docker",
            "run",
            "--rm",
            "--network=none",
            name,
            "sh",
            "-ec",
            "varve layers; jq --version; git --version; crun --version");
    workdir.run("docker", "rmi", name);
    assertThat(run.succeeded().out()).contains("rocm", "jq-", "git version", "crun version");
  }
}
