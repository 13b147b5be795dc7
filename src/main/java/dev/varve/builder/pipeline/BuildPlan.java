package dev.varve.builder.pipeline;

import dev.varve.format.oci.Digest;
import dev.varve.recipe.Os;
import dev.varve.recipe.Recipe;
import dev.varve.recipe.plan.BuildUnit;
import dev.varve.recipe.plan.Machine;
import dev.varve.recipe.plan.Node;
import dev.varve.recipe.stage.CompiledStages;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What a build would do.
 *
 * @param system absent while nothing says what the base is
 * @param buildBase present if {@code base} is a runtime base
 * @param stages present for a Dockerfile
 * @param diskNeeded bytes for the store and the engine together, for the layers whose size is known
 * @param unsized layers to build that have no earlier build and no stated size
 * @param imageDisk what it takes to store and unpack the image, as far as its layers are cached
 * @param ready what is missing and waits for nothing else, by a key that other images share if they
 *     share the work
 */
public record BuildPlan(
    Recipe recipe,
    String base,
    boolean baseCached,
    Optional<Os> system,
    Optional<String> buildBase,
    Optional<CompiledStages> stages,
    List<Entry> layers,
    long diskNeeded,
    long diskFree,
    List<String> unsized,
    long imageDisk,
    Map<Digest, BuildUnit> ready) {
  /** Whether a layer's step would run. */
  public enum Status {
    CACHED,
    BUILD,
    /** It runs unless the layers that it waits for come out as they were. */
    DEPENDS
  }

  /**
   * One layer.
   *
   * @param jobs its share of this machine when it runs alone
   * @param disk the bytes that building it takes on a machine that has nothing, as far as is known
   * @param key known once all its needs are cached
   */
  public record Entry(
      Node node,
      Status status,
      String reason,
      Machine.Jobs jobs,
      long disk,
      Map<String, String> environment,
      Optional<Digest> key) {}
}
