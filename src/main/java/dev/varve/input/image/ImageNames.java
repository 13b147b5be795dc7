package dev.varve.input.image;

import dev.varve.InputException;
import dev.varve.storage.registry.Reference;
import java.util.List;
import java.util.Locale;

/** The names that an image is given. */
public final class ImageNames {
  private ImageNames() {}

  public static Reference destination(String text) {
    Reference reference = Reference.parse(text);
    if (reference.digest().isPresent()) {
      throw new InputException(
          "'" + text + "' names a digest, which follows from the image; give a tag");
    }
    return reference;
  }

  /** A name as it is if it has a tag, or else with each of {@code tags}. */
  public static List<String> tagged(String text, List<String> tags) {
    boolean hasTag = text.endsWith(":" + destination(text).qualifier());
    return hasTag ? List.of(text) : tags.stream().map(tag -> text + ":" + tag).toList();
  }

  /** As much of a file's name as an image's may hold. */
  public static String ofFile(String name) {
    String plain =
        name.toLowerCase(Locale.ROOT)
            .replaceAll("[^a-z0-9]{2,}|[^a-z0-9._-]", "-")
            .replaceAll("^[^a-z0-9]|[^a-z0-9]$", "");
    return plain.isEmpty() ? "image" : plain;
  }
}
