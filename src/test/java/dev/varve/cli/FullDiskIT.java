package dev.varve.cli;

import static dev.varve.testing.TestImage.file;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.TestImage;
import dev.varve.testing.Workdir;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Outputs on a full disk. Mounting a small one takes root or user namespaces. */
class FullDiskIT {
  private static final List<String> QUICK_START = List.of("-XX:TieredStopAtLevel=1");

  private Workdir workdir;

  @BeforeEach
  void open(@TempDir Path folder) throws IOException {
    workdir = Workdir.in(folder);
    new TestImage()
        .layer(file("etc/os-release", "ID=debian\nVERSION_ID=12\n"), file("big", noise()))
        .write(workdir.path("base"));
    workdir.write("image.yaml", "{base: 'oci:base', layers: []}");
  }

  @Test
  void aLayoutNamesItsBlob() throws IOException {
    assertThat(onSmallDisk("build", "image.yaml", "--output", "small/out"))
        .containsPattern("error: cannot write small/out/blobs/sha256/\\w{64}: No space left");
  }

  @Test
  void anExportNamesItsFile() throws IOException {
    workdir.image("layers: [{name: a, run: head -c 200000 /dev/zero >/a.bin, export: [/a.bin]}]");
    assertThat(onSmallDisk("build", "image.yaml", "--export", "small"))
        .contains("error: cannot write small/a.bin: No space left");
  }

  @Test
  void aPageNamesItsFile() {
    assertThat(workdir.varve("inspect", workdir.path("base"), "--html", "/dev/full").failedWith(1))
        .contains("error: cannot write /dev/full: No space left");
  }

  @Test
  void aRedirectedReportFailsAndNamesItsFile() throws IOException {
    ProcessBuilder inspect = workdir.process(QUICK_START, "inspect", "base", "--json");
    assertThat(workdir.run(inspect.redirectOutput(new File("/dev/full"))).failedWith(1))
        .contains("error: cannot write the output to /dev/full");
  }

  @Test
  void aPipeWhoseReaderLeftIsNoFailure() throws Exception {
    Process inspect = workdir.process(QUICK_START, "inspect", "base").start();
    inspect.getInputStream().close();
    assertThat(inspect.waitFor()).isZero();
  }

  /** The errors of a command for which the folder {@code small} is a disk of 64 kB. */
  private String onSmallDisk(Object... arguments) throws IOException {
    Files.createDirectory(workdir.path("small"));
    List<String> line = new ArrayList<>(List.of("unshare", "--mount"));
    if (!System.getProperty("user.name").equals("root")) {
      line.add("--map-root-user");
    }
    line.addAll(List.of("sh", "-c", "mount -t tmpfs -o size=64k small small && exec \"$@\"", "sh"));
    ProcessBuilder varve = workdir.process(QUICK_START, arguments);
    line.addAll(varve.command());
    return workdir.run(varve.command(line)).failedWith(1);
  }

  private static byte[] noise() {
    byte[] bytes = new byte[200_000];
    new Random(1).nextBytes(bytes);
    return bytes;
  }
}
