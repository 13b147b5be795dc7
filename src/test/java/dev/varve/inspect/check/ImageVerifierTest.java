package dev.varve.inspect.check;

import static dev.varve.inspect.check.TestElf.LOADER;
import static dev.varve.inspect.check.TestElf.library;
import static dev.varve.inspect.check.TestElf.program;
import static dev.varve.testing.TestImage.file;
import static dev.varve.testing.TestImage.hardlink;
import static dev.varve.testing.TestImage.symlink;
import static dev.varve.testing.TestImage.whiteout;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.oci.Image;
import dev.varve.format.tar.Globs;
import dev.varve.gpu.rocm.Targets;
import dev.varve.inspect.check.MissingLibraries.Unresolved;
import dev.varve.testing.Fixtures;
import dev.varve.testing.TestImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ImageVerifierTest {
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

  @ParameterizedTest
  @CsvSource({
    "cp313-cp313-linux_x86_64, libthere.so, ",
    "cp39-abi3-linux_x86_64, libthere.so, ",
    "cp313-cp313-linux_x86_64, libabsent.so, libabsent.so",
    "py2.py3-none-any, libthere.so, ",
    "py2-none-any, libthere.so, cannot-start:python",
    "pp310-pypy310_pp73-linux_x86_64, libthere.so, cannot-start:python",
    "cp313-cp313t-linux_x86_64, libthere.so, cannot-start:python",
    "cp312-cp312-linux_x86_64, libthere.so, cannot-start:python",
    "cp313-cp313-manylinux_2_39_x86_64, libthere.so, cannot-start:platform",
    "cp313-cp313-linux_aarch64, libthere.so, cannot-start:platform"
  })
  void aWheelIsHeldToItsImageButNotToThatImagesOwnFaults(String tags, String needed, String fault)
      throws IOException {
    Image image =
        system()
            .layer(
                program("usr/bin/python3.13"),
                library("usr/lib/libthere.so"),
                program("bin/broken", "needs libgone.so"))
            .build();
    Path wheel = scratch.resolve("app-1.0-" + tags + ".whl");
    try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(wheel))) {
      zip.putNextEntry(new ZipEntry("app/module.so"));
      zip.write(library("module.so", "needs " + needed).body());
    }

    ImageVerifier.Result result =
        ImageVerifier.verify(wheel, image, Targets.NONE, Globs.of(List.of()), scratch);

    assertThat(
            Stream.concat(
                result.unresolved().stream().map(Unresolved::library),
                result.findings().stream().map(Finding::id)))
        .containsExactlyElementsOf(Stream.ofNullable(fault).toList());
    assertThat(result.failed()).isEqualTo(fault != null);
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
}
