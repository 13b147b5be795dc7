package dev.varve.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Builds the files that the tutorial shows, and holds it to what it says of them. */
@Tag("long")
class TutorialIT {
  @Test
  void itsImagePassesForItsTargetsAndFailsForAnother(@TempDir Path folder) throws IOException {
    Workdir workdir = Workdir.in(folder);
    workdir.write("app/hello.hip", block("cpp"));
    workdir.write("image.yaml", block("yaml"));

    Workdir.Outcome build =
        workdir.varve(
            "build", workdir.path("image.yaml"), "--output", "oci:" + workdir.path("out"));
    assertThat(build.succeeded().err())
        .contains("[test gfx90a] hello passed: dispatched _Z5greetv", "Tests: 2 passed.");

    Workdir.Outcome other =
        workdir.varve("test", "oci:" + workdir.path("out"), "--targets", "gfx1030");
    other.failedWith(1);
    assertThat(other.out())
        .contains("HIP loads no code for _Z5greetv", "it was built for gfx90a, gfx1100");
  }

  private static String block(String language) throws IOException {
    String page = Files.readString(Path.of("docs/tutorial.md"));
    return Pattern.compile("(?s)```" + language + "\n(.*?)```")
        .matcher(page)
        .results()
        .findFirst()
        .orElseThrow()
        .group(1);
  }
}
