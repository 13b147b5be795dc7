package dev.varve.inspect.check;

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
    FindingKind kind, Severity severity, String subject, String layer, String message) {
  /** Whether a finding fails every build, or only a strict one. */
  public enum Severity {
    /** The image cannot do what it says. */
    @JsonProperty("error")
    ERROR,
    @JsonProperty("warning")
    WARNING;

    public static Severity errorIf(boolean matters) {
      return matters ? ERROR : WARNING;
    }
  }

  public static Finding error(FindingKind kind, String subject, String layer, String message) {
    return new Finding(kind, Severity.ERROR, subject, layer, message);
  }

  public static Finding warning(FindingKind kind, String subject, String layer, String message) {
    return new Finding(kind, Severity.WARNING, subject, layer, message);
  }

  public Finding asWarning() {
    return warning(kind, subject, layer, message);
  }

  /** Whether it fails a build that does not allow it. */
  public boolean fails(boolean strict) {
    return strict || severity == Severity.ERROR;
  }

  /** How {@code allow} names it. */
  public String id() {
    return kind + ":" + subject;
  }

  /** The message, and the id to allow it by. */
  public String text() {
    return message + ". [" + id() + "]";
  }
}
