package dev.varve.cli;

import static dev.varve.testing.TestImage.file;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.varve.format.oci.Json;
import dev.varve.testing.TestImage;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One {@code --output} folder, and several builds. */
class SharedOutputTest {
  private Workdir workdir;

  @BeforeEach
  void open(@TempDir Path folder) throws IOException {
    workdir = Workdir.withoutEngine(folder);
  }

  @Test
  void twoProcessesKeepEachOthersTags() throws Exception {
    new TestImage()
        .layer(file("etc/os-release", "ID=debian\nVERSION_ID=12\n"))
        .write(workdir.path("base"));
    List<String> tags = IntStream.range(0, 80).mapToObj(i -> "v" + i).toList();
    List<Process> builds = new ArrayList<>();
    for (List<String> half : List.of(tags.subList(0, 40), tags.subList(40, 80))) {
      Path image =
          workdir.write(
              half.get(0) + ".yaml", "{base: 'oci:base', layers: [], matrix: {tag: " + half + "}}");
      builds.add(
          workdir
              .process(List.of("-XX:TieredStopAtLevel=1"), "build", image, "--output", "out")
              .redirectErrorStream(true)
              .start());
    }
    for (Process build : builds) {
      String said = new String(build.getInputStream().readAllBytes(), UTF_8);
      assertThat(build.waitFor()).as(said).isZero();
    }
    JsonNode index =
        Json.read(Files.readAllBytes(workdir.path("out/index.json")), JsonNode.class, "the index");
    assertThat(index.findValuesAsText("org.opencontainers.image.ref.name"))
        .containsExactlyInAnyOrderElementsOf(tags);
  }
}
