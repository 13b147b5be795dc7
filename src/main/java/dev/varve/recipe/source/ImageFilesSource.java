package dev.varve.recipe.source;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Json;
import java.util.List;
import java.util.Optional;

/**
 * Files of another image, as {@code COPY --from} takes them.
 *
 * @param files absolute paths or patterns; of a folder, the contents are taken
 */
public record ImageFilesSource(Base image, List<String> files, String into, Optional<SourcePin> pin)
    implements Source.Moving {
  @Override
  public String origin() {
    return String.join(" ", files)
        + " of "
        + image.describe()
        + pin.map(known -> " " + known.id()).orElse("");
  }

  @Override
  public Optional<Base> fromImage() {
    return Optional.of(image);
  }

  @Override
  public Optional<Digest> recordKey() {
    return Optional.of(
        Digest.of(Json.bytes(List.of("image files 1", pin.map(SourcePin::id).orElse(""), files))));
  }

  @Override
  public boolean moves() {
    return true;
  }

  @Override
  public boolean isRemote() {
    return image instanceof Base.Registry;
  }

  /** As with a base, only a registry serves any image but today's. */
  @Override
  public boolean servesOldPins() {
    return isRemote();
  }

  @Override
  public String query() {
    return image.toString();
  }

  @Override
  public ImageFilesSource withPin(Optional<SourcePin> other) {
    return new ImageFilesSource(image, files, into, other);
  }

  @Override
  public ObjectNode json() {
    ObjectNode json = Json.object().put("image", image.describe());
    json.set("files", Json.tree(files));
    pin.ifPresent(known -> json.put("digest", known.id()));
    return json;
  }

  @Override
  public <T, E extends Exception> T accept(Visitor<T, E> visitor) throws E {
    return visitor.image(this);
  }
}
