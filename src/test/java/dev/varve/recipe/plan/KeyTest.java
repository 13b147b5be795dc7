package dev.varve.recipe.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.oci.Digest;
import dev.varve.recipe.Recipe;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KeyTest {
  private static final Key.Need BASE = new Key.Need("the base", Digest.of("base"));

  @TempDir Path folder;

  private Key key(String yaml, Key.Need... needs) throws IOException {
    Recipe recipe = Graphs.of(folder, yaml);
    Graph graph = Graph.of(recipe.layers());
    Node node = graph.node("a");
    return Key.of(
        Inputs.of(
            node.layer(),
            Environment.ofStep(
                Map.of(), node, graph, Environment.seenBy(node, recipe.settings(), false))),
        List.of(needs));
  }

  /**
   * Every cache in the world misses when this moves. If that is meant, raise {@link Key#FORMAT}.
   */
  @Test
  void theDigestIsStable() throws IOException {
    assertThat(key("layers: [{name: a, packages: [make], run: make}]", BASE).digest().hex())
        .isEqualTo("930ad1827112cd65a91606692a7aea26a4e8d22da34bcec9cee6737f731f00d0");
  }

  @Test
  void whatCannotChangeTheLayerIsLeftOut() throws IOException {
    Key plain = key("layers: [{name: a, run: make}]", BASE);
    Key dressed =
        key(
            "targets: gfx90a\nlabels: {x: y}\nlayers: [{name: a, run: make, memory: {compile: 8GB}, size: 1GB}]",
            new Key.Need("renamed", BASE.content()));

    assertThat(dressed.digest()).isEqualTo(plain.digest());
    assertThat(new KeyDiff(plain, dressed).reason()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "parameters: {v: {default: 3.1}}|parameters: {v: {default: 3.10}}|parameter v changed from '3.1' to '3.10'",
        "packages: [x]|packages: [x, y]|package y was added",
        "hip: {targets: gfx90a}|hip: {targets: gfx942}|targets changed from 'gfx90a' to 'gfx942'",
        "env: {CC: gcc}|env: {CC: clang}|variable CC changed from 'gcc' to 'clang'",
        "check: one|check: two|check changed",
        "network: true|network: false|network access was removed"
      })
  void aMissNamesItsCause(String before, String after, String reason) throws IOException {
    Key old = key("layers: [{name: a, run: make, " + before + "}]", BASE);
    Key now = key("layers: [{name: a, run: make, " + after + "}]", BASE);

    assertThat(now.digest()).isNotEqualTo(old.digest());
    assertThat(new KeyDiff(old, now).reason()).contains(reason);
  }

  /** Else a file, variable or package of some name would share its entry with another input. */
  @Test
  void noTwoInputsAreSpelledAlike() {
    Stream<KeyInput> kinds =
        Stream.of(KeyInput.Kind.values())
            .filter(kind -> kind != KeyInput.Kind.REVISION)
            .map(KeyInput.Kind::alone);
    assertThat(Stream.concat(kinds, Stream.of(Revision.values()).map(Revision::input)))
        .allSatisfy(input -> assertThat(KeyInput.parse(input.stored())).isEqualTo(input));
  }

  @Test
  void needsCountByContentAndOrder() throws IOException {
    String yaml = "layers: [{name: a, run: make}]";
    Key.Need one = new Key.Need("one", Digest.of("1"));
    Key.Need two = new Key.Need("two", Digest.of("2"));
    Key old = key(yaml, BASE, one, two);

    assertThat(new KeyDiff(old, key(yaml, BASE, two, one)).reason())
        .contains("its needs changed order");
    assertThat(new KeyDiff(old, key(yaml, BASE, one)).reason()).contains("it no longer sees two");
    assertThat(new KeyDiff(old, key(yaml, BASE, one, new Key.Need("two", Digest.of("3")))).reason())
        .contains("two changed");
  }

  @Test
  void onlyVariablesThatSteerThemReinstallPackages() throws IOException {
    assertThat(key("env: {CC: x}\nlayers: [{name: a, packages: [make]}]", BASE))
        .isEqualTo(key("layers: [{name: a, packages: [make]}]", BASE));
    assertThat(key("env: {CC: x}\nlayers: [{name: a, run: make}]", BASE).inputs())
        .containsEntry("variable CC", "x");
    assertThat(key("env: {ACCEPT_EULA: Y}\nlayers: [{name: a, packages: [make]}]", BASE).inputs())
        .containsEntry("variable ACCEPT_EULA", "Y");
  }
}
