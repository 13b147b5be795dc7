package dev.varve.builder.instruction;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What make and git conclude from the times of files. Each value is BuildKit's. */
class FileTimesIT {
  private static final String INSTALL = " make -C /src install\n";

  // Static, so that the base is unpacked once.
  @TempDir private static Path store;

  private final Workdir workdir;
  private final Project project;

  FileTimesIT(@TempDir Path folder) throws IOException {
    workdir = Workdir.in(folder);
    workdir.environment().put("VARVE_RUNNER", "native");
    workdir.environment().put("VARVE_STORE", store.toString());
    project = new Project(workdir);
    workdir.write(
        "app/Makefile",
        "GPU = none\nP = /product\n$(P): in\n\techo $$(head -1 in) $(GPU) >$@\ninstall: $(P)\n\tcp $(P) /out\n");
    workdir.write("app/in", "one\n");
  }

  private String built(String lines) throws IOException {
    return project
        .write(
            "FROM scratch AS source\nWORKDIR /src\nCOPY . .\nFROM debian AS build\n"
                + lines
                + "FROM scratch\nCOPY --from=build /out /")
        .built("/out", "--build-context=debian=" + Workdir.base().replace("oci:", "oci-layout://"))
        .strip();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "COPY . /src\nRUN",
        "RUN --mount=target=/src",
        "RUN --mount=from=source,source=/src,target=/src"
      })
  void aSourceThatComesAgainIsNoNewerThanWhatWasMadeOfIt(String start) throws IOException {
    assertThat(built(start + " make -C /src GPU=gfx1100\n" + start + INSTALL))
        .isEqualTo("one gfx1100");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "COPY . /src\nRUN|RUN",
        "COPY . /src\nRUN|COPY . /src\nRUN",
        "RUN --mount=target=/src|RUN --mount=target=/src"
      })
  void aCacheMountKeepsTheOrderOfTheLayers(String starts) throws IOException {
    String lines =
        starts.replace("|", " make -C /src GPU=gfx1100\n")
            + " --mount=type=cache,target=/other"
            + INSTALL;
    assertThat(built(lines)).isEqualTo("one gfx1100");
    workdir.write("app/in", "one\n# a comment\n");
    assertThat(built(lines)).isEqualTo("one gfx1100");
  }

  @Test
  void anEditRedatesNeitherWhatALineOnlyChownedNorAnotherStagesFiles() throws IOException {
    String lines =
        """
        COPY . /src
        RUN chown -R 1:1 /src
        COPY --from=source /src/Makefile /copied
        RUN --mount=type=cache,target=/c touch -a /c/first && find /src /copied -type f -newer /c/first >/out
        """;
    assertThat(built(lines)).isEmpty();
    workdir.write("app/in", "two\n");
    assertThat(built(lines)).isEqualTo("/src/in");
  }

  @Test
  void whatALineGeneratedIsNoNewerThanWhatItThenBuiltInACache() throws IOException {
    String lines =
        """
        COPY . /src
        RUN --mount=type=cache,target=/b sed -i s/$/!/ /src/in && make -C /src P=/b/product GPU=gfx1100
        RUN --mount=type=cache,target=/b make -C /src P=/b/product install
        """;
    assertThat(built(lines)).isEqualTo("one! gfx1100");
    workdir.write("app/in", "two\n");
    assertThat(built(lines)).isEqualTo("two! gfx1100");
  }

  @Test
  void aTouchedSourceIsNewerThanWhatALineWithTheSameCacheMade() throws IOException {
    assertThat(
            built(
                """
                COPY Makefile /src/
                RUN --mount=type=cache,target=/other echo dummy >/src/in && make -C /src
                COPY in /src/
                RUN touch /src/in
                RUN --mount=type=cache,target=/other make -C /src install
                """))
        .isEqualTo("one none");
  }

  @Test
  void aFileThatWasCopiedEarlyIsNoOlderThanTheRestOfTheContext() throws IOException {
    workdir.write("app/lock", "as committed\n");
    assertThat(
            built("COPY lock /src/\nRUN touch /a\nCOPY . /src\nRUN make -C /src install P=lock\n"))
        .isEqualTo("as committed");
  }

  @Test
  void aStaleObjectFromTheHostIsBuiltAgainEvenIfItComesLast() throws IOException {
    workdir.write("app/k.o", "stale\n");
    assertThat(
            built(
                "COPY Makefile in /src/\nRUN make -C /src P=k.o\nCOPY . /src\nRUN make -C /src install P=k.o\n"))
        .isEqualTo("one none");
  }

  @Test
  void anEarlierLinesCheckoutIsCleanUnlessItWasEdited() throws IOException {
    project.write("").shell("cp /usr/bin/git .");
    assertThat(
            built(
                """
                COPY git /bin/
                RUN git init /w && cd /w && echo a | tee kept >edited && git add . && \\
                    git -c user.name=a -c user.email=a@example.org commit -m a && echo b >edited
                RUN git -C /w diff-index --name-only HEAD >/out
                """))
        .isEqualTo("edited");
  }
}
