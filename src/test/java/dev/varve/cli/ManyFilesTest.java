package dev.varve.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.Json;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.inspect.ImageDiff;
import dev.varve.testing.TestImage;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Images with as many files as the heap can index, and more. Files and heap are scaled down. */
class ManyFilesTest {
  private Workdir workdir;

  @BeforeEach
  void open(@TempDir Path folder) throws IOException {
    workdir = Workdir.withoutEngine(folder);
  }

  @ParameterizedTest
  @ValueSource(strings = {"inspect a", "diff a a2"})
  void tooManyAreRefusedWithTheLimit(String line) throws IOException {
    write("a", 60_000, 0644);
    write("a2", 1, 0644);
    assertThat(run("-Xmx24m", (Object[]) line.split(" ", -1)).failedWith(1))
        .containsPattern("60,000 files are over the limit of [34].,... .*JAVA_OPTS=-Xmx1g");
  }

  @Test
  @Tag("long")
  void aDiffAtTheLimitReportsEveryFile() throws IOException {
    write("a", 40_000, 0644);
    write("b", 40_000, 0600);
    Workdir.Outcome diff = run("-Xmx50m", "diff", "a", "b", "--json");
    assertThat(diff.failedWith(1)).isEmpty();
    assertThat(
            Json.read(diff.out().getBytes(UTF_8), JsonNode.class, "the diff").path("files").size())
        .isEqualTo(40_000);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 3})
  void streamedJsonIsSpelledAsAllOther(int files) throws IOException {
    ImageDiff diff =
        ImageDiff.of(write("a", files, 0644), write("b", files, 0600), workdir.path(""));
    assertThat(workdir.varve("diff", workdir.path("a"), workdir.path("b"), "--json").out())
        .isEqualTo(Json.pretty(diff) + "\n");
  }

  private Image write(String layout, int files, int mode) throws IOException {
    String folder = "opt/rocm-7.2.0/lib/python3.12/site-packages/project/kernels/tensile_library_";
    TestImage image =
        new TestImage()
            .layer(
                IntStream.range(0, files)
                    .mapToObj(i -> TestImage.bodiless(Entry.file(Name.of(folder + i), mode, 0)))
                    .toArray(TestImage.Member[]::new));
    image.write(workdir.path(layout));
    return image.build();
  }

  private Workdir.Outcome run(String heap, Object... arguments) throws IOException {
    return workdir.run(
        workdir.process(List.of(heap, "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"), arguments));
  }
}
