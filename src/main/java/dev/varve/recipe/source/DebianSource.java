package dev.varve.recipe.source;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Json;
import java.util.Optional;

/**
 * The upstream tarball of a Debian source package, from the mirror that the base uses. apt resolves
 * it in a sandbox, as it does a package.
 */
public record DebianSource(String name, String suite, Optional<Digest> sha256, String into)
    implements Source {
  @Override
  public String origin() {
    return "Debian source " + name + " of " + suite;
  }

  @Override
  public ObjectNode json() {
    ObjectNode json = Json.object().put("debian", name).put("suite", suite);
    sha256.ifPresent(digest -> json.put("sha256", digest.hex()));
    return json;
  }

  @Override
  public <T, E extends Exception> T accept(Visitor<T, E> visitor) throws E {
    return visitor.debian(this);
  }
}
