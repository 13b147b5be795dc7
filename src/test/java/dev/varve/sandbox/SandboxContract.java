package dev.varve.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.MediaTypes;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.format.tar.TarReader;
import dev.varve.format.tar.TarWriter;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * What any {@link Runner} and its sandboxes must do. Its scripts keep to what {@link MemoryShell}
 * knows.
 */
public abstract class SandboxContract {
  @TempDir protected Path scratch;
  protected Runner runner;
  protected String rootfs;
  protected Sandbox sandbox;

  protected abstract Runner newRunner() throws IOException;

  /** The layers of a base that has a shell. */
  protected abstract List<RootfsLayer> base() throws IOException;

  @BeforeEach
  void start() throws IOException {
    runner = newRunner();
    rootfs = runner.load(base());
    sandbox = runner.start(SandboxSpec.of(rootfs));
  }

  @AfterEach
  void stop() throws IOException {
    sandbox.close();
  }

  protected static String sh(Sandbox in, String script) throws IOException {
    return new String(in.output(Command.of("sh", "-c", script)), UTF_8).strip();
  }

  protected static RootfsLayer layer(Entries entries) throws IOException {
    ByteArrayOutputStream tar = new ByteArrayOutputStream();
    try (TarWriter writer = new TarWriter(tar)) {
      entries.into(writer);
    }
    Descriptor blob = Descriptor.of(MediaTypes.LAYER, tar.toByteArray());
    return new RootfsLayer(blob, blob.digest(), any -> new ByteArrayInputStream(tar.toByteArray()));
  }

  @Test
  void upperLayersReplaceAndRemoveWhatLiesBelow() throws IOException {
    List<RootfsLayer> layers = new ArrayList<>(base());
    layers.add(
        layer(
            sink -> {
              sink.addFile("gone", "1".getBytes(UTF_8));
              sink.addFile("kept", "2".getBytes(UTF_8));
              sink.addFile("replaced", "3".getBytes(UTF_8));
            }));
    layers.add(
        layer(
            sink -> {
              sink.add(Entry.whiteout(Name.of("gone")), InputStream.nullInputStream());
              sink.addFile("replaced", "4".getBytes(UTF_8));
            }));

    try (Sandbox stacked = runner.start(SandboxSpec.of(runner.load(layers)))) {
      assertThat(sh(stacked, "test ! -e /gone && cat /kept /replaced")).isEqualTo("24");
    }
  }

  @Test
  void aCommandHasItsEnvironmentFolderStreamsAndExitCode() throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    sh(sandbox, "mkdir /work && echo here >/work/file");
    Command command =
        Command.of("sh", "-c", "echo $TEXT && cat file && echo no >&2 && exit 3")
            .withEnv(Map.of("TEXT", "hello"))
            .in("/work");

    assertThat(sandbox.exec(command, out, err)).isEqualTo(3);
    assertThat(out.toString(UTF_8)).isEqualTo("hello\nhere\n");
    assertThat(err.toString(UTF_8)).isEqualTo("no\n");
    assertThatThrownBy(() -> sandbox.output(command)).hasMessageEndingWith("exit code 3: no");
  }

  @Test
  void filesGoInAndOutWithTheirOwners() throws IOException {
    sh(sandbox, "mkdir /work");
    sandbox.copyIn(
        "/work",
        sink ->
            sink.add(
                Entry.file(Name.of("data"), 0640, 2).withOwner(12, 34),
                new ByteArrayInputStream("hi".getBytes(UTF_8))));

    List<String> files = new ArrayList<>();
    try (InputStream tar = sandbox.copyOut("/work")) {
      TarReader.readPlain(
          tar,
          (entry, body) ->
              files.add(
                  "%s %o %d:%d %s"
                      .formatted(
                          entry.name().text(),
                          entry.mode(),
                          entry.uid(),
                          entry.gid(),
                          new String(body.readAllBytes(), UTF_8))));
    }
    assertThat(files).contains("data 640 12:34 hi");
  }

  @Test
  void aCopyPassesOnTheFailureOfItsSource() {
    IOException failure = new IOException("source");
    assertThatThrownBy(
            () ->
                sandbox.copyIn(
                    "/",
                    sink -> {
                      throw failure;
                    }))
        .isSameAs(failure);
  }

  @Test
  void theDiffHasWhatChangedSinceTheWatchBeganAsSortedEntries() throws IOException {
    sh(sandbox, "mkdir /old /ignored && echo 1 >/old/a && echo 1 >/edited && echo 1 >/same");
    Sandbox.Watch watch = sandbox.watch(List.of("/ignored", "/varve"));
    sh(
        sandbox,
        "rm -r /old && mkdir /z && echo 2 >/z/b && ln -s b /z/a && echo 2 >/edited && echo 2 >/ignored/c");

    try (Diff diff = watch.diff()) {
      assertThat(diff.changes())
          .containsOnly(
              Map.entry(Name.of("old"), Change.REMOVED),
              Map.entry(Name.of("edited"), new Change(Change.Kind.WRITTEN, false, "", true, 2)),
              Map.entry(Name.of("z"), new Change(Change.Kind.WRITTEN, true, "", false, 0)),
              Map.entry(Name.of("z/a"), new Change(Change.Kind.WRITTEN, false, "", false, 0)),
              Map.entry(Name.of("z/b"), new Change(Change.Kind.WRITTEN, false, "", false, 2)));
      List<String> entries = new ArrayList<>();
      diff.copyOut(
          new TreeSet<>(Stream.of("z/b", "z/a", "z").map(Name::of).toList()),
          (entry, body) ->
              entries.add(
                  entry.name()
                      + " "
                      + entry.type()
                      + " "
                      + new String(body.readAllBytes(), UTF_8)));
      assertThat(entries).containsExactly("/z DIRECTORY ", "/z/a SYMLINK ", "/z/b FILE 2\n");
    }
  }

  @Test
  void sandboxesShareNothingButTheirCacheMounts() throws IOException {
    SandboxSpec spec =
        new SandboxSpec(rootfs, false, Map.of("c/c", "/cache"), List.of(), List.of());
    try (Sandbox first = runner.start(spec)) {
      sh(first, "echo kept >/cache/file && echo lost >/file");
    }
    try (Sandbox second = runner.start(spec)) {
      assertThat(sh(second, "test ! -e /file && cat /cache/file")).isEqualTo("kept");
    }
  }

  @Test
  void aSnapshotIsFoundByNameAndVersionUntilItIsDropped() throws IOException {
    sh(sandbox, "echo clue >/file");
    sandbox.snapshot("app", Digest.of("one"));

    assertThat(runner.findSnapshot("app", Digest.of("two"))).isEmpty();
    try (Sandbox resumed =
        runner.start(SandboxSpec.of(runner.findSnapshot("app", Digest.of("one")).orElseThrow()))) {
      assertThat(sh(resumed, "cat /file")).isEqualTo("clue");
    }
    runner.dropSnapshot("app");
    assertThat(runner.findSnapshot("app", Digest.of("one"))).isEmpty();
  }
}
