package dev.varve.input.resolve;

import static java.util.Objects.requireNonNull;

import dev.varve.format.layer.Part;
import dev.varve.gpu.rocm.GfxOverride;
import dev.varve.gpu.rocm.KernelFiles;
import dev.varve.gpu.rocm.Targets;
import dev.varve.input.lock.Pinning;
import dev.varve.recipe.Os;
import dev.varve.recipe.Recipe;
import dev.varve.recipe.plan.Environment;
import dev.varve.recipe.plan.Graph;
import dev.varve.recipe.plan.Node;
import dev.varve.storage.cache.LayerResult;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * An image file with everything settled that needs no step to run.
 *
 * @param base the one that it ships on
 * @param system absent only in a plan, while nothing says what the base is
 * @param stages present for a Dockerfile, whose {@code base} is that of its target
 */
public record ResolvedImage(
    Recipe recipe,
    Graph graph,
    ResolvedBase base,
    Optional<Os> system,
    Optional<BuildBase> buildBase,
    Pinning pinning,
    Optional<ResolvedStages> stages) {
  /** What the layers are built on, where the image ships on another base. */
  public record BuildBase(ResolvedBase base, Optional<Os> system) {}

  /** What a layer's step runs on. */
  public ResolvedBase baseOf(Node node) {
    return buildBase.filter(any -> !node.isRuntimeTwin()).map(BuildBase::base).orElse(base);
  }

  public Optional<Os> systemOf(Node node) {
    return buildBase.filter(any -> !node.isRuntimeTwin()).map(BuildBase::system).orElse(system);
  }

  /** The one that it ships on, and any other that it is built on. */
  public List<ResolvedBase> bases() {
    return Stream.concat(Stream.of(base), buildBase.map(BuildBase::base).stream()).toList();
  }

  /** False in a plan, while a base or a pin is in no cache. */
  public boolean isKnown() {
    return bases().stream().allMatch(ResolvedBase::isKnown)
        && stages.map(ResolvedStages::isKnown).orElse(true);
  }

  /** What may come out differently on another day. */
  public List<String> unpinned() throws IOException {
    return stages.isPresent() ? stages.get().unpinned() : pinning.unpinned();
  }

  /** The GPUs whose kernels ship; none means all. */
  public Targets shippedTargets() {
    return recipe.targets().isEmpty() ? Targets.NONE : recipe.targets().plus(keptTargets());
  }

  /** The GPUs whose kernels a layer's step sees; none means all. */
  public Targets visibleTargets(Node node) {
    return node.layer().hip().map(hip -> hip.targets().plus(keptTargets())).orElse(Targets.NONE);
  }

  /** The GPUs whose kernels will be loaded where the image runs. */
  public Targets effectiveTargets() {
    return GfxOverride.effective(recipe.targets(), environment());
  }

  /** The finished image's variables. */
  public Map<String, String> environment() {
    return stages.isPresent()
        ? base.config().withSettings(stages.get().compiled().settings()).environment()
        : Environment.ofImage(base.config().environment(), graph, recipe, buildBase.isPresent());
  }

  private Targets keptTargets() {
    return recipe.keepTargets().plus(GfxOverride.all(environment()));
  }

  /** Names a layer among those of other images. */
  public String fullName(Node node) {
    return recipe.name() + " " + node.name();
  }

  /** Those of the finished layers that the image holds, lowest first. */
  public List<LayerResult> shipped(Map<String, LayerResult> done) {
    return graph.shipped().stream().map(node -> requireNonNull(done.get(node.name()))).toList();
  }

  public boolean ships(Part part) {
    return part.slice().isEmpty() || KernelFiles.serves(part.slice(), shippedTargets());
  }
}
