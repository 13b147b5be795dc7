package dev.varve.recipe.stage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.InputException;
import dev.varve.format.oci.ImageConfig;
import dev.varve.format.oci.Platform;
import dev.varve.gpu.rocm.Targets;
import dev.varve.recipe.plan.Graph;
import dev.varve.recipe.plan.Node;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StageCompilerTest {
  private static final String SAMPLE =
      """
      # syntax=docker/dockerfile:1
      ARG BASE=ubuntu:24.04 GPU_ARCHS="gfx90a gfx942"
      FROM cuda AS other
      RUN --security=insecure never
      FROM --platform=$BUILDPLATFORM ${BASE} AS build
      ARG GPU_ARCHS
      WORKDIR /src
      COPY --chown=1:2 --chmod=u+x --parents a/./b* ${HOME:-.}/
      ADD --keep-git-dir git@example.org:a/b.git#main:docs https://example.org/c.tar /d/
      RUN --mount=type=cache,target=c,sharing=locked --mount=from=tools,src=/t,dst=/t <<END
      make ARCH="${GPU_ARCHS// /;}"
      END
      ONBUILD RUN ["true"]
      FROM scratch
      COPY --link --from=build /out /
      HEALTHCHECK --interval=1m3s CMD ["a"]
      EXPOSE 1-3/udp
      ENV A=${B:+1} C="d e"
      """;

  @TempDir Path folder;
  private final List<String> asked = new ArrayList<>();

  private CompiledStages compile(String text, String target, String targets) throws IOException {
    DockerfileOptions options =
        new DockerfileOptions(
            Optional.empty(),
            target,
            Map.of(),
            Map.of(),
            Map.of(),
            Map.of(),
            Set.of(),
            Targets.parse(targets),
            true,
            false,
            false);
    Path file = Files.write(folder.resolve("Dockerfile"), text.getBytes(UTF_8));
    return StageCompiler.compile(
        Dockerfile.read(file, options),
        image -> {
          asked.add(image.describe());
          return ImageConfig.empty(Platform.LINUX_AMD64);
        });
  }

  @Test
  void takesOnlyTheStagesThatAreNeeded() throws IOException {
    Graph graph = compile(SAMPLE, "", "").graph();
    assertThat(asked).containsExactly("ubuntu:24.04", "tools");
    assertThat(graph.nodes())
        .map(Node::name)
        .containsExactly("build/1", "build/2", "build/3", "build/4", "stage-2/1");
    assertThat(graph.shipped()).map(Node::needs).containsExactly(List.of("build/4"));
  }

  @Test
  void aLinkedCopyWaitsForNothingBelowAndTheNextLineForBoth() throws IOException {
    Graph graph = compile("FROM a AS s\nRUN a\nCOPY --link b /\nRUN c", "", "").graph();
    assertThat(graph.nodes())
        .map(Node::needs)
        .containsExactly(List.of(), List.of(), List.of("s/1", "s/2"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      GPU_ARCHS="gfx90a gfx942" | GPU_ARCHS | gfx1030 gfx1100
      AMDGPU_TARGETS=gfx803,gfx900 | AMDGPU_TARGETS | gfx1030,gfx1100
      PYTORCH_ROCM_ARCH | PYTORCH_ROCM_ARCH | gfx1030;gfx1100
      MINE=gfx90a | MINE | gfx1030;gfx1100
      ROCM_ARCH PART=gfx942 | PART | gfx942
      GPU_ARCH=sm_80 | GPU_ARCH | sm_80
      ROCM_DOCKER_ARCH=all | ROCM_DOCKER_ARCH | gfx1030;gfx1100
      """)
  void targetsSetTheGpuArgumentInTheFormOfItsDefault(String declared, String name, String value)
      throws IOException {
    Node run =
        compile("FROM a\nARG " + declared + "\nRUN make", "", "gfx1100,gfx1030")
            .graph()
            .nodes()
            .get(0);
    assertThat(((StageStep.RunLine) StageStep.of(run)).env()).containsEntry(name, value);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      RUN --security=insecure a | cannot do --security=insecure
      RUN --device=amd.com/gpu a | cannot do --device
      RUN --mount=type=cahce,target=/a b | did you mean 'cache'
      RUN --mount=type=cache b | needs a target
      RUN <<END | the heredoc never ends
      COPY --form=a b c | did you mean 'from'
      COPY --from=$A b c | expands no variable
      COPY --from=0 b c | must come before
      COPY --chmod=999 b c | --chmod takes a mode
      COPY https://example.org/a b | ADD does
      ADD --checksum=sha256:0 a b | one source, which is an address
      && make | lack a \\ at its end
      ENV A=b c | put a value with spaces in quotes
      ENV A=${B:?needed} | B: needed
      ENV A=${B | cannot expand
      EXPOSE 70000 | is no port
      FROM --platform=linux/arm64 b | linux/amd64 alone
      FROM $NONE | declare it with ARG
      """)
  void aMistakeIsNamedWithItsLine(String line, String message) {
    assertThatThrownBy(() -> compile("FROM a\n" + line, "", ""))
        .isInstanceOf(InputException.class)
        .hasMessageStartingWith(folder + "/Dockerfile:2: ")
        .hasMessageContaining(message);
  }

  @Test
  void refusesWhatConcernsTheWholeFile() {
    assertThatThrownBy(() -> compile(SAMPLE, "gfx1100", ""))
        .hasMessageContaining("--targets gfx1100");
    assertThatThrownBy(() -> compile(SAMPLE, "biuld", ""))
        .hasMessageContaining("did you mean 'build'");
    assertThatThrownBy(() -> compile("# syntax=other/frontend\nFROM a", "", ""))
        .hasMessageContaining("cannot run the front end other/frontend");
    assertThatThrownBy(() -> compile("F\0R\0O\0M\0", "", "")).hasMessageContaining("not UTF-8");
    assertThatThrownBy(() -> compile("FROM a\nENV A=a\n" + "ENV A=$A$A\n".repeat(40), "", ""))
        .hasMessageContaining("it grows to more than");
  }

  @Test
  void aMangledFileCompilesOrIsRefusedAsBadInput() throws IOException {
    Random random = new Random(Long.getLong("fuzz.seed", 1));
    List<String> pieces =
        List.of(
            "\n",
            "\\",
            "\\\n",
            "\"",
            "'",
            "$",
            "${",
            "}",
            "<<",
            "-",
            "--",
            "=",
            ",",
            "[",
            "]",
            "/",
            "..",
            "*",
            "#",
            "%",
            ":",
            " ",
            "\r",
            "\\u0000",
            "é",
            "FROM ",
            "ONBUILD ",
            "0");
    int compiled = 0;
    int runs = Integer.getInteger("fuzz.runs", 3000);
    for (int run = 0; run < runs; run++) {
      StringBuilder text = new StringBuilder(SAMPLE);
      for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
        int at = random.nextInt(text.length());
        text.replace(at, at + random.nextInt(4), pieces.get(random.nextInt(pieces.size())));
      }
      try {
        compile(text.toString(), "", "gfx1100");
        compiled++;
      } catch (InputException refused) {
        assertThat(refused).hasMessageContaining("Dockerfile");
      } catch (RuntimeException e) {
        throw new AssertionError(text.toString(), e);
      }
    }
    assertThat(compiled).isBetween(runs / 10, runs - runs / 10);
  }
}
