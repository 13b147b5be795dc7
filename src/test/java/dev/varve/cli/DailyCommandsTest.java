package dev.varve.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.FaultyServer;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DailyCommandsTest {
  private Workdir box;

  @BeforeEach
  void open(@TempDir Path folder) throws IOException {
    box = Workdir.withoutEngine(folder);
  }

  @Test
  void layersListsTheLibraryAndOneLayer() {
    assertThat(box.varve("layers").succeeded().out()).contains("\nrocm ", "\nonednn ");
    assertThat(box.varve("layers", "--json").json().findValuesAsText("name")).contains("rocm");
    assertThat(box.varve("layers", "rocm").succeeded().out())
        .contains("One of: vendor, system", "Default: vendor");
    assertThat(box.varve("layers", "rocm", "--json").json().at("/parameters/0/default").asText())
        .isEqualTo("vendor");
    assertThat(box.varve("layers", "rocn").failedWith(2)).contains("rocm");
  }

  @Test
  void schemaIsJson() {
    assertThat(box.varve("schema").json().has("definitions")).isTrue();
  }

  @Test
  void completionCompletesInBash() throws IOException {
    box.write("completion", box.varve("completion").succeeded().out());
    String complete =
        "source completion; COMP_LINE='varve build --pus' COMP_WORDS=(varve build --pus) COMP_CWORD=2; _complete_varve; echo ${COMPREPLY[*]}";

    assertThat(box.run("bash", "-c", complete).out()).isEqualTo("--push\n");
  }

  @Test
  void doctorSaysHowToMendEachFault() throws IOException {
    box.environment().put("PATH", box.path("empty").toString());
    box.write("docker/config.json", "{\"credsStore\": \"desktop\"}");

    Workdir.Outcome outcome = box.varve("doctor");

    outcome.failedWith(1);
    assertThat(outcome.out())
        .containsPattern("failed +engine +DOCKER_HOST .*start it")
        .contains(
            "docker-credential-desktop",
            "apt-get install mmdebstrap",
            "apt-get install git",
            " disk ",
            " memory ");
  }

  @Test
  void doctorRepeatsNoSecret() throws IOException {
    box.write("docker/config.json", "{\"auths\": {\"registry.example\": {\"auth\": \"hunter2\"}}}");
    assertThat(box.varve("doctor").out())
        .contains("for registry.example")
        .doesNotContain("hunter2");

    box.write("docker/config.json", "{\"auth\": hunter2}");
    assertThat(box.varve("doctor").out()).contains("cannot be read").doesNotContain("hunter2");
  }

  @Test
  void doctorAsksARegistryThatIsNamed() throws IOException {
    try (FaultyServer registry = new FaultyServer(request -> FaultyServer.Response.of(403))) {
      assertThat(box.varve("doctor", registry.address() + "/app").out())
          .containsPattern("failed +registry")
          .contains("docker login");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "90010, '', ok +gpu +this host has gfx90a",
    "110000, '', ok +gpu",
    "100301, '', failed +gpu .*gfx1031",
    "100301, 10.3.0, ok +gpu",
    "90010 100306, '', warning +gpu .*\\n.*Add gfx1036 .*ROCR_VISIBLE_DEVICES",
    "0, '', warning +gpu .*no AMD GPU"
  })
  void doctorComparesTheHostsGpusWithAnImagesTargets(
      String versions, String override, String expected) throws IOException {
    for (String version : ("0 " + versions).split(" ", -1)) {
      box.write(
          "host/sys/class/kfd/kfd/topology/nodes/" + version + "/properties",
          "simd_count 4\ngfx_target_version " + version + "\n");
    }
    box.run("tar", "-cf", "empty.tar", "-C", "host", "sys").succeeded();
    box.write(
        "image.yaml",
        "base: {rootfs: empty.tar}\ntargets: ['gfx90a:xnack+', gfx1030, gfx11-generic]\nenv: {HSA_OVERRIDE_GFX_VERSION: '%s'}\nlayers: []\n"
            .formatted(override));
    box.build().succeeded();

    assertThat(box.varve("doctor", box.path("out"), "--root", box.path("host")).out())
        .containsPattern(expected);
  }
}
