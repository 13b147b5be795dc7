package dev.varve.storage.progress;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import dev.varve.format.oci.Json;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * An {@link Event} as {@code --progress json} prints it.
 *
 * @param size the bytes of a finished layer
 */
public record JsonEvent(String event, String layer, String text, long size) {
  /** Absent for the progress of a transfer. */
  public static Optional<JsonEvent> of(Event event) {
    if (event instanceof Event.Finished finished) {
      LayerReport layer = finished.layer();
      return Optional.of(
          new JsonEvent(
              layer.built() ? "built" : "cached", layer.name(), layer.reason(), layer.size()));
    }
    JsonNode fields = Json.tree(event);
    String text =
        Stream.of("text", "reason", "line", "message")
            .map(name -> fields.path(name).asText())
            .collect(joining());
    String kind = event.getClass().getSimpleName().toLowerCase(Locale.ROOT);
    return Optional.of(new JsonEvent(kind, fields.path("layer").asText(), text, 0))
        .filter(any -> !text.isEmpty());
  }
}
