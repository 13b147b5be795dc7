package dev.varve.recipe.expr;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.InputException;
import dev.varve.recipe.Os;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExpressionTest {
  private static final Scope SCOPE =
      Scope.EMPTY
          .withSystem(Optional.of(Os.named("rocky 9.6")))
          .with("gpu-list", use -> Items.of(List.of("gfx90a:xnack+", "gfx1100"), use));

  @ParameterizedTest
  @CsvSource(
      delimiterString = " => ",
      quoteCharacter = '`',
      textBlock =
          """
          7.2 == 7.2.0 => true
          3.10 == 3.1 => false
          7.2 < 7.14 and 7.14 < 10.0 and 10.0 <= 'latest' => true
          system.major in [8, 9] and 'rhel' in system.like => true
          system.manager not in ['apt'] => true
          true or false and false => true
          not (true or false) => false
          '' or 'no' or [] or "last" => last
          if(system.id != 'rocky', unknown, 'lazy') => lazy
          '}} ${{' => }} ${{
          [brief(7.2.0), brief(6.4.1), series(4.1.6)] => 7.2 6.4.1 4.1
          join(format('k-{}', processors(gpu-list)), '+') => k-gfx90a+k-gfx1100
          families(gpu-list) => gfx9 gfx11
          family(gpu-list, 'gfx9') => gfx90a:xnack+
          [only(['a', 'b'], 'b'), without(['a', 'b'], 'b')] => b a
          """)
  void evaluates(String expression, String expected) {
    List<Scalar> texts = evaluate("${{" + expression + "}}").texts();

    assertThat(String.join(" ", texts.stream().map(Scalar::text).toList())).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = " => ",
      quoteCharacter = '`',
      textBlock =
          """
          ${{ gpu_list }} => did you mean 'gpu-list'?
          ${{ jion(a, b) }} => did you mean 'join'?
          ${{ brief() }} => takes 1, found 0
          ${{ true && true }} => expected '}}', found '&'
          ${{ 'open }} => expected a name
          ${{ 1 => found the end
          ${{ 'x' < 2 }} => is not a version
          a${{ gpu-list }} => use join(
          """)
  void refuses(String template, String message) {
    assertThatThrownBy(() -> evaluate(template))
        .isInstanceOf(InputException.class)
        .hasMessageContainingAll("here", message);
  }

  @Test
  void refusesDeepNestingBeforeTheStackRunsOut() {
    assertThatThrownBy(() -> evaluate("${{" + "(".repeat(100_000)))
        .hasMessageContaining("up to 500");
  }

  private static Value evaluate(String template) {
    return Expression.template(new Scalar(template, Origin.ofOption("here"))).evaluate(SCOPE);
  }
}
