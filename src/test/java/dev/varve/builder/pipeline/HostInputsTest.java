package dev.varve.builder.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.oci.Digest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HostInputsTest {
  @Test
  void aDownloadFromAFileIsSentToWorkers(@TempDir Path folder) throws IOException {
    Path file = Files.writeString(folder.resolve("two words"), "text");
    Files.writeString(folder.resolve("unused"), "text");
    try (MemoryBuilds builds = new MemoryBuilds(folder)) {
      List<String> sent =
          builds.hostFiles(
              "layers: [{name: app, sources: [{url: '%s', sha256: '%s'}], run: ls}]"
                  .formatted(file.toUri(), Digest.of("text").hex()));

      assertThat(sent)
          .anyMatch(name -> name.endsWith("/two words"))
          .noneMatch(name -> name.endsWith("/unused"));
    }
  }
}
