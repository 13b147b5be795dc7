package dev.varve.builder.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.FaultyServer;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Ways in which an old file could reach a new image. */
class StaleFilesIT {
  private static final String MAKEFILE =
      """
      /tree/all: $(patsubst %.c,/tree/%.o,$(wildcard *.c))
      \tcat /tree/*.o >$@
      /tree/%.o: %.c /flags
      \tcat $^ >$@
      """;

  private Workdir workdir;

  @BeforeEach
  void open(@TempDir Path folder) throws IOException {
    workdir = Workdir.in(folder);
  }

  @Test
  void anInstallerThatGoesByTimeReplacesTheFilesOfLayersAndOfTheBase() throws IOException {
    workdir.write("one/foo.h", "one\n");
    workdir.write("two/foo.h", "two\n");
    workdir.write("two/Makefile", "/etc/debian_version: foo.h\n\tcp $< $@\n");
    workdir.image(
        """
        layers:
          - {name: one, sources: [one], run: cp -u foo.h /usr/include}
          - {name: two, sources: [two], run: cp -u foo.h /usr/include && make}
        """);

    assertThat(workdir.inImage("cat /usr/include/foo.h /etc/debian_version"))
        .isEqualTo("two\ntwo\n");
  }

  @Test
  void theNameOfASourceFileCannotHideItsContent() throws IOException {
    workdir.write("app/times", "one");
    workdir.image("layers: [{name: app, sources: [app], run: cp times /}]");
    workdir.build().succeeded();
    workdir.write("app/times", "two");

    assertThat(workdir.build().built()).containsExactly("app");
  }

  private void project(String afterMake) throws IOException {
    workdir.write("app/Makefile", MAKEFILE);
    workdir.write("app/a.c", "a\n");
    workdir.image(
        """
        layers:
          - {name: flags, parameters: {level: 1}, run: 'printf "${PARAM_LEVEL#1}" >/flags'}
          - {name: app, sources: [app], caches: {tree: /tree}, run: 'make && cp -r /tree/. /made && %s'}
        """
            .formatted(afterMake));
  }

  @Test
  void aDeletedSourceOrAMovedLinkLeavesNothingInABuildTree() throws IOException {
    project("true");
    Path gone = workdir.write("app/b.c", "b\n");
    workdir.write("app/x", "x\n");
    workdir.write("app/y", "y\n");
    Path link = Files.createSymbolicLink(workdir.path("app/c.c"), Path.of("x"));
    workdir.build().succeeded();

    Files.delete(gone);
    assertThat(workdir.inImage("cat /made/all; ls -A /made")).isEqualTo("a\nx\na.o\nall\nc.o\n");

    Files.delete(link);
    Files.createSymbolicLink(link, Path.of("y"));
    assertThat(workdir.inImage("cat /made/all")).isEqualTo("a\ny\n");
  }

  @Test
  void aStepThatSweepsItsBuildTreeStillSeesEditsAndChangesBelow() throws IOException {
    project("find /tree -name \".*\" -delete");
    workdir.build().succeeded();

    workdir.write("app/a.c", "new\n");
    assertThat(workdir.inImage("cat /made/all")).isEqualTo("new\n");
    assertThat(workdir.inImage("cat /made/all", "--set", "flags.level=2")).isEqualTo("new\n2");
  }

  @Test
  void onlyTheBuildsOwnOutputIsLeftOutOfItsSources() throws IOException {
    workdir.write("app/fixture/oci-layout", "{}");
    Path file = workdir.image("layers: [{name: app, sources: [app], run: find . -type f >/seen}]");
    Object[] build = {"build", file, "--json", "--output", workdir.path("app/dist/image")};

    assertThat(workdir.varve(build).built()).containsExactly("app");

    assertThat(workdir.varve(build).built()).isEmpty();
    assertThat(workdir.varve("plan", file, "--json").layer("app").path("status").asText())
        .isEqualTo("cached");
    assertThat(workdir.inImage("cat /seen")).isEqualTo("./fixture/oci-layout\n");
  }

  @Test
  void aSourceThatIsEditedDuringTheBuildFailsIt() throws IOException {
    Path word = workdir.write("app/word", "old\n");
    try (FaultyServer editor =
        new FaultyServer(
            request ->
                FaultyServer.Response.of(
                    word.toFile().delete() && workdir.path("new").toFile().renameTo(word.toFile())
                        ? 200
                        : 500))) {
      workdir.write("new", "new\n");
      workdir.image(
          """
          layers:
            - name: first
              sources: [app]
              network: true
              run: cp word /first && exec 3<>/dev/tcp/127.0.0.1/%d && printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&3 && cat <&3
            - {name: second, sources: [{path: app, into: app}], run: cp app/word /second}
          """
              .formatted(editor.port()));

      assertThat(workdir.build().failedWith(1))
          .contains(word + " changed while the build was running");
    }
  }

  @Test
  void whatAnInterruptedStepLeftInABuildTreeIsNotTrusted() throws Exception {
    workdir.write("app/Makefile", "/tree/out: in.c\n\techo half >$@; sh pause.h; cp in.c $@\n");
    workdir.write("app/in.c", "whole\n");
    workdir.write("app/pause.h", "echo started; trap '' INT TERM; sleep 600");
    workdir.image(
        "layers: [{name: app, sources: [app], caches: {tree: /tree}, run: make && cp /tree/out /out}]");
    Process varve =
        workdir.process(List.of(), "build", "image.yaml", "--output=out", "--verbose").start();
    assertThat(varve.errorReader().lines().anyMatch(line -> line.endsWith("| started"))).isTrue();
    varve.toHandle().destroy();
    varve.waitFor();

    workdir.write("app/pause.h", "true");

    assertThat(workdir.inImage("cat /out")).isEqualTo("whole\n");
  }

  @Test
  void aBuildTreeOfAnotherParameterIsNotUsed() throws IOException {
    workdir.image(
        """
        layers:
          - {name: app, parameters: {mode: debug}, caches: {tree: /tree}, run: touch /tree/$PARAM_MODE.so && cp -r /tree /made}
        """);
    workdir.build().succeeded();

    assertThat(workdir.inImage("ls /made", "--set", "app.mode=release")).isEqualTo("release.so\n");
  }

  @Test
  void anObjectThatWasBuiltOnTheHostIsMadeAgain() throws IOException {
    workdir.write(
        "app/Makefile",
        "kernel.o: kernel.hip\n\tcp $< $@\ntable.h: kernel.hip\n\tcp $< $@\ndeps/lib.o: deps/lib.c\n\tcp $< $@\n");
    workdir.write("app/.gitignore", "*.h\ndeps/\n");
    workdir.write("app/deps/lib.c", "new\n");
    workdir.write("app/deps/lib.o", "old\n");
    workdir.write("app/kernel.o", "old\n");
    workdir.write("app/table.h", "old\n");
    workdir.write("app/kernel.hip", "new\n");
    workdir.image(
        "layers: [{name: app, sources: [app], run: make *.o *.h deps/*.o && cat *.o *.h deps/*.o >/out}]");

    assertThat(workdir.inImage("cat /out")).isEqualTo("new\nnew\nnew\n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"rm", "chown 7"})
  void anUnpackedLayerThatWasTamperedWithIsUnpackedAgain(String damage) throws IOException {
    workdir.environment().put("VARVE_RUNNER", "native");
    workdir.image(
        """
        layers:
          - {name: low, run: mkdir /low && touch /low/precious}
          - {name: high, parameters: {round: 1}, run: find /low -type f -printf '%f %U' >/seen}
        """);
    workdir.build().succeeded();
    assertThat(
            workdir
                .run(
                    "bash",
                    "-ec",
                    "find store/native -name precious -print -exec " + damage + " {} +")
                .succeeded()
                .out())
        .isNotEmpty();

    assertThat(workdir.inImage("cat /seen", "--set", "high.round=2")).isEqualTo("precious 0");
  }

  @Test
  void aToolsCacheKeepsOnlyItsDownloadsAndATreeOnlyOutlivesEditsToCode() throws IOException {
    workdir.write("app/requirements.txt", "old");
    workdir.image(
        """
        layers:
          - name: app
            sources: [app]
            caches: {tools: /root/.cache/, deps: /deps}
            run: |
              mkdir -p /root/.cache/{pip/{http,wheels},triton}
              for folder in /deps /root/.cache/{pip/*,triton}; do touch "$folder/$(<requirements.txt)"; done
              find /deps /root/.cache -name old >/left
        """);
    workdir.build().succeeded();
    workdir.write("app/requirements.txt", "new");

    assertThat(workdir.inImage("cat /left; ls -A /root"))
        .contains("/root/.cache/pip/http/old\n")
        .containsOnlyOnce("old")
        .doesNotContain("\n.cache");
  }
}
