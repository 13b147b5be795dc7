package dev.varve.check;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.varve.recipe.FindingKind;

/**
 * Something that is wrong with an image.
 *
 * @param subject the library, file, layer or pattern that it is about
 * @param layer empty if it concerns the base's files or the image's settings
 * @param message what is wrong, and how to mend it
 */
public record Finding(
    @JsonProperty("kind") FindingKind kind,
    @JsonProperty("subject") String subject,
    @JsonProperty("layer") String layer,
    @JsonProperty("message") String message) {
  /** How {@code allow} names it. */
  public String id() {
    return kind + ":" + subject;
  }

  /** The message, and the id to allow it by. */
  public String warning() {
    return message + ". [" + id() + "]";
  }
}
