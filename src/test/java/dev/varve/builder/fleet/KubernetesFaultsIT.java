package dev.varve.builder.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.oci.Digest;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Fleets on a real cluster whose servers go away, whose Jobs are shared and whose pods die. */
@Tag("long")
class KubernetesFaultsIT extends OnKubernetes {
  /** The first step ends when the API server goes away, and the second when the registry does. */
  private static final String OUTAGES =
      """
      - {name: early, needs: [], network: true, run: while echo -n >/dev/tcp/127.0.0.1/6443; do sleep 1; done; touch /early}
      - {name: late, needs: [], network: true, run: while echo -n >/dev/tcp/127.0.0.1/5000; do sleep 1; done; touch /late}
      - {name: last, sources: [{url: "%s", sha256: "%s"}], run: cp data /data}
      """;

  KubernetesFaultsIT(@TempDir Path folder) throws IOException {
    super(folder);
  }

  private void image(String name, String layers) throws IOException {
    workdir.write(name + ".yaml", "base: 127.0.0.1:5000/worker\nlayers:\n" + layers);
  }

  @Test
  void buildsOutlastOutagesShareALayerAndNameWhatEndsAPod() throws IOException {
    Path data = workdir.write("elsewhere/data", "text");
    image("outages", OUTAGES.formatted(data.toUri(), Digest.of("text").hex()));
    for (String name : List.of("one", "other")) {
      image(
          name,
          "- {name: shared, run: sleep 20 && touch /shared}\n- {name: own, run: touch /%s}"
              .formatted(name));
    }
    for (String name : List.of("memory", "disk", "volume")) {
      image(name, "- {name: %s, run: sleep 300 && touch /%<s}".formatted(name));
    }
    workdir.write(
        "small-memory.yaml",
        POD.formatted("resources: {requests: {cpu: 500m, memory: 32Mi}, limits: {memory: 32Mi}}"));
    String volume = "spec: {hostNetwork: true, volumes: [{name: store, %s}]}";
    workdir.write("small-disk.yaml", volume.formatted("emptyDir: {sizeLimit: 1Mi}"));
    workdir.write("no-volume.yaml", volume.formatted("configMap: {name: absent}"));

    inCluster("faults.sh");

    assertThat(outcome("outages").built()).contains("early", "late", "last");
    assertThat(outcome("outages").err())
        .containsPattern("(?m)^Trying again .*:6443")
        .containsPattern("(?m)^Trying again .*:5000")
        .containsPattern("\\[late] Trying again .*:5000")
        .doesNotContain("was lost", "starting again");
    assertThat(outcome("one").built()).contains("shared", "own");
    assertThat(outcome("other").built()).contains("shared", "own");
    assertThat(sharedPods("one")).hasSize(1).isEqualTo(sharedPods("other"));
    assertThat(outcome("memory").failedWith(1))
        .contains("ran out of memory")
        .doesNotContain("was lost");
    assertThat(outcome("disk").failedWith(1))
        .contains("evicted", "\"store\" exceeds the limit")
        .doesNotContain("was lost");
    assertThat(outcome("volume").failedWith(1))
        .containsPattern("error: .*ContainerCreating.*\"absent\" not found");
    assertThat(text("left")).isEmpty();
  }

  private List<String> sharedPods(String build) throws IOException {
    return text(build + ".err")
        .lines()
        .filter(line -> line.contains("[shared] in "))
        .map(line -> line.replaceFirst(".*] in ", ""))
        .toList();
  }
}
