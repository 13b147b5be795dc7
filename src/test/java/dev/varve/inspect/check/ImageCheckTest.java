package dev.varve.inspect.check;

import static dev.varve.testing.TestImage.file;
import static dev.varve.testing.TestImage.symlink;
import static dev.varve.testing.TestImage.whiteout;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.layer.Layers;
import dev.varve.format.oci.Image;
import dev.varve.gpu.rocm.Targets;
import dev.varve.inspect.FileFacts;
import dev.varve.inspect.LayerIndex;
import dev.varve.recipe.FindingKind;
import dev.varve.testing.Fixtures;
import dev.varve.testing.MemoryBlobs;
import dev.varve.testing.TestImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Findings about device code and Python packages, and which of them are errors. */
class ImageCheckTest {
  private static final String SITE = "usr/lib/python3.13/site-packages/";
  private static final String ROCBLAS = "usr/lib/rocblas/library/lazy_";

  @TempDir Path scratch;

  private final TestImage image = new TestImage();

  private CheckedImage checked() throws IOException {
    Image built = image.build();
    List<LayerIndex> blobs = new ArrayList<>();
    for (int i = 0; i < built.manifest().layers().size(); i++) {
      int blob = i;
      LayerIndex read = LayerIndex.read(sink -> Layers.read(built, blob, sink), List.of(), scratch);
      MemoryBlobs store = new MemoryBlobs();
      blobs.add(new LayerIndex(read.listing(), FileFacts.load(read.facts().save(store), store)));
    }
    return new CheckedImage(CheckedLayer.of(built, blobs), built.config());
  }

  private List<Finding> findings(String targets) throws IOException {
    return new ImageCheck(checked())
        .findings(Targets.parse(targets), Set.of()).stream()
            .filter(finding -> finding.kind() != FindingKind.MISSING_LIBRARY)
            .toList();
  }

  private List<String> verdicts(String targets) throws IOException {
    return findings(targets).stream()
        .map(finding -> finding.severity() + " " + finding.id())
        .toList();
  }

  private void step(String name, TestImage.Member... members) throws IOException {
    image.layer(members).annotate("layer", name);
  }

  private static TestImage.Member fixture(String path, String name) throws IOException {
    return file(path, Fixtures.read("rocm/" + name));
  }

  @ParameterizedTest
  @CsvSource({
    "opt/libold.so, libgfx906.so, /opt/libold.so",
    "opt/libpart.so, libmixed.so, /opt/libpart.so",
    "opt/libstatic.a, libstatic.a, /opt/libstatic.a",
    "opt/unlinked.o, rdc.o, /opt/unlinked.o",
    "opt/gfx906/bare.hsaco, bare.hsaco, /opt/*"
  })
  void deviceCodeInAnyFormIsAnErrorInAStepAndAWarningInTheBase(
      String path, String name, String subject) throws IOException {
    image.layer(file(ROCBLAS + "gfx1201.dat", 1), fixture(path, name));
    assertThat(verdicts("gfx1201")).containsExactly("WARNING missing-device-code:" + subject);

    step("app", fixture(path, name));
    assertThat(verdicts("gfx1201")).containsExactly("ERROR missing-device-code:" + subject);
  }

  @Test
  void aWheelThatLiesInTheImageIsOpened() throws IOException {
    ByteArrayOutputStream wheel = new ByteArrayOutputStream();
    try (ZipOutputStream zip = new ZipOutputStream(wheel)) {
      zip.putNextEntry(new ZipEntry("old/kernels.so"));
      zip.write(Fixtures.read("rocm/libgfx906.so"));
    }
    step("app", file("wheels/old-1-py3-none-any.whl", wheel.toByteArray()));

    assertThat(verdicts("gfx906")).isEmpty();
    assertThat(verdicts("gfx1100"))
        .contains("ERROR missing-device-code:/wheels/old-1-py3-none-any.whl");
  }

  @Test
  void aPackagesFileIsAVendorsAndATargetThatNothingServesIsAnError() throws IOException {
    image.layer(
        file(ROCBLAS + "gfx1100.dat", 1), file("usr/lib/hipblaslt/library/gfx11xx/a.co", 1));
    step(
        "stack",
        fixture("usr/lib/libvendor.so", "libgfx906.so"),
        file("var/lib/dpkg/info/vendor.list", "/usr/lib/libvendor.so\n"));

    assertThat(verdicts("gfx1100"))
        .containsExactly("WARNING missing-device-code:/usr/lib/libvendor.so");
    assertThat(verdicts("gfx1110"))
        .contains("WARNING missing-kernels:rocblas", "ERROR unserved-target:gfx1110");
  }

  @ParameterizedTest
  @CsvSource({
    "librocblas.so.5, ERROR missing-kernels:rocblas, WARNING",
    "libhipblaslt.so.1, WARNING missing-kernels:rocblas, ERROR"
  })
  void kernelFilesMatterOnceAProgramLinksTheirLibrary(
      String linked, String rocblas, String hipblaslt) throws IOException {
    image.layer(
        TestElf.library("usr/lib/librocblas.so.5", "needs libhipblaslt.so.1"),
        TestElf.library("usr/lib/libhipblaslt.so.1"),
        file(ROCBLAS + "gfx1100.dat", 1),
        file("usr/lib/hipblaslt/library/gfx1100.co", 1));
    step("app", TestElf.library("opt/libapp.so", "needs " + linked));

    assertThat(verdicts("gfx1030")).contains(rocblas, hipblaslt + " missing-kernels:hipblaslt");
  }

  private static TestImage.Member[] distribution(
      String name, String version, String module, String... requires) {
    String info = SITE + name + "-" + version + ".dist-info/";
    return new TestImage.Member[] {
      file(SITE + module + "/__init__.py", name),
      file(
          info + "METADATA",
          Stream.of(requires).map(one -> "Requires-Dist: " + one + "\n").collect(joining())),
      file(info + "RECORD", module + "/__init__.py,,\n")
    };
  }

  @Test
  void rocmsBuildOfAPythonPackageMustNotBeReplacedOrOverwritten() throws IOException {
    step("pytorch", distribution("torch", "2.8.0+rocm6.4", "torch"));
    step("pytorch", distribution("pytorch_triton_rocm", "3.4.0", "triton"));
    step("pytorch", file("usr/bin/gcc", 1));
    assertThat(verdicts("")).isEmpty();

    step("app", whiteout(SITE + "torch-2.8.0+rocm6.4.dist-info"));
    step(
        "app",
        distribution(
            "torch", "2.9.0", "torch", "nvidia-cublas-cu12==12.8; platform_system == \"Linux\""));
    step("app", distribution("triton", "3.5.0", "triton"));
    step("app", distribution("nvidia_cublas_cu12", "12.8", "nvidia"));
    step("app", distribution("serve", "1.0", "serve", "torch>=2.9", "Triton"));

    assertThat(findings("gfx1100"))
        .map(
            finding -> finding.severity() + " " + finding.message().replaceFirst("\\. [A-Z].*", ""))
        .containsExactly(
            "ERROR ROCm's torch 2.8.0+rocm6.4 is replaced by torch 2.9.0; in the layer app, serve 1.0 asks for torch>=2.9",
            "ERROR ROCm's pytorch-triton-rocm 3.4.0 is overwritten by triton 3.5.0; in the layer app, serve 1.0 asks for Triton",
            "WARNING the Python package nvidia-cublas-cu12 12.8 is for NVIDIA's GPUs; in the layer app, torch 2.9.0 asks for nvidia-cublas-cu12==12.8");
  }

  @ParameterizedTest
  @CsvSource({"root/.local, true", "opt/venv, true", "opt/linter, false"})
  void norHiddenByOneThatTheImagesPythonFindsFirst(String prefix, boolean hidden)
      throws IOException {
    step("pytorch", distribution("torch", "2.8.0+rocm6.4", "torch"));
    step(
        "app",
        file("opt/venv/pyvenv.cfg", 1),
        file("opt/venv/bin/python3", 1),
        file(
            prefix + "/lib/python3.13/site-packages/torch-2.9.0.dist-info/RECORD",
            "torch/__init__.py,,\n"));
    image.env("PATH=/opt/venv/bin:/usr/bin");

    assertThat(verdicts("gfx1100"))
        .isEqualTo(hidden ? List.of("ERROR replaced-package:torch") : List.of());
  }

  @Test
  void anUpgradeToAnotherBuildForRocmIsNoReplacement() throws IOException {
    step("pytorch", distribution("torch", "2.8.0+rocm6.4", "torch"));
    step("app", whiteout(SITE + "torch-2.8.0+rocm6.4.dist-info"));
    step("app", distribution("torch", "2.9.0+rocm6.4", "torch"));

    assertThat(verdicts("gfx1100")).isEmpty();
  }

  @Test
  void twoRuntimesMixedReleasesAndAMissingCompilerAreWarnings() throws IOException {
    image.layer(
        TestElf.library("opt/rocm-7.2.0/lib/libamdhip64.so.7"), symlink("opt/rocm", "rocm-7.2.0"));
    step("pytorch", TestElf.library(SITE + "torch/lib/libamdhip64.so"));
    step("pytorch", distribution("torch", "2.8.0+rocm6.4", "torch"));
    step("pytorch", distribution("pytorch_triton_rocm", "3.4.0", "triton"));

    assertThat(verdicts(""))
        .containsExactly(
            "WARNING missing-compiler:pytorch-triton-rocm",
            "WARNING duplicate-runtime:libamdhip64",
            "WARNING mixed-rocm:6.4+7.2");
  }

  @Test
  void looseLinksAmongAPackagesDocumentsAreNoFinding() throws IOException {
    step(
        "pip",
        symlink("usr/share/doc/python3-pip/html/jquery.js", "../../../javascript/jquery.js"),
        symlink("usr/share/doc/mine", "/nowhere"),
        file("var/lib/dpkg/info/python3-pip.list", "/usr/share/doc/python3-pip/html/jquery.js\n"));

    assertThat(verdicts("")).containsExactly("WARNING dangling-link:/usr/share/doc/mine");
  }

  @Test
  void threadsMayShareOneImage() throws IOException {
    List<String> paths = IntStream.range(0, 2000).mapToObj(i -> "opt/" + i + "/file").toList();
    step("app", paths.stream().map(path -> file(path, 1)).toArray(TestImage.Member[]::new));

    for (int round = 0; round < 10; round++) {
      CheckedImage shared = checked();
      assertThat(
              paths.parallelStream()
                  .filter(path -> shared.contents().file(path).isPresent())
                  .count())
          .isEqualTo(2000);
    }
  }
}
