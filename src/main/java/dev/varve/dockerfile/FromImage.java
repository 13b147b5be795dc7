package dev.varve.dockerfile;

import dev.varve.oci.Image;
import dev.varve.recipe.Os;
import java.util.Optional;

/**
 * The base image of an exported Dockerfile.
 *
 * @param name what {@code FROM} can call it; without one, its files go into the context
 */
public record FromImage(Optional<String> name, Image image, Optional<Os> system) {}
