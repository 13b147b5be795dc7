package dev.varve.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.FaultyRegistry;
import dev.varve.testing.TestRegistry;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The jar leaves out parts of its libraries. These commands reach the parts that stay. */
class JarIT {
  private final Workdir workdir;

  JarIT(@TempDir Path folder) throws IOException {
    workdir = Workdir.withoutEngine(folder);
  }

  private Workdir.Outcome varve(String... arguments) throws IOException {
    Stream<Object> java = Stream.of("java", "-jar", Path.of("target/varve.jar").toAbsolutePath());
    return workdir.run(Stream.concat(java, Stream.of(arguments)).toArray());
  }

  @Test
  void startsTheKubernetesClient() throws IOException {
    String server = "127.0.0.1:" + TestRegistry.freePort();
    String config =
        """
        current-context: test
        contexts: [{name: test, context: {cluster: test}}]
        clusters: [{name: test, cluster: {server: "http://%s"}}]
        """;
    workdir
        .environment()
        .put("KUBECONFIG", workdir.write("kubeconfig", config.formatted(server)).toString());

    workdir.image("layers: [{name: app, run: touch /app}]\n");
    try (FaultyRegistry registry = new FaultyRegistry()) {
      String cache = "--cache=" + registry.address() + "/cache";

      assertThat(
              varve("build", "image.yaml", "--output=out", cache, "--fleet=kubernetes")
                  .failedWith(1))
          .contains("cannot read Jobs", server);
    }
  }

  @Test
  void readsTheKeysOfAnEngineThatAsksForTls() throws IOException {
    workdir
        .run(
            "sh",
            "-ec",
            "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key.pem -out cert.pem; cp cert.pem ca.pem")
        .succeeded();
    String server = "127.0.0.1:" + TestRegistry.freePort();
    workdir
        .environment()
        .putAll(
            Map.of(
                "DOCKER_HOST",
                "tcp://" + server,
                "DOCKER_TLS_VERIFY",
                "1",
                "DOCKER_CERT_PATH",
                workdir.path("").toString()));

    assertThat(varve("inspect", "docker-daemon:none:1").failedWith(1))
        .contains(server, "Connection refused");
  }
}
