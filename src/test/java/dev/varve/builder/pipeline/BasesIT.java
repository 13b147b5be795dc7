package dev.varve.builder.pipeline;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.oci.Digest;
import dev.varve.testing.TestRegistry;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Every kind of base, and every kind of output, judged by tools other than Varve. */
class BasesIT {
  private Workdir workdir;

  @BeforeEach
  void open(@TempDir Path folder) throws IOException {
    workdir = Workdir.in(folder);
  }

  @Test
  void aPushedImageIsCopiedUnpackedAndRun() throws IOException {
    workdir.image(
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
        workdir.build("--push", name + ":1", "--push", name + ":2", "--attest").digest();

    workdir
        .run("skopeo", "copy", "--src-tls-verify=false", "docker://" + name + ":2", "oci:copy:1")
        .succeeded();
    workdir.run("umoci", "unpack", "--rootless", "--image", "copy:1", "bundle").succeeded();
    assertThat(workdir.path("bundle/rootfs/srv/greeting")).hasContent("hello");
    // JUnit would remove it too, with a warning for every absolute link.
    workdir.run("rm", "-rf", "bundle").succeeded();
    assertThat(
            workdir
                .run("docker", "run", "--rm", "--network=none", name + "@" + digest)
                .succeeded()
                .out())
        .isEqualTo("hello\n");
    assertThat(
            workdir
                .run(
                    "docker",
                    "inspect",
                    "--format={{.Config.User}} {{.Config.Labels.purpose}}",
                    name + "@" + digest)
                .out())
        .isEqualTo("nobody 3.10\n");

    assertThat(workdir.varve("push", workdir.path("out"), name + "-later:1").succeeded().out())
        .isEqualTo(digest + "\n");
    String referrers =
        workdir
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
        workdir.write(
            "My Image.yaml", "base: " + Workdir.base() + "\ncommand: [echo, ran]\nlayers: []\n");

    assertThat(workdir.varve("build", file).succeeded().err())
        .contains("docker run --rm my-image:latest");
    assertThat(workdir.run("docker", "run", "--rm", "--network=none", "my-image").out())
        .isEqualTo("ran\n");
    workdir.run("docker", "rmi", "my-image").succeeded();
  }

  @Tag("long")
  @Test
  void aDockerFormatBaseKeepsItsSettingsAndBlobsFromRegistryArchiveOrEngine() throws IOException {
    workdir.image("env: {KEPT: yes}\nuser: nobody\nentrypoint: [false]\nlayers: []");
    workdir.build().succeeded();
    String name = TestRegistry.address() + "/docker-base:1";
    workdir
        .run(
            "skopeo",
            "copy",
            "--format=v2s2",
            "--dest-tls-verify=false",
            "oci:out:latest",
            "docker://" + name)
        .succeeded();
    workdir.run("docker", "pull", name).succeeded();
    workdir.run("docker", "save", "--output=base.tar", name).succeeded();
    Digest blob = workdir.built().manifest().layers().get(0).digest();
    workdir.image("layers: [{name: a, run: echo $KEPT $(id -u) >/a}]");

    assertThat(workdir.inImage("cat /a; id -un", "--base", name)).isEqualTo("yes 0\nnobody\n");
    assertThat(workdir.built().manifest().layers().get(0).digest()).isEqualTo(blob);
    assertThat(new String(workdir.built().manifest().bytes(), UTF_8)).doesNotContain("vnd.docker");

    for (String base :
        List.of("docker-daemon:" + name, "docker-archive:" + workdir.path("base.tar"))) {
      assertThat(workdir.build("--base", base).built())
          .as("the same files, from " + base)
          .isEmpty();
      assertThat(workdir.built().config().environment()).containsEntry("KEPT", "yes");
    }
  }

  @Test
  void anOpaqueFolderInABaseHidesWhatIsBelow() throws IOException {
    workdir.image("layers: [{name: a, run: mkdir -p /a/b && touch /a/b/foo}]");
    workdir.build().succeeded();
    workdir.write("opaque/kept", "");
    workdir
        .run("umoci", "insert", "--rootless", "--opaque", "--image", "out:latest", "opaque", "/a")
        .succeeded();
    Files.move(workdir.path("out"), workdir.path("base"));
    workdir.image("layers: [{name: b, run: ls /a >/seen}]");

    assertThat(workdir.inImage("cat /seen; ls /a", "--base", "oci:" + workdir.path("base")))
        .isEqualTo("kept\nkept\n");
  }
}
