package dev.varve.recipe.yaml;

import com.google.common.base.Suppliers;
import dev.varve.recipe.Layer;
import dev.varve.recipe.expr.ExpressionParser;
import dev.varve.recipe.expr.Origin;
import dev.varve.recipe.expr.Scalar;
import dev.varve.recipe.expr.Scope;
import dev.varve.recipe.expr.Spelling;
import dev.varve.recipe.expr.Table;
import dev.varve.recipe.expr.Value;
import dev.varve.recipe.schema.ScalarShape;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/** The parameters of an image file or a layer, and the values given for them. */
final class Parameters {
  private static final Set<String> BUILT_IN = Set.of("system", "targets", "item");

  private final Table declarations;
  private final Table given;
  private final List<Assignment> assignments;

  Parameters(Table declarations, Table given, List<Assignment> assignments) {
    this.declarations = declarations;
    this.given = given;
    this.assignments = assignments;
    checkNames();
    given.forEach(this::requireDeclared);
    assignments.forEach(assignment -> requireDeclared(assignment.parameter(), assignment.value()));
  }

  /**
   * Adds the parameters to a scope. A default sees those declared before it and a given value sees
   * only the outer scope, so no cycle can be written.
   *
   * @param user the place that has to give the required ones
   */
  Scope bind(Scope outer, Origin user) {
    Scope scope = outer;
    for (String name : declarations.entries().keySet()) {
      Scope earlier = scope;
      Supplier<Value> value = Suppliers.memoize(() -> valueOf(name, outer, earlier, user));
      scope = scope.with(name, use -> value.get());
    }
    return scope;
  }

  /** Each parameter's value in a scope that {@link #bind} made, a list's items on a line each. */
  Map<String, String> values(Scope scope) {
    return declarations.read(
        (name, declaration) ->
            String.join("\n", scope.lookup(name, declaration.origin()).strings()));
  }

  /** Whether a layer's scripts get a parameter. Any other acts only through expressions. */
  boolean isVariable(String name) {
    return declarations.tableOrEmpty(name).flag("variable", true);
  }

  private Value valueOf(String name, Scope outer, Scope earlier, Origin user) {
    Table declaration = declarations.tableOrEmpty(name);
    Parameter parameter = Parameter.of(name, declaration);
    Value value =
        assignments.stream()
            .filter(assignment -> assignment.parameter().equals(name))
            .reduce((first, last) -> last)
            .map(assignment -> assignment.as(parameter.type()))
            .or(() -> given.get(name).map(written -> expand(written, outer)))
            .or(() -> declaration.get("default").map(written -> expand(written, earlier)))
            .orElse(new Scalar("", user));
    if (parameter.required() && value.texts().isEmpty()) {
      throw user.error(
          "the parameter '" + name + "' needs a value; give one under 'with' or by --set");
    }
    return parameter.accept(value);
  }

  private static Value expand(Value written, Scope scope) {
    return ScalarShape.TEXT_OR_LIST.expand(written, scope);
  }

  private void checkNames() {
    Map<String, String> variables = new HashMap<>();
    declarations.forEach(
        (name, declaration) -> {
          if (BUILT_IN.contains(name) || ExpressionParser.isReserved(name)) {
            throw declaration.error(
                "'" + name + "' has a meaning in expressions; choose another name");
          }
          String variable = Layer.variable(name);
          String twin = variables.put(variable, name);
          if (twin != null) {
            throw declaration.error(
                "'%s' and '%s' would both be $%s; rename one".formatted(twin, name, variable));
          }
        });
  }

  private void requireDeclared(String name, Value value) {
    if (!declarations.has(name)) {
      String hint = Spelling.hint(name, declarations.entries().keySet());
      throw value.error("unknown parameter '" + name + "'" + hint);
    }
  }
}
