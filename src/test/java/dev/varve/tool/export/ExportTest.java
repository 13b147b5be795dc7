package dev.varve.tool.export;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExportTest {
  private Workdir box;

  @BeforeEach
  void open(@TempDir Path folder) throws IOException {
    box = Workdir.withoutEngine(folder);
    box.write("root/etc/os-release", "ID=debian\nVERSION_ID=13\nVERSION_CODENAME=trixie\n");
    box.run("tar", "-cf", "base.tar", "-C", "root", ".").succeeded();
  }

  private Workdir.Outcome export(String yaml) throws IOException {
    return box.varve(
        "export-dockerfile",
        box.write("image.yaml", "base: {rootfs: base.tar}\n" + yaml),
        "-o",
        box.path("context"));
  }

  @Test
  void buildsOnPackageLayersAndCopiesSiblings() throws IOException {
    assertThat(
            export(
                    """
        layers:
          - {name: tools, packages: [make]}
          - {name: a, needs: [tools], run: touch /a}
          - {name: B.b, needs: [tools], run: touch /b}
        """)
                .succeeded()
                .err())
        .doesNotContain("warning");

    assertThat(box.path("context/Dockerfile"))
        .content()
        .containsSubsequence(
            "FROM layer1-tools AS layer3-b-b",
            "FROM layer2-a AS image",
            "COPY --from=layer3-b-b /varve/changes/ /");
  }

  @Test
  void warnsOfWhatItLeavesOut() throws IOException {
    assertThat(
            export(
                    """
        targets: gfx90a
        layers:
          - {name: a, hip: true, ccache: true, secrets: [token], exclude: ["/opt/**.a"], run: make}
        """)
                .succeeded()
                .err())
        .contains(
            "other GPUs",
            "a: its device code",
            "caches start empty",
            "--secret id=token",
            "/opt/**.a");
  }

  @Test
  void refusesWhatCannotBeExpressed() throws IOException {
    assertThat(export("layers: [{name: a, devices: [/dev/kfd], run: make}]").failedWith(2))
        .contains("image.yaml:2", "/dev/kfd");
    assertThat(export("env: {A: \"1\\nRUN true\"}\nlayers: []").failedWith(2))
        .contains("ENV A holds a line break");
    assertThat(box.path("context")).doesNotExist();
  }

  @Test
  void leavesNothingAfterASourceFailsItsCheck() throws IOException {
    String source =
        "{url: '%s', sha256: '%s'}".formatted(box.path("base.tar").toUri(), "a".repeat(64));

    assertThat(export("layers: [{name: a, sources: [" + source + "], run: make}]").failedWith(1))
        .contains("a".repeat(64));
    assertThat(box.path("context")).isEmptyDirectory();
  }

  @Test
  void keepsOutOfAFolderInUse() throws IOException {
    box.write("context/Dockerfile", "mine");

    assertThat(export("layers: []").failedWith(2)).contains("not an empty folder");
    assertThat(box.path("context/Dockerfile")).hasContent("mine");
  }

  @Test
  void portsVolumesSignalAndHealthCheckReachTheImageAndTheDockerfile() throws IOException {
    export(
            """
     expose: [8000, 53/UDP, 9000-9001]
     volumes: [/data]
     stop-signal: SIGINT
     allow: [cannot-start]
     healthcheck: {command: "curl -f localhost || exit 1", interval: 1m30s, retries: 2}
     layers: []
     """)
        .succeeded();
    box.build().succeeded();

    assertThat(box.path("context/Dockerfile"))
        .content()
        .contains(
            "EXPOSE 53/udp",
            "VOLUME [\"/data\"]",
            "STOPSIGNAL SIGINT",
            "HEALTHCHECK --interval=90s --retries=2 CMD curl -f localhost || exit 1");
    String config = box.run("skopeo", "inspect", "--config", "--raw", "oci:out").succeeded().out();
    assertThat(config)
        .contains(
            "\"ExposedPorts\":{\"8000/tcp\":{},\"53/udp\":{},\"9000/tcp\":{},\"9001/tcp\":{}}",
            "\"Volumes\":{\"/data\":{}}",
            "\"StopSignal\":\"SIGINT\"",
            "[\"CMD-SHELL\",\"curl -f localhost || exit 1\"]",
            "\"Interval\":90000000000");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "expose: [8080:80]|8080:80",
        "volumes: [data]|absolute",
        "stop-signal: SIGFOO|a signal",
        "healthcheck: {command: x, interval: 30}|30s"
      })
  void aSettingThatAnEngineWouldRefuseIsAnError(String setting, String cause) throws IOException {
    assertThat(export(setting + "\nlayers: []\n").failedWith(2)).contains("image.yaml:2", cause);
  }
}
