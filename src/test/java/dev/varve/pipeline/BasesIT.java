package dev.varve.pipeline;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.oci.Digest;
import dev.varve.testing.TestRegistry;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Every kind of base, and every kind of output, judged by tools other than Varve. */
class BasesIT {
  private Workdir sandbox;

  @BeforeEach
  void open(@TempDir Path folder) throws IOException {
    sandbox = Workdir.in(folder);
  }

  @Test
  void aPushedImageIsCopiedUnpackedAndRun() throws IOException {
    sandbox.image(
        """
        entrypoint: [cat]
        command: [greeting]
        workdir: /srv
        user: nobody
        labels: {purpose: 3.10}
        layers: [{name: a, run: echo hello >/srv/greeting}]
        """);
    String name = TestRegistry.address() + "/pushed";
    String digest =
        sandbox.build("--push", name + ":1", "--push", name + ":2", "--attest").digest();

    sandbox
        .run("skopeo", "copy", "--src-tls-verify=false", "docker://" + name + ":2", "oci:copy:1")
        .succeeded();
    sandbox.run("umoci", "unpack", "--rootless", "--image", "copy:1", "bundle").succeeded();
    assertThat(sandbox.path("bundle/rootfs/srv/greeting")).hasContent("hello");
    // JUnit would remove it too, with a warning for every absolute link.
    sandbox.run("rm", "-rf", "bundle").succeeded();
    assertThat(
            sandbox
                .run("docker", "run", "--rm", "--network=none", name + "@" + digest)
                .succeeded()
                .out())
        .isEqualTo("hello\n");
    assertThat(
            sandbox
                .run(
                    "docker",
                    "inspect",
                    "--format={{.Config.User}} {{.Config.Labels.purpose}}",
                    name + "@" + digest)
                .out())
        .isEqualTo("nobody 3.10\n");

    assertThat(sandbox.varve("push", sandbox.path("out"), name + "-later:1").succeeded().out())
        .isEqualTo(digest + "\n");
    String referrers =
        sandbox
            .run(
                "skopeo",
                "inspect",
                "--raw",
                "--tls-verify=false",
                "docker://" + name + "-later:" + digest.replace(':', '-'))
            .succeeded()
            .out();
    assertThat(referrers).contains("cyclonedx", "in-toto");
  }

  @Test
  void withNoOutputTheImageIsLoadedUnderTheFilesName() throws IOException {
    Path file =
        sandbox.write(
            "My Image.yaml", "base: " + Workdir.base() + "\ncommand: [echo, ran]\nlayers: []\n");

    assertThat(sandbox.varve("build", file).succeeded().err())
        .contains("docker run --rm my-image:latest");
    assertThat(sandbox.run("docker", "run", "--rm", "--network=none", "my-image").out())
        .isEqualTo("ran\n");
    sandbox.run("docker", "rmi", "my-image").succeeded();
  }

  @Test
  void aDockerFormatBaseKeepsItsSettingsAndBlobsFromRegistryArchiveOrEngine() throws IOException {
    sandbox.image("env: {KEPT: yes}\nuser: nobody\nentrypoint: [false]\nlayers: []");
    sandbox.build().succeeded();
    String name = TestRegistry.address() + "/docker-base:1";
    sandbox
        .run(
            "skopeo",
            "copy",
            "--format=v2s2",
            "--dest-tls-verify=false",
            "oci:out:latest",
            "docker://" + name)
        .succeeded();
    sandbox.run("docker", "pull", name).succeeded();
    sandbox.run("docker", "save", "--output=base.tar", name).succeeded();
    Digest blob = sandbox.built().manifest().layers().get(0).digest();
    sandbox.image("layers: [{name: a, run: echo $KEPT $(id -u) >/a}]");

    assertThat(sandbox.inImage("cat /a; id -un", "--base", name)).isEqualTo("yes 0\nnobody\n");
    assertThat(sandbox.built().manifest().layers().get(0).digest()).isEqualTo(blob);
    assertThat(new String(sandbox.built().manifest().bytes(), UTF_8)).doesNotContain("vnd.docker");

    for (String base :
        List.of("docker-daemon:" + name, "docker-archive:" + sandbox.path("base.tar"))) {
      assertThat(sandbox.build("--base", base).built())
          .as("the same files, from " + base)
          .isEmpty();
      assertThat(sandbox.built().config().environment()).containsEntry("KEPT", "yes");
    }
  }

  @Test
  void anOpaqueFolderInABaseHidesWhatIsBelow() throws IOException {
    sandbox.image("layers: [{name: a, run: mkdir -p /a/b && touch /a/b/foo}]");
    sandbox.build().succeeded();
    sandbox.write("opaque/kept", "");
    sandbox
        .run("umoci", "insert", "--rootless", "--opaque", "--image", "out:latest", "opaque", "/a")
        .succeeded();
    Files.move(sandbox.path("out"), sandbox.path("base"));
    sandbox.image("layers: [{name: b, run: ls /a >/seen}]");

    assertThat(sandbox.inImage("cat /seen; ls /a", "--base", "oci:" + sandbox.path("base")))
        .isEqualTo("kept\nkept\n");
  }
}
