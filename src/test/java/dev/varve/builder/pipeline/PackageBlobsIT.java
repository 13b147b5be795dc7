package dev.varve.builder.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Maps;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Blobs by package, in whole builds. The packages are made up, since only their lists are read. */
class PackageBlobsIT {
  /**
   * The check spoils a file, so that the native runner must read the layer back for the next step.
   */
  private static final String LAYERS =
      """
      layers:
        - name: python
          run: |
            add() {
              mkdir -p /opt/site/$1 /opt/site/$1-1.0.dist-info && cd /opt/site
              seq $2 >$1/data && ln $1/data $1/twin && printf '%%s,,\\n' $1/* >$1-1.0.dist-info/RECORD
            }
            add torch 2400000 && add six 10 && rm /etc/issue && %s
          check: echo spoilt >/opt/site/six/data
        - name: witness
          run: cd /opt/site && stat -c '%%n %%h %%s' {six,torch}/* >/seen
      """;

  @TempDir Path folder;

  private static Map<String, Digest> blobs(Workdir workdir) throws IOException {
    Map<String, Digest> blobs = new LinkedHashMap<>();
    for (Descriptor blob : workdir.built().manifest().layers()) {
      if ("python".equals(blob.annotations().get("dev.varve.layer"))) {
        blobs.put(blob.annotations().getOrDefault("dev.varve.packages", "the rest"), blob.digest());
      }
    }
    return blobs;
  }

  @Test
  void anotherPackageLeavesTheLargeOnesBlobAndEveryWayGivesOneDigest() throws IOException {
    Workdir daemonless = Workdir.withoutEngine(folder.resolve("native"));
    daemonless.image(LAYERS.formatted("true"));
    daemonless.build("--runner=native").succeeded();
    Map<String, Digest> before = blobs(daemonless);
    daemonless.image(LAYERS.formatted("add idna 20"));
    String digest = daemonless.build("--runner=native").digest();
    Map<String, Digest> after = blobs(daemonless);

    assertThat(after.keySet()).containsExactly("torch", "small packages *", "the rest");
    assertThat(Maps.difference(before, after).entriesInCommon()).containsOnlyKeys("torch");

    Workdir engine = Workdir.in(folder.resolve("engine"));
    engine.image(LAYERS.formatted("add idna 20"));
    engine.build("--runner=engine", "--compression=zstd").succeeded();
    Workdir.Outcome repacked = engine.build("--runner=engine");

    assertThat(repacked.built()).isEmpty();
    assertThat(repacked.digest()).isEqualTo(digest);
    assertThat(engine.inImage("test ! -e /etc/issue && cat /seen").lines())
        .containsExactly(
            "six/data 2 21", "six/twin 2 21", "torch/data 2 18088896", "torch/twin 2 18088896");
  }
}
