package dev.varve.builder.plain;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.Seeds;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A recipe gives what apt-get, dnf, pip and its scripts give, one after another in a container. The
 * long run takes its seeds from {@code -Dvarve.seeds=FIRST-LAST}.
 */
class PlainToolsIT {
  private static final Base DEBIAN = new Base(Base.Tools.APT, Map.of(), "");
  private static Catalog catalog;
  private static Judge judge;

  private final TwoWays recipe = new TwoWays(DEBIAN);

  @BeforeAll
  static void open(@TempDir Path folder) throws IOException {
    catalog = new Catalog();
    judge = new Judge(catalog, folder);
  }

  @AfterAll
  static void close() throws IOException {
    judge.close();
    catalog.close();
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void aFewRandomRecipes(long seed) throws IOException {
    assertThat(compare(seed)).as("the plain tools' error").isEmpty();
  }

  static LongStream seeds() {
    return Seeds.range("4-100");
  }

  @Tag("long")
  @ParameterizedTest
  @MethodSource("seeds")
  void manyRandomRecipes(long seed) throws IOException {
    System.out.println(
        "seed "
            + seed
            + ": "
            + compare(seed).map(why -> "refused by all; " + why).orElse("the same files"));
  }

  private static Optional<String> compare(long seed) throws IOException {
    RandomRecipe random = new RandomRecipe(seed, catalog);
    if (random.past.isPresent()) {
      random.past.get().accept(true);
      judge.rehearse(random.recipe);
      random.past.get().accept(false);
    }
    return judge.compare(random.recipe, seed % 4 != 0);
  }

  private void assertGives(String python, String expected) throws IOException {
    assertThat(judge.compare(recipe, true)).as("the plain tools' error").isEmpty();
    assertThat(judge.inImage("python3 -c '" + python + "'")).isEqualTo(expected + "\n");
  }

  @Test
  void pipFollowsTheImagesPathAndConstraints() throws IOException {
    recipe.variables.path.add("/opt/newest/bin");
    recipe.variables.env.put("PIP_CONSTRAINT", "/etc/limits.txt");
    recipe.layer().pip("python3", List.of("lib"), List.of());
    assertGives("import lib; print(lib.VERSION, lib.__file__.split(\"/\")[2])", "1.0 newest");
  }

  @Test
  void requirementsAreMetByWhatShips() throws IOException {
    recipe
        .layer()
        .pip("python3", List.of("app"), List.of())
        .keys
        .put("build-packages", List.of("python3-lib"));
    assertGives("import lib; print(lib.VERSION)", "2.0");
  }

  @Test
  void wheelsThatShareAFileAreInstalledInPipsOrder() throws IOException {
    recipe.layer().pip("python3", List.of("a-patch"), List.of());
    assertGives("import device; print(device.KIND)", "patched");
  }

  @Test
  void aWheelMayDisagreeWithItsNameAndSettingsMayAskForMore() throws IOException {
    recipe
        .layer()
        .pip("python3", List.of(catalog.index.url("files/nightly-0-py3-none-any.whl")), List.of())
        .buildEnv
        .put("PIP_REQUIREMENT", "/etc/always.txt");
    assertGives("import addon, nightly; print(nightly.VERSION)", "3.1.dev4");
  }

  @Tag("long")
  @ParameterizedTest
  @EnumSource(names = {"APT", "DNF"})
  void quickCopiesUpgradeDivertAndKeepSettingsAndHardLinks(Base.Tools tools) throws IOException {
    boolean apt = tools == Base.Tools.APT;
    TwoWays upgrade = new TwoWays(new Base(tools, Map.of(), ""));
    upgrade
        .layer()
        .packages(upgrade.base, List.of(apt ? "bulk=1" : "bulk-1", "shared"))
        .run("echo mine >/etc/bulk.edited");
    upgrade.layer().packages(upgrade.base, List.of(apt ? "bulk=2" : "bulk-2", "diverts"));

    assertThat(judge.compare(upgrade, true)).as("the plain tools' error").isEmpty();

    assertThat(
            judge.inImage(
                "cat /etc/bulk.*; stat -c %h /opt/bulk/twin; echo /opt/bulk/[ad]* /opt/shared/*"))
        .isEqualTo(
            "2mine\n2\n/opt/bulk/added /opt/shared/tool"
                + (apt ? " /opt/shared/tool.distrib\n" : "\n"));
  }

  @Test
  void aScriptsLogIsNoLitter() throws IOException {
    recipe.layer().packages(DEBIAN, List.of("core")).run("echo mine >/var/log/app.log");
    assertGives("print(open(\"/var/log/app.log\").read().strip())", "mine");
  }

  @Test
  void whatIsInstalledIntoTheBuildOnlyEnvironmentFailsTheStep() throws IOException {
    recipe
        .layer()
        .run(
            "touch \"$(python3 -c 'import sysconfig; print(sysconfig.get_path(\"platlib\"))')/module.so\"")
        .keys
        .put("pip", Map.of("packages", "lib", "build-only", true));
    assertThat(judge.build(recipe).failedWith(1)).contains("module.so", "which does not ship");
  }

  @Test
  void aDistributionThatABuildOnlyLayerReplacedIsNotShippedTwice() throws IOException {
    recipe.layer().pip("python3", List.of("lib==1.0"), List.of());
    recipe.layer().pip("python3", List.of("lib==2.0"), List.of()).keys.put("ship", false);
    recipe
        .layer()
        .pip("python3", List.of("app"), List.of())
        .keys
        .put("build-needs", List.of("layer1"));

    assertThat(judge.build(recipe).failedWith(1))
        .contains("it needs lib, of which the build-only layer layer1 has replaced");
  }
}
