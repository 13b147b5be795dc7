package dev.varve.builder.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.oci.Descriptor;
import dev.varve.storage.store.Store;
import dev.varve.testing.TestBase;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What is built again, what is not, and the reason given. */
class RebuildsIT {
  private Workdir workdir;

  @BeforeEach
  void open(@TempDir Path folder) throws IOException {
    workdir = Workdir.in(folder);
  }

  private Workdir.Outcome plan(Object... options) {
    return workdir.varve(
        Stream.concat(Stream.of("plan", workdir.path("image.yaml"), "--json"), Stream.of(options))
            .toArray());
  }

  private String planned(String layer) {
    return plan().layer(layer).path("status").asText()
        + ": "
        + plan().layer(layer).path("reason").asText();
  }

  @Test
  void aChangeRebuildsWhatSeesItAndNoMore() throws IOException {
    workdir.image(
        """
        layers:
          - {name: left, needs: [], parameters: {text: {default: one}, idle: {default: 1}}, run: echo "$PARAM_TEXT" >/left}
          - {name: right, needs: [], run: test ! -e /left && touch /right}
          - {name: middle, needs: [left], run: touch /middle}
          - {name: top, needs: [middle], run: cp /left /top}
        """);
    Workdir.Outcome first = workdir.build();
    assertThat(first.built()).containsExactly("left", "right", "middle", "top");

    String engine = workdir.environment().put("DOCKER_HOST", "unix:///no/engine");
    Workdir.Outcome second = workdir.build();
    assertThat(second.built()).isEmpty();
    assertThat(second.digest()).isEqualTo(first.digest());
    assertThat(plan("--set", "left.text=two").json().findValuesAsText("status"))
        .containsExactly("build", "cached", "depends on left", "depends on middle");
    assertThat(workdir.build("--compression", "zstd", "--max-layer-size", "2kB").built()).isEmpty();
    workdir.environment().put("DOCKER_HOST", engine);

    assertThat(workdir.build("--set", "left.idle=2").built())
        .as("the same bytes stop a rebuild")
        .containsExactly("left");

    Workdir.Outcome changed =
        workdir.build("--set", "left.idle=2", "--set", "left.text=two; $(false) 'x'");
    assertThat(changed.built()).containsExactly("left", "middle", "top");
    assertThat(changed.layer("left").path("reason").asText())
        .startsWith("parameter text changed from 'one' to");
    assertThat(changed.layer("top").path("reason").asText()).isEqualTo("left changed");
    assertThat(
            workdir.inImage(
                "cat /top", "--set", "left.idle=2", "--set", "left.text=two; $(false) 'x'"))
        .isEqualTo("two; $(false) 'x'\n");
  }

  @Test
  void sourcesCountByContentKindAndExecutableBit() throws IOException {
    Path file = workdir.write("app/main.hip", "aaa");
    Path link = Files.createSymbolicLink(workdir.path("app/link"), Path.of("main.hip"));
    String yaml =
        Files.readString(
            workdir.image("layers: [{name: app, sources: [{path: app}], run: cp -a . /app}]\n"));
    workdir.build().succeeded();

    FileTime time = FileTime.fromMillis(1_000_000_000_000L);
    Files.setLastModifiedTime(file, time);
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("r--r--r--"));
    assertThat(planned("app")).startsWith("cached");

    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwxr--r--"));
    assertThat(planned("app")).isEqualTo("build: source main.hip changed");
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-rw-r--"));

    Files.setLastModifiedTime(Files.writeString(file, "bbb"), time);
    assertThat(planned("app")).isEqualTo("build: source main.hip changed");
    Files.writeString(file, "aaa");

    Files.delete(link);
    Files.createSymbolicLink(link, Path.of("other"));
    assertThat(planned("app")).isEqualTo("build: source link changed");
    Files.delete(link);
    Files.createSymbolicLink(link, Path.of("main.hip"));

    Path moved = workdir.write("elsewhere/image.yaml", "\uFEFF" + yaml.replace("\n", "\r\n"));
    Files.move(workdir.path("app"), workdir.path("elsewhere/app"));
    assertThat(workdir.varve("plan", moved, "--json").layer("app").path("status").asText())
        .isEqualTo("cached");
  }

  @Test
  void oneFileListFeedsKeyAndContainer() throws IOException {
    workdir.write("app/build/a.jar", "a");
    workdir.write("app/build/b.jar", "b");
    workdir.image(
        "layers: [{name: app, sources: [{path: app, ignore: ['*', '!build/a.jar']}], run: find . -type f >/seen}]");

    assertThat(workdir.inImage("cat /seen")).isEqualTo("./build/a.jar\n");
    workdir.write("app/build/b.jar", "changed");
    assertThat(planned("app")).startsWith("cached");
  }

  @Test
  void aChangedSourceWithAnOldTimeIsCompiledDespiteAWarmCacheMount() throws IOException {
    workdir.write(
        "app/Makefile", "all: /tree/a /tree/b\n/tree/%: %.c\n\tcp $< $@ && echo $* >>/made\n");
    workdir.write("app/b.c", "b\n");
    workdir.write("app/a.c", "old\n");
    workdir.image(
        "layers: [{name: app, sources: [{path: app}], caches: {tree: /tree}, run: make -j1 && cp /tree/a /a}]");
    assertThat(workdir.inImage("cat /a /made; [ ! -e /tree ]")).isEqualTo("old\na\nb\n");

    Files.setLastModifiedTime(workdir.write("app/a.c", "new\n"), FileTime.fromMillis(0));

    assertThat(workdir.inImage("cat /a /made")).isEqualTo("new\na\n");
  }

  @Test
  void theSameBytesWrittenLaterAreTheSameLayer() throws IOException {
    workdir.image(
        "layers: [{name: a, run: '{ hostname || uname -n; umask; pwd; date +%Z; } >/facts; cat /facts'}]");
    String digest = workdir.build("--jobs", "1").digest();

    Workdir.Outcome again = workdir.build("--no-cache", "--jobs", "5");

    assertThat(again.built()).containsExactly("a");
    assertThat(again.digest()).isEqualTo(digest);
  }

  @Test
  void aDamagedBlobIsNoticedAndBuiltAgain() throws IOException {
    workdir.image("layers: [{name: a, run: seq 1000 >/a}]");
    String digest = workdir.build().digest();
    Descriptor blob = workdir.built().manifest().layers().get(1);
    try (Store store = Store.open(workdir.path("store"))) {
      Path file = store.file(blob);
      FileTime time = Files.getLastModifiedTime(file);
      assertThat(file.toFile().setWritable(true)).isTrue();
      Files.setLastModifiedTime(Files.write(file, new byte[(int) blob.size()]), time);
    }

    Workdir.Outcome again =
        workdir.varve(
            "build", workdir.path("image.yaml"), "--json", "--output", workdir.path("second"));

    assertThat(again.built()).containsExactly("a");
    assertThat(again.digest()).isEqualTo(digest);
  }

  @Test
  void twoBuildsOnOneStoreRunEachStepOnce() throws IOException {
    workdir.image("layers: [{name: a, run: sleep 2 && touch /a}, {name: b, run: touch /b}]");
    ProcessBuilder other =
        workdir.process(List.of(), "build", "image.yaml", "--json", "--output", "other");
    Process process =
        other
            .redirectOutput(workdir.path("other.json").toFile())
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();

    Workdir.Outcome here = workdir.build();
    Workdir.Outcome there =
        new Workdir.Outcome(
            process.onExit().join().exitValue(), Files.readString(workdir.path("other.json")), "");

    assertThat(there.digest()).isEqualTo(here.digest());
    assertThat(Stream.concat(here.built().stream(), there.built().stream()))
        .containsExactlyInAnyOrder("a", "b");
  }

  @Test
  void gcEmptiesTheStoreAndLeavesOtherImagesAlone() throws IOException {
    workdir.image("layers: [{name: a, run: touch /a}]");
    workdir.build().succeeded();
    String other = TestBase.image();

    assertThat(workdir.varve("gc", "--max-size", "0").succeeded().out())
        .contains("keeps 0 B", "Removed 1 builder images");
    assertThat(planned("a")).startsWith("build");
    workdir.run("docker", "image", "inspect", other).succeeded();
  }
}
