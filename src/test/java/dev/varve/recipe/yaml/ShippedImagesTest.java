package dev.varve.recipe.yaml;

import static dev.varve.recipe.yaml.Recipes.layer;
import static dev.varve.recipe.yaml.Recipes.names;
import static dev.varve.recipe.yaml.Recipes.step;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.recipe.Action;
import dev.varve.recipe.Layer;
import dev.varve.recipe.Packages;
import dev.varve.recipe.Recipe;
import dev.varve.recipe.source.GitSource;
import dev.varve.recipe.source.LocalSource;
import dev.varve.recipe.source.UrlSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What the files in images/ come to. No vendor is asked, so this holds them to known facts. */
class ShippedImagesTest {
  static List<Path> images() throws IOException {
    try (Stream<Path> files = Files.list(Path.of("images"))) {
      return files.filter(file -> file.toString().endsWith(".yaml")).sorted().toList();
    }
  }

  @ParameterizedTest
  @MethodSource("images")
  void resolvesWithoutWarnings(Path file) throws IOException {
    Recipe recipe = Recipes.resolve(file);

    assertThat(recipe.layers()).isNotEmpty();
    assertThat(recipe.warnings()).isEmpty();
  }

  @Test
  void manylinux() throws IOException {
    Recipe recipe = image("manylinux-rocm");
    Layer rocm = layer(recipe, "rocm");

    assertThat(recipe.targets().join(";"))
        .isEqualTo("gfx1030;gfx1100;gfx1101;gfx1102;gfx1150;gfx1151;gfx1200;gfx1201");
    assertThat(recipe.settings().entrypoint()).isEmpty();
    assertThat(packages(recipe, "rocm").install()).containsExactly("rocm-hip-sdk");
    assertThat(packages(recipe, "rocm").repositories())
        .allMatch(repository -> repository.priority().orElse(0) == 50)
        .map(Packages.Repository::url)
        .containsExactly(
            "https://repo.radeon.com/rocm/el8/7.2/main",
            "https://repo.radeon.com/graphics/7.2/el/8/main/x86_64/");
    assertThat(rocm.settings().env())
        .containsEntry("HIP_DEVICE_LIB_PATH", "/opt/rocm/amdgcn/bitcode");
    assertThat(rocm.settings().paths().get("LD_LIBRARY_PATH")).contains("/opt/rocm/lib/llvm/lib");
    assertThat(layer(recipe, "toolchain").settings().paths().get("LIBRARY_PATH"))
        .containsExactly("/opt/rh/gcc-toolset-14/root/usr/lib/gcc/x86_64-redhat-linux/14");
    assertThat(packages(recipe, "mkl").install())
        .containsExactly("intel-oneapi-mkl-devel-2025.3.0");
    assertThat(layer(recipe, "cmake").work().pip().orElseThrow().packages())
        .containsExactly("cmake==3.22.*");
    assertThat(
            recipe.layers().stream().filter(layer -> layer.settings().paths().containsKey("PATH")))
        .as("the last to add to PATH comes first on it")
        .last()
        .isEqualTo(layer(recipe, "cmake"));
    assertThat(step(layer(recipe, "onednn"), Action.CMake.class).options())
        .containsEntry("ONEDNN_ENABLE_PRIMITIVE", "CONVOLUTION;REORDER")
        .containsEntry("ONEDNN_LIBRARY_TYPE", "STATIC");
    assertThat(((UrlSource) layer(recipe, "openmpi").work().sources().get(0)).url())
        .isEqualTo("https://download.open-mpi.org/release/open-mpi/v4.1/openmpi-4.1.6.tar.bz2");
    assertThat(step(layer(recipe, "openmpi"), Action.Autotools.class).options()).isEmpty();
  }

  @Test
  void ctranslate2() throws IOException {
    Recipe recipe = image("ctranslate2-rocm");
    Layer wheel = layer(recipe, "wheel/cp39-cp39");

    assertThat(recipe.layers()).startsWith(image("manylinux-rocm").layers().toArray(Layer[]::new));
    assertThat(layer(recipe, "ctranslate2").work().sources())
        .containsExactly(
            GitSource.of(
                "https://github.com/OpenNMT/CTranslate2",
                "0d8bcd362ac75ef860ef161d6f0efad0ae439ff0",
                true,
                ""));
    assertThat(step(layer(recipe, "ctranslate2"), Action.CMake.class).options())
        .containsAllEntriesOf(
            Map.of("CMAKE_CXX_COMPILER", "amdclang++", "WITH_HIP", "ON", "OPENMP_RUNTIME", "COMP"));
    assertThat(wheel.parameters()).containsEntry("leave-out", "/opt/rocm/lib/lib*");
    assertThat(wheel.work().pip().orElseThrow().python())
        .isEqualTo("/opt/python/cp39-cp39/bin/python");
    assertThat(wheel.output().export()).isNotEmpty();
    assertThat(layer(image("ctranslate2-rocm", "checkout=src"), "wheel/cp39-cp39").work().sources())
        .singleElement()
        .isInstanceOf(LocalSource.class);
  }

  @Test
  void rocshmemDependencies() throws IOException {
    Recipe recipe = image("rocshmem-deps");
    Recipe shared = image("rocshmem-deps", "prefix=/opt/mpi", "shared-prefix=yes");

    assertThat(step(layer(recipe, "ucx"), Action.Autotools.class).options())
        .contains("--with-rocm=/opt/rocm", "--enable-mt", "--without-knem");
    assertThat(layer(recipe, "ucx").work().check().orElseThrow()).contains("libuct_rocm.so");
    assertThat(step(layer(recipe, "openmpi"), Action.Autotools.class).options())
        .contains("--with-ucx=/opt/ucx", "--with-prrte=internal");
    assertThat(layer(recipe, "openmpi").work().pip().orElseThrow().buildOnly()).isTrue();
    assertThat(List.of("ucx", "openmpi"))
        .map(name -> step(layer(shared, name), Action.Autotools.class).prefix())
        .containsOnly("/opt/mpi");
  }

  @Test
  void kernelDatabases() throws IOException {
    Recipe older =
        image("pytorch-miopen-kdb", "rocm=6.2", "miopen-kdb.gpus=[gfx90a:xnack+, gfx942]");

    assertThat(packages(image("pytorch-miopen-kdb"), "miopen-kdb").unpack())
        .hasSize(6)
        .contains("miopen-hip-gfx942kdb");
    assertThat(packages(older, "miopen-kdb").unpack()).containsExactly("miopen-hip-gfx90akdb");
    assertThat(packages(older, "miopen-kdb").install()).isEmpty();
    assertThat(older.warnings())
        .singleElement()
        .asString()
        .contains("no kernel database for gfx942");
    assertThat(image("pytorch-miopen-kdb", "miopen-kdb.version=latest").warnings()).hasSize(1);
    assertThatThrownBy(() -> image("pytorch-miopen-kdb", "rocm=6.2", "miopen-kdb.strict=true"))
        .hasMessageContaining("gfx942");
    assertThat(packages(image("pytorch-miopen-kdb", "rocm=7.1.1"), "miopen-kdb").unpack())
        .isNotEmpty();
    assertThatThrownBy(() -> image("pytorch-miopen-kdb", "rocm=7.2"))
        .hasMessageContaining("none for 7.2");
  }

  @Test
  void miopen() throws IOException {
    Recipe recipe = image("miopen");
    Layer family = layer(recipe, "miopen/gfx10");
    Recipe tested = image("miopen", "miopen.test=true", "miopen.patches=[pom.xml, LICENSE]");

    assertThat(names(recipe))
        .endsWith("miopen/default", "miopen/gfx9", "miopen/gfx10", "miopen/gfx11");
    assertThat(family.hip().orElseThrow().targets().names()).containsExactly("gfx1030");
    assertThat(step(family, Action.CMake.class).prefix()).isEqualTo("/usr/lib64/rocm/gfx10");
    assertThat(family.resources())
        .isEqualTo(new Layer.Resources(4_000_000_000L, 32_000_000_000L, true, 2_000_000_000L));
    assertThat(family.work().edits()).hasSize(14);
    assertThat(names(tested))
        .filteredOn(name -> name.startsWith("miopen/"))
        .containsExactly("miopen/gfx9");
    assertThat(layer(tested, "miopen/gfx9").sandbox().devices())
        .containsExactly("/dev/kfd", "/dev/dri");
    assertThat(layer(tested, "miopen/gfx9").work().edits()).hasSize(4);
    assertThat(layer(tested, "miopen/gfx9").work().patches()).hasSize(2);
  }

  @Test
  void graphbolt() throws IOException {
    Layer only = layer(image("graphbolt"), "graphbolt/default");
    Layer second =
        layer(
            image("graphbolt", "graphbolt.interpreters=[/a/python, /b/python]"),
            "graphbolt/b-python");

    assertThat(only.work().buildEnv()).isEqualTo(Map.of("CC", "hipcc", "CXX", "hipcc"));
    assertThat(step(only, Action.CMake.class).options())
        .containsKeys("USE_HIP", "GPU_CACHE_BUILD_DIR")
        .doesNotContainKey("PYTHON_INTERP");
    assertThat(only.output().export()).containsExactly("/opt/dgl/build/graphbolt/*.so");
    assertThat(step(second, Action.CMake.class).options())
        .containsEntry("PYTHON_INTERP", "/b/python");
    assertThat(second.needs().layers()).contains(List.of("toolchain", "rocm", "pytorch", "cmake"));
  }

  @Test
  void nothingThatTakesLongOnDebianSeesMkl() throws IOException {
    Recipe recipe = image("debian-rocm");

    assertThat(recipe.layers())
        .filteredOn(layer -> layer.work().packages().isPresent())
        .endsWith(layer(recipe, "mkl"), layer(recipe, "rocblas"));
    assertThat(List.of("onednn", "ucx", "openmpi"))
        .flatMap(name -> layer(recipe, name).needs().layers().orElseThrow())
        .doesNotContain("mkl", "rocblas");
  }

  private static Recipe image(String name, String... sets) throws IOException {
    return Recipes.resolve(Path.of("images", name + ".yaml"), sets);
  }

  private static Packages packages(Recipe recipe, String name) {
    return layer(recipe, name).work().packages().orElseThrow();
  }
}
