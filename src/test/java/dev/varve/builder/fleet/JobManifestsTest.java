package dev.varve.builder.fleet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.varve.InputException;
import dev.varve.recipe.plan.BuildUnit;
import dev.varve.storage.registry.Reference;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JobManifestsTest {
  @TempDir Path folder;

  private JsonNode pod(List<String> tolerations, String template) throws IOException {
    Path file = Files.writeString(folder.resolve("pod.yaml"), template);
    FleetSettings settings =
        new FleetSettings(
            Optional.empty(),
            Map.of("pool", "big"),
            tolerations,
            Optional.of(file),
            Optional.empty(),
            Duration.ZERO);
    return new JobManifests(settings)
        .job(
            "job",
            "job-1",
            Reference.parse("example.org/cache:worker"),
            BuildUnit.parse("app@gfx90a"),
            "$(HOME)",
            new JobManifests.Requests(8, 17, 30))
        .at("/spec/template/spec");
  }

  @Test
  void aTemplateAddsReplacesAndRemoves() throws IOException {
    JsonNode pod =
        pod(
            List.of("builds=yes:NoSchedule", "spot"),
            """
        kind: Pod
        spec:
          enableServiceLinks: null
          volumes: [{name: store, hostPath: {path: /scratch}}]
          containers: [{name: varve, env: [{name: https_proxy, value: proxy}], resources: {limits: {cpu: 9}}}]
        """);

    assertThat(pod.has("enableServiceLinks")).isFalse();
    assertThat(pod.path("volumes").toString())
        .contains("/scratch", "secretName")
        .doesNotContain("emptyDir");
    assertThat(pod.at("/containers/0/env").findValuesAsText("name"))
        .contains("VARVE_RUNNER", "https_proxy");
    assertThat(pod.at("/containers/0/resources"))
        .hasToString(
            "{\"requests\":{\"cpu\":\"8\",\"memory\":\"17\",\"ephemeral-storage\":\"30\"},\"limits\":{\"cpu\":9}}");
    assertThat(pod.at("/nodeSelector/pool").asText()).isEqualTo("big");
    assertThat(pod.path("tolerations").findValuesAsText("operator"))
        .containsExactly("Equal", "Exists");
    assertThat(pod.at("/containers/0/command").toString())
        .contains("--only=app@gfx90a", "--cell=$$(HOME)");
  }

  @Test
  void whatIsNoTemplateOrTolerationIsNamed() {
    for (String text : List.of("", "hostNetwork: true", "spec: [")) {
      assertThatThrownBy(() -> pod(List.of(), text))
          .isInstanceOf(InputException.class)
          .hasMessageContaining("pod.yaml");
    }
    assertThatThrownBy(() -> pod(List.of("a:Never"), "spec: {}"))
        .hasMessageContaining("is no toleration");
  }
}
