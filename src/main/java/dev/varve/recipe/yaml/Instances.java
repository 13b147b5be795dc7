package dev.varve.recipe.yaml;

import com.google.common.collect.Maps;
import dev.varve.recipe.Layer;
import dev.varve.recipe.expr.Expression;
import dev.varve.recipe.expr.Scalar;
import dev.varve.recipe.expr.Scope;
import dev.varve.recipe.expr.Table;
import dev.varve.recipe.expr.Value;
import dev.varve.recipe.schema.Grammar;
import dev.varve.recipe.schema.ScalarShape;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Expands listed layers: repeats them, binds their parameters and chooses their cases. */
record Instances(
    Scope image,
    Map<String, String> imageParameters,
    List<Assignment> assignments,
    Consumer<String> warnings) {
  List<Instance> of(Definition definition) {
    Table layer = definition.merged();
    Optional<Value> each = layer.get("each");
    if (each.isEmpty()) {
      return instance(definition, layer, definition.name(), Optional.empty()).stream().toList();
    }
    Scope scope = parameters(definition, layer, definition.name()).bind(image, definition.origin());
    List<Instance> repeats = new ArrayList<>();
    Set<String> names = new HashSet<>();
    for (Scalar item : ScalarShape.TEXT_OR_LIST.expand(each.get(), scope).texts()) {
      String name = definition.name() + "/" + safeName(item);
      if (!names.add(name)) {
        throw item.error("two items of 'each' give the name '" + name + "'; keep one");
      }
      instance(definition, layer, name, Optional.of(item)).ifPresent(repeats::add);
    }
    return repeats;
  }

  private static String safeName(Scalar item) {
    String name = item.text().replaceAll("[^A-Za-z0-9._]+", "-").replaceAll("^[-._]+|-$", "");
    if (name.isEmpty()) {
      throw item.error("an item of 'each' needs a letter or a digit, to name its repeat");
    }
    return name;
  }

  private Optional<Instance> instance(
      Definition definition, Table layer, String name, Optional<Scalar> item) {
    Parameters parameters = parameters(definition, layer, name);
    Scope outer = item.map(value -> image.with("item", use -> value)).orElse(image);
    Scope scope = parameters.bind(outer, definition.origin());
    if (!Expression.applies(layer, scope)) {
      return Optional.empty();
    }
    Map<String, String> values =
        new LinkedHashMap<>(Maps.filterKeys(parameters.values(scope), parameters::isVariable));
    item.ifPresent(value -> values.put("item", value.text()));
    Table body = Grammar.BODY.expand(body(definition, scope), scope);
    // Only those that a script reads, so that the others do not enter the layer's key.
    Maps.filterKeys(imageParameters, parameter -> scriptsRead(body, parameter))
        .forEach(values::putIfAbsent);
    return Optional.of(
        new Instance(name, definition.name(), definition.origin().position(), values, body, scope));
  }

  private Parameters parameters(Definition definition, Table layer, String name) {
    Optional<String> group = Optional.of(definition.name());
    return new Parameters(
        layer.tableOrEmpty("parameters"),
        layer.tableOrEmpty("with"),
        assignments.stream()
            .filter(set -> set.layer().equals(group) || set.layer().equals(Optional.of(name)))
            .toList());
  }

  private Table body(Definition definition, Scope scope) {
    Table body = Table.empty(definition.origin());
    for (Table sheet : definition.sheets()) {
      Table own =
          sheet.without(
              "name", "uses", "with", "description", "parameters", "when", "each", "cases");
      body = Grammar.BODY.merge(body, own, false);
      for (Table option : sheet.tables("cases")) {
        if (Expression.applies(option, scope)) {
          report(option, definition, scope);
          body = Grammar.BODY.merge(body, option.without("when", "error", "warning"), true);
        }
      }
    }
    return body;
  }

  /** Messages point at the image file, since that is where the remedy lies. */
  private void report(Table option, Definition definition, Scope scope) {
    Optional<String> error = message(option, "error", scope);
    if (error.isPresent()) {
      throw definition.origin().error(definition.name() + ": " + error.get());
    }
    message(option, "warning", scope)
        .ifPresent(text -> warnings.accept(definition.name() + ": " + text));
  }

  private static Optional<String> message(Table option, String key, Scope scope) {
    return option
        .text(key)
        .map(text -> ScalarShape.TEXT.expand(text, scope).single().text().strip());
  }

  private static boolean scriptsRead(Table body, String parameter) {
    Pattern variable = Pattern.compile("\\b" + Layer.variable(parameter) + "\\b");
    return Stream.of("prepare", "run", "check")
        .flatMap(key -> body.string(key).stream())
        .anyMatch(script -> variable.matcher(script).find());
  }
}
