package dev.varve.recipe.yaml;

import dev.varve.InputException;
import dev.varve.recipe.expr.Origin;
import dev.varve.recipe.expr.Scalar;
import dev.varve.recipe.expr.Value;
import java.util.Optional;

/**
 * One {@code --set}. Its value is taken literally.
 *
 * @param layer absent for a parameter of the image file
 */
record Assignment(Optional<String> layer, String parameter, Scalar value) {
  static Assignment parse(String text) {
    String[] pair = text.split("=", 2);
    if (pair.length < 2) {
      throw new InputException(
          "--set " + text + ": expected LAYER.PARAMETER=VALUE or PARAMETER=VALUE");
    }
    int dot = pair[0].lastIndexOf('.');
    return new Assignment(
        dot < 0 ? Optional.empty() : Optional.of(pair[0].substring(0, dot)),
        pair[0].substring(dot + 1),
        new Scalar(pair[1], Origin.ofOption("--set " + pair[0])));
  }

  /** The value for a parameter of this type: a list is written {@code [a, b]}. */
  Value as(Parameter.Type type) {
    return type == Parameter.Type.LIST && value.text().startsWith("[")
        ? Yaml.parse(value.text(), value.origin())
        : value;
  }
}
