package dev.varve.sandbox.runc;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.io.MoreFiles;
import dev.varve.MountInfo;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.DigestMismatchException;
import dev.varve.format.tar.Bytes;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.sandbox.LinuxSandboxContract;
import dev.varve.sandbox.RootfsLayer;
import dev.varve.sandbox.Runner;
import dev.varve.sandbox.Sandbox;
import dev.varve.sandbox.SandboxSpec;
import dev.varve.storage.store.Store;
import dev.varve.testing.TestBase;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class NativeSandboxIT extends LinuxSandboxContract {
  private Store store;
  private NativeRunner shared;

  String runtime() {
    return "crun";
  }

  @BeforeAll
  void open(@TempDir Path folder) throws IOException {
    store = Store.open(folder);
    shared =
        new NativeRunner(
            store, Map.of("PATH", System.getenv("PATH"), "VARVE_OCI_RUNTIME", runtime()));
  }

  @AfterAll
  void clear() throws IOException {
    try (Store unused = store) {
      shared.close();
      shared.clear(true, false, Assertions::fail);
    }
  }

  @Override
  protected Runner newRunner() {
    return shared;
  }

  @Override
  protected List<RootfsLayer> base() throws IOException {
    return List.of(TestBase.layer());
  }

  private Sandbox on(Entries... layers) throws IOException {
    List<RootfsLayer> stack = new ArrayList<>(base());
    for (Entries entries : layers) {
      stack.add(layer(entries));
    }
    return runner.start(SandboxSpec.of(runner.load(stack)));
  }

  private static Entry link(String name, Object target) {
    return Entry.symlink(Name.of(name), target.toString().getBytes(UTF_8));
  }

  @Test
  void noLinkLeadsAWriteOutOfItsFolder() throws IOException {
    Path victim = Files.writeString(scratch.resolve("victim"), "the host's");
    Entries layer =
        sink -> {
          sink.add(link("absolute", scratch));
          sink.add(link("climbing", "../".repeat(20) + scratch));
          sink.addFile("absolute/a", "1".getBytes(UTF_8));
          sink.addFile("climbing/b", "2".getBytes(UTF_8));
          sink.add(Entry.hardlink(Name.of("twin"), Name.of("absolute")));
          sink.addFile("twin/c", "3".getBytes(UTF_8));
          sink.add(Entry.whiteout(Name.of("absolute/victim")));
          sink.add(link("file", victim));
        };

    try (Sandbox stacked = on(layer)) {
      stacked.copyIn(
          "/",
          sink -> {
            sink.addFile("absolute/d", "4".getBytes(UTF_8));
            sink.addFile("file", "5".getBytes(UTF_8));
          });
      stacked.copyIn("/climbing", sink -> sink.addFile("e", "6".getBytes(UTF_8)));
      assertThat(sh(stacked, "cat " + scratch + "/* /file")).isEqualTo("123465");
      try (InputStream tar = stacked.copyOut("/absolute")) {
        assertThat(new String(tar.readAllBytes(), ISO_8859_1)).doesNotContain("the host's");
      }
    }
    assertThatThrownBy(
            () ->
                on(
                    sink -> {
                      sink.add(link("out", scratch));
                      sink.add(Entry.hardlink(Name.of("stolen"), Name.of("out/victim")));
                    }))
        .hasMessageContaining("Cannot hard link");
    assertThat(scratch.toFile().list()).containsExactly("victim");
    assertThat(victim).hasContent("the host's");
  }

  @Test
  void aFolderThatALayerEmptiesOrMakesAnewHidesWhatLayBelow() throws IOException {
    Entries lower =
        sink -> {
          for (String name : List.of("a/old", "b/old", "c/old")) {
            sink.addFile(name, new byte[0]);
          }
        };
    Entries upper =
        sink -> {
          sink.add(Entry.directory(Name.of("a"), 0750));
          sink.addFile("a/new", new byte[0]);
          sink.add(Entry.opaque(Name.of("a")));
          sink.add(Entry.whiteout(Name.of("b")));
          sink.addFile("b/new", new byte[0]);
          sink.add(
              Entry.directory(Name.of("c"), 0755)
                  .withXattrs(Map.of("trusted.overlay.opaque", new Bytes("y"))));
        };

    try (Sandbox stacked = on(upper, lower, upper)) {
      assertThat(sh(stacked, "echo /[abc]/*; stat -c '%a %Y' /a"))
          .isEqualTo("/a/new /b/new /c/old\n750 946684800");
    }
  }

  @Test
  void aHundredAndTwentyFiveLayersStack() throws IOException {
    Entries[] layers =
        IntStream.range(1, 125)
            .<Entries>mapToObj(i -> sink -> sink.addFile("many/" + i, new byte[0]))
            .toArray(Entries[]::new);

    try (Sandbox stacked = on(layers)) {
      assertThat(sh(stacked, "ls /many | wc -l")).isEqualTo("124");
    }
  }

  @Test
  void aLayerThatIsNotWhatItsImageSaysIsNotKept() throws IOException {
    RootfsLayer real = layer(sink -> sink.addFile("file", new byte[1]));
    List<RootfsLayer> lying =
        List.of(new RootfsLayer(real.blob(), Digest.of("another"), real.source()));

    for (int attempt = 0; attempt < 2; attempt++) {
      assertThatThrownBy(() -> runner.load(lying)).isInstanceOf(DigestMismatchException.class);
    }
  }

  @Test
  void aStepKeepsALayerThatAnotherBuildFindsDamaged() throws IOException {
    Entries files = sink -> sink.addFile("kept", "text".getBytes(UTF_8));
    List<RootfsLayer> stack = List.of(layer(files));
    try (Sandbox running = on(files);
        NativeRunner other = new NativeRunner(store, Map.of("PATH", System.getenv("PATH")))) {
      String hex = stack.get(0).diffId().hex();
      try (Stream<Path> found =
          Files.find(store.nativeFolder(), 4, (path, facts) -> path.endsWith(hex))) {
        Files.createFile(found.findFirst().orElseThrow().resolve("damage"));
      }

      other.load(stack);

      assertThat(sh(running, "cat /kept")).isEqualTo("text");
    }
  }

  @Test
  void aStepSeesNothingOfTheHostAndOthersNothingOfItsFiles() throws IOException {
    String script =
        """
        test -e "$0" && echo files
        test "$(ls -d /proc/[0-9]* | wc -l)" -gt 9 && echo processes
        env | grep -q JAVA && echo variables
        for folder in /tmp /dev /dev/shm /cache /ram; do
          mknod $folder/node c 1 5 && head -c 1 $folder/node >/dev/null && echo devices in $folder
        done
        mount -t tmpfs tmpfs /mnt && echo mounts
        unshare --user true && echo namespaces
        test -w /proc/sys/kernel/hostname && echo settings
        echo none
        """
            .replace("$0", scratch.toString());

    try (Sandbox mounted =
        runner.start(
            new SandboxSpec(rootfs, true, Map.of("nodes", "/cache"), List.of(), List.of("/ram")))) {
      assertThat(sh(mounted, script)).isEqualTo("none");
    }
    assertThat(Files.readString(MountInfo.FILE)).doesNotContain(store.root().toString());
    assertThat(MoreFiles.listFiles(store.nativeFolder()))
        .singleElement()
        .satisfies(
            home ->
                assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(home)))
                    .isEqualTo("rwx------"));
  }

  @Test
  void aDeviceIsThereOnlyIfItWasAskedFor() throws IOException {
    List<String> device = List.of("/dev/fuse");
    try (Sandbox other =
        runner.start(new SandboxSpec(rootfs, false, Map.of(), device, List.of()))) {
      assertThat(sh(other, "stat -c %F /dev/fuse")).isEqualTo("character special file");
    }
    assertThat(sh(sandbox, "test -e /dev/fuse || echo absent")).isEqualTo("absent");
    assertThatThrownBy(
            () ->
                runner.start(
                    new SandboxSpec(rootfs, false, Map.of(), List.of("/dev/none"), List.of())))
        .hasMessage("this machine has no device /dev/none");
  }

  @Test
  void aLentFileCanBeReadAndRemovedButNotChanged() throws IOException {
    Path file = Files.writeString(scratch.resolve("file"), "the host's");
    sandbox.lend(Map.of(Name.of("varve/pins/a.deb"), file));

    assertThat(
            sh(sandbox, "cd /varve/pins; echo spoilt >a.deb; chmod 0 a.deb; cat a.deb; rm a.deb"))
        .isEqualTo("the host's");
    assertThat(file).hasContent("the host's");
  }
}
