package dev.varve.check;

import static dev.varve.testing.TestImage.file;
import static dev.varve.testing.TestImage.hardlink;
import static dev.varve.testing.TestImage.symlink;
import static dev.varve.testing.TestImage.whiteout;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.check.ImageVerifier.Unresolved;
import dev.varve.rocm.Targets;
import dev.varve.tar.Globs;
import dev.varve.testing.Fixtures;
import dev.varve.testing.TestImage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ImageVerifierTest {
  private static final String LOADER = "/lib64/ld-linux-x86-64.so.2";

  @TempDir Path scratch;

  @Test
  void findsLibrariesWhereverTheLoaderLooks() throws IOException {
    TestImage image =
        system()
            .env("LD_LIBRARY_PATH=/nowhere:/env")
            .layer(
                program(
                    "opt/app-1/bin/app",
                    "runpath $ORIGIN/../lib",
                    "needs libown.so",
                    "needs libenv.so",
                    "needs libconf.so",
                    "needs libdefault.so.1",
                    "needs /abs/libabs.so"),
                library("opt/app-1/lib/libown.so"),
                library("env/first.so"),
                hardlink("env/libenv.so", "env/first.so"),
                library("abs/libabs.so"),
                library("usr/lib/x86_64-linux-gnu/libdefault.so.1.2"),
                symlink("usr/lib/x86_64-linux-gnu/libdefault.so.1", "libdefault.so.1.2"),
                library("opt/rocm-7.2.0/lib/libconf.so"),
                symlink("opt/rocm", "/opt/rocm-7.2.0"),
                file("etc/ld.so.conf.d/rocm.conf", "# ROCm\n/opt/rocm/lib\n"),
                file("etc/ld.so.cache", "/opt/rocm/lib/libconf.so\0"));

    assertThat(verify(image).unresolved()).isEmpty();
  }

  @Test
  void failsOnALibraryThatALaterLayerRemoved() throws IOException {
    TestImage image =
        system()
            .layer(
                program("bin/app", "needs liba.so"),
                library("usr/lib64/liba.so", "needs libb.so"),
                library("usr/lib64/libb.so"))
            .layer(whiteout("usr/lib64/libb.so"));

    assertThat(verify(image).unresolved())
        .containsExactly(
            new Unresolved(
                "/usr/lib64/liba.so", "libb.so", "/usr/lib64/liba.so", null, false, true));
  }

  @Test
  void handsDownRpathButNotRunpath() throws IOException {
    TestImage image =
        system()
            .layer(
                program("bin/new", "runpath /opt/lib", "needs liba.so"),
                program("bin/old", "rpath /opt/lib", "needs liba.so"),
                library("opt/lib/liba.so", "needs libb.so"),
                library("opt/lib/libb.so"));

    assertThat(verify(image).unresolved())
        .containsExactly(
            new Unresolved(
                "/bin/new", "libb.so", "/opt/lib/liba.so", "/opt/lib/libb.so", false, true),
            new Unresolved(
                "/opt/lib/liba.so",
                "libb.so",
                "/opt/lib/liba.so",
                "/opt/lib/libb.so",
                false,
                false));
  }

  @Test
  void noticesThatLdconfigWasNotRun() throws IOException {
    TestImage image =
        system()
            .layer(
                program("bin/app", "needs liba.so"),
                library("usr/local/lib/liba.so"),
                file("etc/ld.so.conf.d/libc.conf", "/usr/local/lib\n"));

    assertThat(verify(image).unresolved()).singleElement().matches(Unresolved::needsLdconfig);
  }

  @Test
  void noticesAMissingLoader() throws IOException {
    assertThat(verify(new TestImage().layer(program("bin/app"))).unresolved())
        .map(Unresolved::library)
        .containsExactly(LOADER);
  }

  @Test
  void holdsRealDeviceCodeToTheTargets() throws IOException {
    byte[] old = Fixtures.read("rocm/libgfx906.so");
    TestImage image = system().layer(file("exempt/old.so", old), file("opt/old.so", old));

    ImageVerifier.Result result = verify(image);

    assertThat(result.failed()).isTrue();
    assertThat(result.targets().failures()).singleElement().asString().startsWith("/opt/old.so");
    assertThat(result.unresolved()).map(Unresolved::library).contains("libamdhip64.so.5");
    assertThat(result.unresolved()).map(Unresolved::file).containsOnly("/opt/old.so");
  }

  private ImageVerifier.Result verify(TestImage image) throws IOException {
    return ImageVerifier.verify(
        image.build(), Targets.parse("gfx1100"), Globs.of(List.of("exempt")), scratch);
  }

  private static TestImage system() throws IOException {
    return new TestImage()
        .layer(
            file("etc/ld.so.conf", "include ld.so.conf.d/*.conf\n"),
            symlink("lib64", "usr/lib64"),
            library("usr" + LOADER));
  }

  private static TestImage.Member program(String path, String... tags) {
    return file(path, elf(LOADER, tags));
  }

  private static TestImage.Member library(String path, String... tags) {
    return file(path, elf("", tags));
  }

  /** The least x86-64 ELF file that has an interpreter, and tags such as "needs libc.so.6". */
  private static byte[] elf(String interpreter, String... tags) {
    int dynamic = 256;
    int strings = 512;
    ByteBuffer file = ByteBuffer.allocate(1024).order(ByteOrder.LITTLE_ENDIAN);
    file.put("\177ELF\2\1".getBytes(UTF_8)).putShort(18, (short) 62);
    file.putLong(32, 64).putShort(56, (short) 3);
    file.putInt(64, 1).putLong(64 + 32, file.capacity());
    file.putInt(120, 2).putLong(120 + 8, dynamic).putLong(120 + 32, strings - dynamic);
    file.putInt(176, 3).putLong(176 + 8, strings).putLong(176 + 32, interpreter.length());
    StringBuilder table = new StringBuilder(interpreter).append('\0');
    file.position(dynamic).putLong(5).putLong(strings);
    for (String tag : tags) {
      file.putLong(tag.startsWith("needs") ? 1 : tag.startsWith("rpath") ? 15 : 29);
      file.putLong(table.length());
      table.append(tag.substring(tag.indexOf(' ') + 1)).append('\0');
    }
    return file.put(strings, table.toString().getBytes(UTF_8)).array();
  }
}
