package dev.varve.recipe.expr;

import dev.varve.InputException;
import dev.varve.gpu.rocm.Version;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Parses one expression by recursive descent. From loosest to tightest: {@code or}, {@code and},
 * {@code not}, comparisons and {@code in}, then literals, lists, names, calls and brackets.
 */
public final class ExpressionParser {
  private static final Set<String> KEYWORDS = Set.of("and", "or", "not", "in");
  private static final int MAX_TOKENS = 500;
  private static final Pattern TOKEN =
      Pattern.compile("\\s*('[^']*'|\"[^\"]*\"|\\w[\\w.-]*|[=!<>]=|}}|\\S|\\z)");
  private static final Pattern VERSION = Pattern.compile("\\d{1,9}(\\.\\d{1,9}){0,2}");
  private static final Map<String, IntPredicate> ORDERINGS =
      Map.of("<", c -> c < 0, "<=", c -> c <= 0, ">", c -> c > 0, ">=", c -> c >= 0);

  private final Scalar source;
  private final Matcher tokens;
  private String token = "";
  private int end;
  private int count;

  ExpressionParser(Scalar source, int start) {
    this.source = source;
    this.tokens = TOKEN.matcher(source.text());
    this.end = start;
  }

  /** Whether a word has a meaning of its own, and so cannot name a parameter. */
  public static boolean isReserved(String word) {
    return KEYWORDS.contains(word) || Scalar.isFlag(word);
  }

  /** Reads an expression that {@code closer} ends; an empty closer is the end of the text. */
  Expression until(String closer) {
    advance();
    Expression expression = disjunction();
    if (!token.equals(closer)) {
      throw unexpected(closer.isEmpty() ? "'and', 'or' or a comparison" : "'" + closer + "'");
    }
    return expression;
  }

  /** The index after the closer. */
  int end() {
    return end;
  }

  private Expression disjunction() {
    Expression left = conjunction();
    if (!accept("or")) {
      return left;
    }
    Expression right = disjunction();
    return scope -> {
      Value first = left.evaluate(scope);
      return first.holds() ? first : right.evaluate(scope);
    };
  }

  private Expression conjunction() {
    Expression left = negation();
    if (!accept("and")) {
      return left;
    }
    Expression right = conjunction();
    return scope -> truth(left.evaluate(scope).holds() && right.evaluate(scope).holds());
  }

  private Expression negation() {
    return accept("not") ? negate(negation()) : comparison();
  }

  private Expression comparison() {
    Expression left = operand();
    if (accept("==")) {
      return equality(left, operand());
    }
    if (accept("!=")) {
      return negate(equality(left, operand()));
    }
    if (accept("in")) {
      return membership(left, operand());
    }
    if (accept("not")) {
      expect("in");
      return negate(membership(left, operand()));
    }
    IntPredicate ordering = ORDERINGS.get(token);
    if (ordering == null) {
      return left;
    }
    advance();
    Expression right = operand();
    return scope -> truth(ordering.test(version(left, scope).compareTo(version(right, scope))));
  }

  private Expression operand() {
    if (accept("(")) {
      Expression inner = disjunction();
      expect(")");
      return inner;
    }
    if (accept("[")) {
      List<Expression> items = sequence("]");
      return scope ->
          new Items(
              items.stream().<Value>flatMap(item -> item.evaluate(scope).texts().stream()).toList(),
              source.origin());
    }
    String word = token;
    if (word.matches("(?s)['\"].+")) {
      return literal(word.substring(1, word.length() - 1));
    }
    if (word.matches("\\d.*") || Scalar.isFlag(word)) {
      return literal(word);
    }
    if (!word.matches("\\w.*") || KEYWORDS.contains(word)) {
      throw unexpected("a name, a number, 'text' or a [list]");
    }
    advance();
    return accept("(")
        ? Functions.call(source.with(word), sequence(")"))
        : scope -> scope.lookup(word, source.origin());
  }

  private Expression literal(String text) {
    advance();
    return scope -> source.with(text);
  }

  private List<Expression> sequence(String closer) {
    List<Expression> items = new ArrayList<>();
    while (!accept(closer)) {
      items.add(disjunction());
      if (!token.equals(closer) && !accept(",")) {
        throw unexpected("',' or '" + closer + "'");
      }
    }
    return items;
  }

  private Expression negate(Expression inner) {
    return scope -> truth(!inner.evaluate(scope).holds());
  }

  private Expression equality(Expression left, Expression right) {
    return scope -> truth(same(left.evaluate(scope).single(), right.evaluate(scope).single()));
  }

  private Expression membership(Expression item, Expression list) {
    return scope -> {
      Scalar wanted = item.evaluate(scope).single();
      return truth(list.evaluate(scope).texts().stream().anyMatch(other -> same(wanted, other)));
    };
  }

  private static boolean same(Scalar a, Scalar b) {
    boolean versions = VERSION.matcher(a.text()).matches() && VERSION.matcher(b.text()).matches();
    return versions
        ? a.parse(Version::parse).compareTo(b.parse(Version::parse)) == 0
        : a.text().equals(b.text());
  }

  private static Version version(Expression expression, Scope scope) {
    return expression.evaluate(scope).single().parse(Version::parse);
  }

  private Scalar truth(boolean value) {
    return source.with(String.valueOf(value));
  }

  private boolean accept(String wanted) {
    boolean found = token.equals(wanted);
    if (found) {
      advance();
    }
    return found;
  }

  private void expect(String wanted) {
    if (!accept(wanted)) {
      throw unexpected("'" + wanted + "'");
    }
  }

  private void advance() {
    if (++count > MAX_TOKENS || !tokens.find(end)) {
      throw source.error("an expression may have up to " + MAX_TOKENS + " words and signs");
    }
    token = tokens.group(1);
    end = tokens.end();
  }

  private InputException unexpected(String expected) {
    String found = token.isEmpty() ? "the end" : "'" + token + "'";
    return source.error("expected " + expected + ", found " + found + " in: " + source.text());
  }
}
