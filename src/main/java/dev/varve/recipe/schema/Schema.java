package dev.varve.recipe.schema;

import dev.varve.format.oci.Json;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The JSON Schema of recipes, for editors. */
public final class Schema {
  private Schema() {}

  /** One schema that takes both image files and layer files. */
  public static String json() {
    Map<String, Object> definitions = new HashMap<>();
    List<Object> files =
        List.of(Grammar.IMAGE.schema(definitions), Grammar.LAYER_FILE.schema(definitions));
    String draft = "http://json-schema.org/draft-07/schema#";
    String title = "Varve image or layer file";
    return Json.pretty(
        Map.of("$schema", draft, "title", title, "anyOf", files, "definitions", definitions));
  }
}
