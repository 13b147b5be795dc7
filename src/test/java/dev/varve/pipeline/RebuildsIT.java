package dev.varve.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.oci.Descriptor;
import dev.varve.store.Store;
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
  private Workdir sandbox;

  @BeforeEach
  void open(@TempDir Path folder) throws IOException {
    sandbox = Workdir.in(folder);
  }

  private Workdir.Outcome plan(Object... options) {
    return sandbox.varve(
        Stream.concat(Stream.of("plan", sandbox.path("image.yaml"), "--json"), Stream.of(options))
            .toArray());
  }

  private String planned(String layer) {
    return plan().layer(layer).path("status").asText()
        + ": "
        + plan().layer(layer).path("reason").asText();
  }

  @Test
  void aChangeRebuildsWhatSeesItAndNoMore() throws IOException {
    sandbox.image(
        """
        layers:
          - {name: left, needs: [], parameters: {text: {default: one}, idle: {default: 1}}, run: echo "$PARAM_TEXT" >/left}
          - {name: right, needs: [], run: test ! -e /left && touch /right}
          - {name: middle, needs: [left], run: touch /middle}
          - {name: top, needs: [middle], run: cp /left /top}
        """);
    Workdir.Outcome first = sandbox.build();
    assertThat(first.built()).containsExactly("left", "right", "middle", "top");

    String engine = sandbox.environment().put("DOCKER_HOST", "unix:///no/engine");
    Workdir.Outcome second = sandbox.build();
    assertThat(second.built()).isEmpty();
    assertThat(second.digest()).isEqualTo(first.digest());
    assertThat(plan("--set", "left.text=two").json().findValuesAsText("status"))
        .containsExactly("build", "cached", "depends on left", "depends on middle");
    assertThat(sandbox.build("--compression", "zstd", "--max-layer-size", "2kB").built()).isEmpty();
    sandbox.environment().put("DOCKER_HOST", engine);

    assertThat(sandbox.build("--set", "left.idle=2").built())
        .as("the same bytes stop a rebuild")
        .containsExactly("left");

    Workdir.Outcome changed =
        sandbox.build("--set", "left.idle=2", "--set", "left.text=two; $(false) 'x'");
    assertThat(changed.built()).containsExactly("left", "middle", "top");
    assertThat(changed.layer("left").path("reason").asText())
        .startsWith("parameter text changed from 'one' to");
    assertThat(changed.layer("top").path("reason").asText()).isEqualTo("left changed");
    assertThat(
            sandbox.inImage(
                "cat /top", "--set", "left.idle=2", "--set", "left.text=two; $(false) 'x'"))
        .isEqualTo("two; $(false) 'x'\n");
  }

  @Test
  void sourcesCountByContentKindAndExecutableBit() throws IOException {
    Path file = sandbox.write("app/main.hip", "aaa");
    Path link = Files.createSymbolicLink(sandbox.path("app/link"), Path.of("main.hip"));
    String yaml =
        Files.readString(
            sandbox.image("layers: [{name: app, sources: [{path: app}], run: cp -a . /app}]\n"));
    sandbox.build().succeeded();

    FileTime time = FileTime.fromMillis(1_000_000_000_000L);
    Files.setLastModifiedTime(file, time);
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
    assertThat(planned("app")).startsWith("cached");

    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
    assertThat(planned("app")).isEqualTo("build: source main.hip changed");
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));

    Files.setLastModifiedTime(Files.writeString(file, "bbb"), time);
    assertThat(planned("app")).isEqualTo("build: source main.hip changed");
    Files.writeString(file, "aaa");

    Files.delete(link);
    Files.createSymbolicLink(link, Path.of("other"));
    assertThat(planned("app")).isEqualTo("build: source link changed");
    Files.delete(link);
    Files.createSymbolicLink(link, Path.of("main.hip"));

    Path moved = sandbox.write("elsewhere/image.yaml", "\uFEFF" + yaml.replace("\n", "\r\n"));
    Files.move(sandbox.path("app"), sandbox.path("elsewhere/app"));
    assertThat(sandbox.varve("plan", moved, "--json").layer("app").path("status").asText())
        .isEqualTo("cached");
  }

  @Test
  void oneFileListFeedsKeyAndContainer() throws IOException {
    sandbox.write("app/build/a.jar", "a");
    sandbox.write("app/build/b.jar", "b");
    sandbox.image(
        "layers: [{name: app, sources: [{path: app, ignore: ['*', '!build/a.jar']}], run: find . -type f >/seen}]");

    assertThat(sandbox.inImage("cat /seen")).isEqualTo("./build/a.jar\n");
    sandbox.write("app/build/b.jar", "changed");
    assertThat(planned("app")).startsWith("cached");
  }

  @Test
  void aChangedSourceWithAnOldTimeIsCompiledDespiteAWarmCacheMount() throws IOException {
    sandbox.write(
        "app/Makefile", "all: /tree/a /tree/b\n/tree/%: %.txt\n\tcp $< $@ && echo $* >>/made\n");
    sandbox.write("app/b.txt", "b\n");
    sandbox.write("app/a.txt", "old\n");
    sandbox.image(
        "layers: [{name: app, sources: [{path: app}], caches: {tree: /tree}, run: make && cp /tree/a /a}]");
    assertThat(sandbox.inImage("cat /a /made; [ ! -e /tree ]")).isEqualTo("old\na\nb\n");

    Files.setLastModifiedTime(sandbox.write("app/a.txt", "new\n"), FileTime.fromMillis(0));

    assertThat(sandbox.inImage("cat /a /made")).isEqualTo("new\na\n");
  }

  @Test
  void theSameBytesWrittenLaterAreTheSameLayer() throws IOException {
    sandbox.image(
        "layers: [{name: a, run: '{ hostname || uname -n; umask; pwd; date +%Z; } >/facts; cat /facts'}]");
    String digest = sandbox.build("--jobs", "1").digest();

    Workdir.Outcome again = sandbox.build("--no-cache", "--jobs", "5");

    assertThat(again.built()).containsExactly("a");
    assertThat(again.digest()).isEqualTo(digest);
  }

  @Test
  void aDamagedBlobIsNoticedAndBuiltAgain() throws IOException {
    sandbox.image("layers: [{name: a, run: seq 1000 >/a}]");
    String digest = sandbox.build().digest();
    Descriptor blob = sandbox.built().manifest().layers().get(1);
    try (Store store = Store.open(sandbox.path("store"))) {
      Path file = store.file(blob);
      FileTime time = Files.getLastModifiedTime(file);
      assertThat(file.toFile().setWritable(true)).isTrue();
      Files.setLastModifiedTime(Files.write(file, new byte[(int) blob.size()]), time);
    }

    Workdir.Outcome again =
        sandbox.varve(
            "build", sandbox.path("image.yaml"), "--json", "--output", sandbox.path("second"));

    assertThat(again.built()).containsExactly("a");
    assertThat(again.digest()).isEqualTo(digest);
  }

  @Test
  void twoBuildsOnOneStoreRunEachStepOnce() throws IOException {
    sandbox.image("layers: [{name: a, run: sleep 2 && touch /a}, {name: b, run: touch /b}]");
    ProcessBuilder other =
        sandbox.process(List.of(), "build", "image.yaml", "--json", "--output", "other");
    Process process =
        other
            .redirectOutput(sandbox.path("other.json").toFile())
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();

    Workdir.Outcome here = sandbox.build();
    Workdir.Outcome there =
        new Workdir.Outcome(
            process.onExit().join().exitValue(), Files.readString(sandbox.path("other.json")), "");

    assertThat(there.digest()).isEqualTo(here.digest());
    assertThat(Stream.concat(here.built().stream(), there.built().stream()))
        .containsExactlyInAnyOrder("a", "b");
  }

  @Test
  void gcEmptiesTheStoreAndLeavesOtherImagesAlone() throws IOException {
    sandbox.image("layers: [{name: a, run: touch /a}]");
    sandbox.build().succeeded();
    String other = TestBase.image();

    assertThat(sandbox.varve("gc", "--max-size", "0").succeeded().out())
        .contains("keeps 0 B", "Removed 1 builder images");
    assertThat(planned("a")).startsWith("build");
    sandbox.run("docker", "image", "inspect", other).succeeded();
  }
}
