package dev.varve.builder.attest;

import dev.varve.format.oci.Digest;
import dev.varve.recipe.Os;
import dev.varve.recipe.Pin;
import dev.varve.recipe.plan.RecipeCredentials;
import dev.varve.recipe.source.Source;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The inputs of one layer's build, for the SBOM and the provenance.
 *
 * @param shipped false for a layer, or a set of packages, that only served the build
 * @param key the digest of its inputs
 * @param content the digest of its normalised tar
 * @param system that of the base that it was built on
 * @param thinnedOut those of its packages that a runtime image keeps nothing of
 */
public record LayerFacts(
    String name,
    boolean shipped,
    Digest key,
    Digest content,
    Map<String, String> parameters,
    Os system,
    List<Source> sources,
    Map<Source, Checkout> checkouts,
    List<Pin> pins,
    Set<Pin> thinnedOut) {
  /**
   * A local source.
   *
   * @param content the digest of its list of names, modes and hashes
   * @param commit that of the checkout that it lies in, whatever has been edited since; empty for
   *     none
   */
  public record Checkout(Digest content, String commit) {}

  public LayerFacts {
    parameters = Map.copyOf(RecipeCredentials.REMOVED.in(parameters));
  }
}
