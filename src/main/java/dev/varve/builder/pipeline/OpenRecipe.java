package dev.varve.builder.pipeline;

import dev.varve.format.oci.Image;
import dev.varve.input.source.Sources;
import dev.varve.recipe.Os;
import dev.varve.recipe.Recipe;
import dev.varve.storage.store.Downloads;
import java.util.Optional;

/**
 * An image file that has met its base, for a tool that works on it without running a step.
 *
 * @param baseName what an engine would call the base, if it can name it
 */
public record OpenRecipe(
    Recipe recipe,
    Image base,
    Optional<String> baseName,
    Os system,
    Downloads downloads,
    Sources sources) {}
