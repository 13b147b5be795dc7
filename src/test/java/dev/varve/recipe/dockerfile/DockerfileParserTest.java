package dev.varve.recipe.dockerfile;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.varve.recipe.Position;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class DockerfileParserTest {
  private static List<Instruction> parse(String text) {
    return DockerfileParser.parse(text, line -> new Position("Dockerfile", line)).instructions();
  }

  static Stream<Arguments> lines() {
    return Stream.of(
        Arguments.of("run  a  b ", List.of("a  b")),
        Arguments.of("RUN a \\ \n\n  # remark\n  b\\\nc", List.of("a   bc")),
        Arguments.of("\uFEFFRUN a \\\r\n b\r\n", List.of("a  b")),
        Arguments.of("RUN a\u00a0", List.of("a")),
        Arguments.of("RUN a \\\\\nRUN b", List.of("a \\\\")),
        Arguments.of("# escape=`\nRUN c:\\ `\nd", List.of("c:\\ d")),
        Arguments.of("# remark\n# escape=`\nRUN a `", List.of("a `")),
        Arguments.of("RUN [\"a\", \"b\\tc\"]", List.of("a", "b\tc")),
        Arguments.of("RUN [ -f x ] && y", List.of("[ -f x ] && y")),
        Arguments.of("RUN [\"a\"] # remark", List.of("[\"a\"] # remark")),
        Arguments.of("COPY --from=a -- --b c", List.of("--b", "c")),
        Arguments.of("ENV a b  c", List.of("a", "b  c")),
        Arguments.of("ENV a=\"b c\" d=e\\ f g=", List.of("a", "\"b c\"", "d", "e\\ f", "g", "")),
        Arguments.of("HEALTHCHECK --retries=1 CMD [\"a\"]", List.of("CMD", "a")));
  }

  @ParameterizedTest
  @MethodSource("lines")
  void cutsALineIntoItsArguments(String text, List<String> arguments) {
    assertThat(parse(text).get(0).arguments()).isEqualTo(arguments);
  }

  @Test
  void readsHeredocsAndKnowsEachLine() {
    List<Instruction> all =
        parse("FROM a\n\nRUN cat <<A 3<<-'B' \"<<C\"\n# kept\nA\n\t$x\n\tB\nCMD a <<D\n");
    assertThat(all).map(one -> one.position().line()).containsExactly(1, 3, 8);
    assertThat(all.get(1).heredocs())
        .map(Heredoc::content, Heredoc::expands)
        .containsExactly(tuple("# kept\n", true), tuple("$x\n", false));
    assertThat(all.get(2).heredocs()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
      $A-${A}b$Ab | one-oneb
      '$A' "$A" \\$A | $A one $A
      ${NONE:-x$A} ${EMPTY:-x} [${EMPTY-x}] | xone x []
      [${EMPTY:+x}] ${EMPTY+x} ${A:+y} | [] x y
      ${P#*.} ${P##*.} ${P%.*} ${P%%.*} | 2.4 4 7.2 7
      ${P/./_} ${P//./} ${P//*/x} | 7_2.4 724 x
      "a\\"b\\c" $ | a"b\\c $
      """)
  void expandsAWord(String word, String result) {
    assertThat(Expansion.word(word, '\\', Map.of("A", "one", "EMPTY", "", "P", "7.2.4")))
        .isEqualTo(result);
  }

  @Test
  void onlyUnquotedSpacesPartWords() {
    assertThat(Expansion.words("$A \"$A\" c\\ d", '\\', Map.of("A", "a b")))
        .containsExactly("a", "b", "a b", "c d");
  }
}
