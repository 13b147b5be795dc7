package dev.varve.inspect.check;

import static dev.varve.testing.TestImage.file;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.tar.Globs;
import dev.varve.format.tar.TarReader;
import dev.varve.gpu.rocm.Targets;
import dev.varve.inspect.LayerIndex;
import dev.varve.testing.Fixtures;
import dev.varve.testing.TestImage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TargetProofTest {
  @TempDir Path scratch;

  @Test
  void provesFilesThatHaveEveryTarget() throws IOException {
    TargetProof.Result result =
        check(
            "gfx1100 gfx90a", compiled("libtwo.so"), compiled("libstatic.a"), file("README", "hi"));

    assertThat(result).isEqualTo(new TargetProof.Result(List.of(), List.of(), 2, 0));
    assertThat(scratch).isEmptyDirectory();
  }

  @Test
  void namesTheFileTheMissingTargetAndWhatWasBuilt() throws IOException {
    assertThat(check("gfx1100", compiled("libtwo.so"), compiled("libgfx906.so")).failures())
        .containsExactly("/lib/libgfx906.so has no code for gfx1100: it was built for gfx906");
  }

  @Test
  void anArchiveOfUnlinkedCodeFromClang23ForAnotherGpuFails() throws IOException {
    assertThat(check("gfx90a", compiled("libclang23-rdc.a")).failures())
        .singleElement()
        .asString()
        .contains("has no code for gfx90a", "gfx1030");
  }

  @Test
  void catchesOneSourceAmongMany() throws IOException {
    assertThat(check("gfx1100", compiled("libmixed.so")).failures())
        .containsExactly(
            "/lib/libmixed.so has no code for gfx1100 in 1 of its 2 compiled sources:"
                + " that part was built for gfx906");
  }

  @Test
  void acceptsGenericCodeForItsMembersOnly() throws IOException {
    assertThat(check("gfx1100 gfx1151", compiled("libgeneric.so")).proven()).isOne();
    assertThat(check("gfx1100 gfx1201", compiled("libgeneric.so")).failures())
        .singleElement()
        .asString()
        .contains("no code for gfx1201");
  }

  @Test
  void leavesOutExemptFilesKernelFilesAndBareCodeObjects() throws IOException {
    byte[] old = Fixtures.read("rocm/libgfx906.so");

    assertThat(
            check(
                "gfx1100",
                file("exempt/libold.so", old),
                file("lib/rocblas/library/gfx906/libkernels.so", old),
                compiled("bare.hsaco")))
        .isEqualTo(new TargetProof.Result(List.of(), List.of(), 0, 1));
  }

  @Test
  void reportsADamagedFileAsUnknown() throws IOException {
    byte[] cut = Arrays.copyOf(Fixtures.read("rocm/libtwo.so"), 9000);
    TargetProof.Result result = check("gfx1100", compiled("libtwo.so"), file("lib/libcut.so", cut));

    assertThat(result.proven()).isOne();
    assertThat(result.unknown())
        .singleElement()
        .asString()
        .startsWith("/lib/libcut.so cannot be checked");
  }

  private static TestImage.Member compiled(String name) throws IOException {
    return file("lib/" + name, Fixtures.read("rocm/" + name));
  }

  private TargetProof.Result check(String targets, TestImage.Member... files) throws IOException {
    return TargetProof.check(
        LayerIndex.read(
                sink -> TarReader.read(new ByteArrayInputStream(TestImage.tar(files)), sink),
                List.of(),
                scratch)
            .facts()
            .binaries(),
        Targets.parse(targets),
        Globs.of(List.of("/exempt")));
  }
}
