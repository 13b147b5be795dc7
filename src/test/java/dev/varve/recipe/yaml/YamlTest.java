package dev.varve.recipe.yaml;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.varve.InputException;
import dev.varve.recipe.Recipe;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Recipes as people, editors and Windows save them. */
class YamlTest {
  private static final String CLEAN =
      "base: x\nlayers:\n  - name: a\n    run: |\n      echo ä\n      true\n";

  private final Recipes recipes;

  YamlTest(@TempDir Path folder) {
    recipes = new Recipes(folder);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"3.10", "7.0", "0755", "no", "1234e56", "null", "~", "0x1F", "2025-01-01"})
  void keepsEveryScalarsText(String text) throws IOException {
    assertThat(recipes.image("env:\n  A: " + text).settings().env()).containsEntry("A", text);
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void readsAByteOrderMarkAndCrlfAsTheCleanFile(String charset) throws IOException {
    Path file = recipes.write("image.yaml", CLEAN);
    Recipe clean = Recipes.resolve(file);

    Files.writeString(
        file, (char) 0xFEFF + CLEAN.strip().replace("\n", "\r\n"), Charset.forName(charset));

    assertThat(Recipes.resolve(file)).isEqualTo(clean);
  }

  @Test
  void namesTheLineThatIsNotUtf8() throws IOException {
    Path file = recipes.folder().resolve("image.yaml");
    for (Map.Entry<Charset, Integer> saved : Map.of(ISO_8859_1, 5, UTF_16LE, 1).entrySet()) {
      Files.writeString(file, CLEAN, saved.getKey());
      assertThatThrownBy(() -> Recipes.resolve(file))
          .isInstanceOf(InputException.class)
          .hasMessageContainingAll("image.yaml:" + saved.getValue(), "save the file as UTF-8");
    }
  }

  @Test
  void readsLongRunsOfCharactersOutsideTheBasicPlane() throws IOException {
    String text = "x" + Character.toString(0x1F680).repeat(2000);

    assertThat(recipes.image("labels: {a: " + text + "}").settings().labels())
        .containsEntry("a", text);
  }

  @Test
  void mergesAnchorsBelowTheKeysThatAreWritten() throws IOException {
    Recipe recipe =
        recipes.image(
            """
            ---
            x-one: &one {A: 1, B: 1}
            x-two: &two {B: 2, C: 2, D: 2}
            x-words: &words [a, b]
            env: {A: 0, <<: [*one, *two], D: 3}
            command: [*words, c]
            """);

    assertThat(recipe.settings().env()).isEqualTo(Map.of("A", "0", "B", "1", "C", "2", "D", "3"));
    assertThat(recipe.settings().command().orElseThrow()).containsExactly("a", "b", "c");
  }

  static Stream<Arguments> mistakes() {
    StringBuilder laughs = new StringBuilder("x-0: &a0 [x, x, x, x, x, x, x, x, x, x]\n");
    for (int i = 1; i < 10; i++) {
      laughs.append("x-%d: &a%d [%s]\n".formatted(i, i, ("*a" + (i - 1) + ", ").repeat(10)));
    }
    return Stream.of(
        arguments(
            "layers:\n  - name: a\n    nedes: []",
            ":3: unknown key 'nedes' in the layer; did you mean 'needs'?"),
        arguments(
            "env:\n  A: 1\nenv:\n  B: 2", ":3: 'env' is repeated; join it with the one on line 1"),
        arguments("env:\n\tA: 1", ":2: a tab indents this line"),
        arguments("env:\n" + (char) 0xA0 + " A: 1", ":2: unknown key"),
        arguments("command: [${{ a }}]", ":1: inside [ ] or { }, a value with ${{ }} needs quotes"),
        arguments("command: [*.o]", "quote text that starts with '*'"),
        arguments("command:\n  - !build", "quote text that starts with '!'"),
        arguments("user: a: b", "quote text that holds ': '"),
        arguments("command: [a, b", "from line 1"),
        arguments("user: a\nworkdir: " + (char) 27, ":2: YAML does not allow the character U+001B"),
        arguments("user: a\n---\nuser: b", "second document"),
        arguments("env: &a {<<: *a}", "no anchor '&a'"),
        arguments("command: " + "[".repeat(20_000), "nest up to 50 deep"),
        arguments(laughs.toString(), "up to 100000 values"),
        arguments("#".repeat(1 << 20), "up to 1 MiB"));
  }

  @ParameterizedTest(name = "{1}")
  @MethodSource("mistakes")
  void namesThePlaceAndTheCause(String text, String message) {
    recipes.refusal(text).hasMessageContainingAll("image.yaml", message);
  }
}
