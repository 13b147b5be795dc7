package dev.varve.builder.attest;

import dev.varve.format.oci.Digest;
import dev.varve.recipe.Pin;
import dev.varve.recipe.Source;
import dev.varve.recipe.plan.RecipeCredentials;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The inputs of one layer's build, for the SBOM and the provenance.
 *
 * @param shipped false for a layer, or a set of packages, that only served the build
 * @param key the digest of its inputs
 * @param content the digest of its normalised tar
 * @param thinnedOut those of its packages that a runtime image keeps nothing of
 */
public record LayerFacts(
    String name,
    boolean shipped,
    Digest key,
    Digest content,
    Map<String, String> parameters,
    List<Source> sources,
    List<Pin> pins,
    Set<Pin> thinnedOut) {
  public LayerFacts {
    parameters = Map.copyOf(RecipeCredentials.REMOVED.in(parameters));
  }
}
