package dev.varve.recipe.expr;

import java.util.ArrayList;
import java.util.List;

/** A parsed expression. Parsing comes first, so that a slip shows even in a case not taken. */
@FunctionalInterface
public interface Expression {
  String OPEN = "${{";
  String CLOSE = "}}";

  Value evaluate(Scope scope);

  /** Reads a {@code when}, with or without <code>${{ }}</code> around it. */
  static Expression condition(Scalar source) {
    return source.text().strip().startsWith(OPEN)
        ? template(source.with(source.text().strip()))
        : new ExpressionParser(source, 0).until("");
  }

  /** Whether a mapping's {@code when}, if it has one, holds. */
  static boolean applies(Table table, Scope scope) {
    return table
        .get("when")
        .map(when -> condition(when.single()).evaluate(scope).holds())
        .orElse(true);
  }

  /** Reads text with expressions in it. One that stands alone may give a list. */
  static Expression template(Scalar source) {
    String text = source.text();
    List<Expression> parts = new ArrayList<>();
    int at = 0;
    while (at < text.length()) {
      if (text.startsWith(OPEN, at)) {
        ExpressionParser parser = new ExpressionParser(source, at + OPEN.length());
        parts.add(parser.until(CLOSE));
        at = parser.end();
      } else {
        int open = text.indexOf(OPEN, at);
        Scalar literal = source.with(text.substring(at, open < 0 ? text.length() : open));
        parts.add(scope -> literal);
        at += literal.text().length();
      }
    }
    return parts.size() == 1 ? parts.get(0) : scope -> concatenate(parts, scope, source);
  }

  private static Scalar concatenate(List<Expression> parts, Scope scope, Scalar source) {
    StringBuilder text = new StringBuilder();
    Origin origin = source.origin();
    for (Expression part : parts) {
      if (!(part.evaluate(scope) instanceof Scalar piece)) {
        throw source.error("a list cannot be part of a text; use join(LIST, ' ')");
      }
      if (text.isEmpty()) {
        // A path is relative to the file that wrote its beginning.
        origin = new Origin(origin.position(), piece.origin().folder(), origin.builtIn());
      }
      text.append(piece.text());
    }
    return new Scalar(text.toString(), origin);
  }
}
