package dev.varve.recipe.yaml;

import static dev.varve.recipe.yaml.Recipes.layer;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.recipe.Layer;
import dev.varve.recipe.Packages;
import dev.varve.recipe.Recipe;
import dev.varve.recipe.plan.Script;
import dev.varve.recipe.source.UrlSource;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LibraryTest {
  private final Recipes recipes;

  LibraryTest(@TempDir Path folder) {
    recipes = new Recipes(folder);
  }

  @Test
  void describesEveryLayerAndParameter() throws IOException {
    assertThat(Library.layers())
        .hasSameSizeAs(Path.of("layers").toFile().list())
        .noneMatch(item -> item.description().isEmpty())
        .flatMap(Library.Item::parameters)
        .noneMatch(parameter -> parameter.description().isEmpty());
    assertThat(Library.layer("onednn").parameters())
        .filteredOn("name", "primitives")
        .singleElement()
        .returns(Parameter.Type.LIST, Parameter::type);
  }

  @ParameterizedTest
  @ValueSource(strings = {"ubuntu 22.04", "rocky 9.6"})
  void everyLayerResolvesOnAptAndDnf(String system) throws IOException {
    StringBuilder image = new StringBuilder("system: " + system + "\ntargets: gfx90a\nlayers:\n");
    Map<String, String> entries = Map.of("warm-up", "{uses: warm-up, with: {script: app}}");
    Library.layers()
        .forEach(
            item ->
                image
                    .append("  - ")
                    .append(entries.getOrDefault(item.name(), item.name()))
                    .append('\n'));

    assertThat(recipes.image(image.toString()).layers())
        .hasSizeGreaterThanOrEqualTo(Library.layers().size());
  }

  @ParameterizedTest
  @CsvSource({
    "almalinux 8.10, 6.1.2, rocm/rhel8/6.1.2/main, amdgpu/6.1.2/el/8/main/x86_64/",
    "rocky 9.6, 7.2.2, rocm/el9/7.2.2/main, graphics/7.2.1/el/9.6/main/x86_64/",
    "rhel 10.0, 7.2.0, rocm/el10/7.2/main, graphics/7.2/el/10/main/x86_64/"
  })
  void rocmsRpmRepositories(String system, String version, String rocm, String graphics)
      throws IOException {
    assertThat(rocm(system, "version: " + version).work().packages().orElseThrow().repositories())
        .map(repository -> repository.url().replace("https://repo.radeon.com/", ""))
        .containsExactly(rocm, graphics);
  }

  @ParameterizedTest
  @CsvSource({"ubuntu 22.04, jammy", "debian 12, jammy", "ubuntu 24.04, noble", "debian 13, noble"})
  void rocmsAptRepository(String system, String suite) throws IOException {
    Packages.Repository repository =
        rocm(system, "version: 6.4.1").work().packages().orElseThrow().repositories().get(0);

    assertThat(repository.url()).isEqualTo("https://repo.radeon.com/rocm/apt/6.4.1");
    assertThat(repository.suite()).isEqualTo(suite);
    assertThat(repository.priority()).hasValue(600);
    assertThat(repository.pin()).contains("release o=repo.radeon.com");
    assertThat(repository.key().fingerprints())
        .containsExactly("CA8BB4727A47B4D09B4EE8969386B48A1A693C5C");
  }

  @ParameterizedTest
  @CsvSource({
    "ubuntu 24.04, 10.2.0, 10.2, stable.repo.amd.com/rocm, core/packages/ubuntu2404, packages.gpg",
    "debian 13, 10.0, 10.0, stable.repo.amd.com/rocm, core/packages/debian13, packages.gpg",
    "almalinux 8.10, 10.2.1, 10.2, stable.repo.amd.com/rocm, core/packages/rhel8/x86_64, packages.gpg",
    "ubuntu 22.04, 7.14.0, 7.14, repo.amd.com/rocm/packages-multi-arch, ubuntu2204, rocm.gpg"
  })
  void rocmsPackagesForEachGpu(
      String system, String version, String series, String host, String folder, String key)
      throws IOException {
    Packages packages = rocm(system, "version: " + version).work().packages().orElseThrow();
    Packages.Repository repository = packages.repositories().get(0);

    assertThat(packages.repositories()).hasSize(1);
    assertThat(repository.url()).isEqualTo("https://" + host + "/" + folder);
    assertThat(repository.key())
        .isEqualTo(
            new Packages.Key(
                "https://" + host + "/gpg/" + key,
                List.of("D0F004A0025A1145C7807FCD0701EAC4D5E02107")));
    assertThat(packages.install())
        .startsWith(
            "amdrocm-core-sdk" + series + "-gfx90a", "amdrocm-core-sdk" + series + "-gfx1100");
    assertThat(packages.runtime().orElseThrow())
        .startsWith("amdrocm" + series + "-gfx90a", "amdrocm" + series + "-gfx1100");
    assertThat(
            rocm(system, "gpus: [], version: " + version).work().packages().orElseThrow().install())
        .startsWith("amdrocm-core-sdk" + series);
  }

  @Test
  void rocmsWheelsTakeAnInterpreterThatIsNoVariableOfTheScripts() throws IOException {
    Layer layer = rocm("almalinux 8", "from: pip, version: 10.2.0, python: /opt/python/bin/python");

    assertThat(layer.work().pip().orElseThrow().python()).isEqualTo("/opt/python/bin/python");
    assertThat(layer.work().packages().orElseThrow().install()).isEmpty();
    assertThat(layer.parameters()).containsKey("version").doesNotContainKeys("python", "gpus");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "version: 7.2.0",
        "packages: [hipcc]",
        "version: 10.2.0",
        "from: pip, version: 10.2.0"
      })
  void rocmLooksForAToolsetOnEnterpriseLinux(String with) throws IOException {
    Script script = Script.of(rocm("almalinux 8", with));

    assertThat(script.steps()).contains("--gcc-toolchain=");
    assertThat(script.check()).contains("-std=c++20");
    assertThat(Script.of(rocm("ubuntu 24.04", with)).steps()).doesNotContain("--gcc-toolchain=");
  }

  @ParameterizedTest
  @CsvSource({
    "6.0.2, MIOpen/archive/refs/tags/rocm-6.0.2.tar.gz, false",
    "7.2.4, rocm-libraries/releases/download/rocm-7.2.4/miopen.tar.gz, true"
  })
  void miopenFollowsItsVersion(String version, String archive, boolean later) throws IOException {
    Recipe image =
        recipes.image(
            """
            system: debian 13
            targets: gfx1100
            layers:
              - {uses: miopen-deps, with: {version: %1$s}}
              - {uses: miopen, with: {version: %1$s}}
            """
                .formatted(version));
    Layer miopen = layer(image, "miopen/default");
    String script = Script.of(miopen).whole();
    Packages needs = layer(image, "miopen-deps").work().packages().orElseThrow();

    assertThat(((UrlSource) miopen.work().sources().get(0)).url())
        .isEqualTo("https://github.com/ROCm/" + archive);
    assertThat(script.contains("lbunzip2")).isEqualTo(!later);
    assertThat(script.contains("-DMIOPEN_USE_HIPBLASLT=OFF")).isEqualTo(later);
    assertThat(needs.install().contains("librocrand-dev")).isEqualTo(later);
    assertThat(needs.runtime().orElseThrow().contains("librocrand-dev")).isEqualTo(later);
  }

  @Test
  void anotherMiopenGetsNoKnownVersionsHash() {
    assertThatThrownBy(
            () ->
                recipes.image(
                    """
 system: debian 13
 targets: gfx1100
 layers: [miopen-deps, {uses: miopen, with: {version: 6.4.0}}]
 """))
        .hasMessageContaining("MIOpen 6.4.0 needs 'sha256'");
  }

  @Test
  void rocmFromTheRock() throws IOException {
    Layer tarball =
        rocm(
            "fedora 40",
            "from: tarball, version: 7.14.0, family: gfx110X-all, sha256: " + "a".repeat(64));
    UrlSource source = (UrlSource) tarball.work().sources().get(0);

    assertThat(source.url()).endsWith("/therock-dist-linux-gfx110X-all-7.14.0.tar.gz");
    assertThat(source.strip()).hasValue(0);
    assertThat(
            rocm("fedora 40", "from: pip, version: 7.14.0").work().pip().orElseThrow().packages())
        .containsExactly(
            "setuptools", "rocm[libraries,devel,device-gfx90a,device-gfx1100]==7.14.0");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          fedora 40    | rocm                                       | not fedora 40
          ubuntu 24.04 | {uses: rocm, with: {version: 6.1}}         | begin with ROCm 6.2
          ubuntu 24.04 | {uses: rocm, with: {from: tarball}}        | sha256
          debian 13    | miopen-kdb                                 | not for debian 13
          rocky 9      | {uses: mkl, with: {from: system}}          | Only Debian and Ubuntu
          debian 13    | {uses: toolchain, with: {gcc-toolset: 14}} | Enterprise Linux
          debian 13    | ucx                                        | which the image does not have
          """)
  void impossibleMixesAreRefusedBeforeAnythingRuns(String system, String layer, String message) {
    recipes
        .refusal("system: " + system + "\nlayers: [" + layer + "]")
        .hasMessageContainingAll("image.yaml:2", message);
  }

  private Layer rocm(String system, String with) throws IOException {
    return layer(
        recipes.image(
            "system: %s\ntargets: gfx90a gfx1100\nlayers: [{uses: rocm, with: {%s}}]"
                .formatted(system, with)),
        "rocm");
  }
}
