package dev.varve.recipe.yaml;

import java.util.List;
import java.util.Optional;

/**
 * What the command line changes in an image file. Its paths are relative to the working folder.
 *
 * @param sets each {@code LAYER.PARAMETER=VALUE}, or {@code PARAMETER=VALUE} for the image's own
 */
public record Overrides(Optional<String> base, Optional<String> targets, List<String> sets) {
  public static final Overrides NONE = new Overrides(Optional.empty(), Optional.empty(), List.of());
}
