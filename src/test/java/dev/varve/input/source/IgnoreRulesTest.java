package dev.varve.input.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.InputException;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class IgnoreRulesTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          *.o                | a.o          | true
          *.o                | sub/a.o      | false
          **/*.o             | sub/deep/a.o | true
          **/*.o             | a.o          | true
          **.o               | sub/a.o      | true
          **                 | any/thing    | true
          build              | build/x/y    | true
          build              | builder      | false
          /build/            | build        | true
          ./a/../build       | build        | true
          build/**           | build        | false
          build/**           | build/x/y    | true
          a/**/z             | a/z          | true
          a/**/z             | a/b/c/z      | true
          a/**/z             | a/bz         | false
          */tmp              | a/b/tmp      | false
          a?c                | a/c          | false
          a?c                | aäc          | true
          [a-c].txt          | b.txt        | true
          [^a-c].txt         | b.txt        | false
          [!a].txt           | b.txt        | false
          [a&&b]             | &            | true
          a\\*               | a*           | true
          a\\*               | ab           | false
          a.(b)+{c}$         | a.(b)+{c}$   | true
          .                  | a            | false
          '#a'               | '#a'         | false
          *;!build/a.jar     | build/a.jar  | false
          *;!build/a.jar     | build/b.jar  | true
          *;! src            | src/main.c   | false
          !a;*               | a            | true
          *.md;!R*.md;RS.md  | RS.md        | true
          """)
  void matchesAsDockerDoes(String rules, String path, boolean ignored) {
    assertThat(IgnoreRules.parse(List.of(rules.split(";")), "rules").ignores(path))
        .isEqualTo(ignored);
  }

  @ParameterizedTest
  @ValueSource(strings = {"!", "[a", "[]", "[z-a]", "a\\"})
  void refusesABadRule(String rule) {
    assertThatThrownBy(() -> IgnoreRules.parse(List.of(rule), "the file"))
        .isInstanceOf(InputException.class)
        .hasMessageContainingAll("the file", rule);
  }
}
