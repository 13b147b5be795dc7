package dev.varve.recipe.source;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.format.oci.Json;
import java.util.List;

/**
 * What a layer exports.
 *
 * @param name as the recipe writes it
 * @param layers those that answer to it: one, or each repeat
 */
public record LayerSource(String name, List<String> layers, String into) implements Source {
  @Override
  public String origin() {
    return "the exports of a layer";
  }

  @Override
  public boolean isFetched() {
    return false;
  }

  @Override
  public ObjectNode json() {
    return Json.object().put("layer", name);
  }

  @Override
  public <T, E extends Exception> T accept(Visitor<T, E> visitor) throws E {
    return visitor.layer(this);
  }
}
