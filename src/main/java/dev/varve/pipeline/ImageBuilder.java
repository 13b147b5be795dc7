package dev.varve.pipeline;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import dev.varve.InputException;
import dev.varve.VarveException;
import dev.varve.assemble.Assembler;
import dev.varve.assemble.Findings;
import dev.varve.cache.LayerResult;
import dev.varve.check.Finding;
import dev.varve.oci.Descriptor;
import dev.varve.plan.BuildUnit;
import dev.varve.plan.Node;
import dev.varve.progress.Event;
import dev.varve.progress.LayerReport;
import dev.varve.recipe.Recipe;
import dev.varve.resolve.ResolvedImage;
import dev.varve.rocm.Wanted;
import dev.varve.slim.ImageSlimmer;
import dev.varve.slim.Saving;
import dev.varve.step.LayerCache;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * {@code varve build}: makes the missing layers, assembles the image, checks it and publishes it.
 */
record ImageBuilder(
    ResolvedImage image,
    Scheduler scheduler,
    GpuJobs gpuJobs,
    LayerCache layers,
    Assembler assembler,
    Findings findings,
    Optional<ImageSlimmer> slimmer,
    Publisher publisher,
    Consumer<Event> events) {
  /** See {@link Pipeline#build}. */
  BuildResult build(List<BuildUnit> only, boolean strictFlag) throws IOException {
    boolean whole = only.isEmpty() || only.contains(BuildUnit.LINKER_CACHE);
    boolean strict = strictFlag || image.recipe().policy().strict();
    List<Node> wanted =
        whole ? image.graph().nodes() : image.graph().upTo(BuildUnit.layers(only, image.graph()));

    if (slimmer.isPresent() && image.recipe().targets().isEmpty()) {
      throw new InputException("to slim an image, name its GPUs with 'targets' or --targets");
    }
    // A strict build sends nothing before the image has passed, and a slim one has other blobs.
    Consumer<List<Descriptor>> sendAhead =
        strict || slimmer.isPresent() ? blobs -> {} : publisher::sendAhead;
    sendAhead.accept(image.base().layers());
    if (whole) {
      scheduler.duringLastStep(findings::warmUp);
    }
    List<LayerReport> reports = new ArrayList<>();
    for (BuildUnit.GpuJob job : Iterables.filter(only, BuildUnit.GpuJob.class)) {
      reports.add(gpuJobs.run(job));
    }
    Map<String, LayerResult> done = makeLayers(wanted, sendAhead);
    List<LayerResult> inOrder =
        wanted.stream().map(node -> requireNonNull(done.get(node.name()))).toList();

    Optional<Assembler.Assembled> assembled =
        whole ? Optional.of(assembler.assemble(done)) : Optional.empty();
    List<Finding> found = findings.of(inOrder, assembled);
    boolean refused = strict && !found.isEmpty();
    if (assembled.isPresent() && !refused) {
      assembled = Optional.of(slimmed(assembled.get()));
      publisher.publish(assembled.get().image(), done);
    }
    for (LayerResult layer : inOrder) {
      layers.complete(layer);
      reports.add(layer.report());
    }
    return new BuildResult(
        assembled.map(Assembler.Assembled::image),
        reports,
        assembled.map(Assembler.Assembled::leftOut).orElse(0L),
        image.pinning().unpinned(),
        refused ? List.of() : publisher.export(inOrder),
        found,
        refused);
  }

  private Assembler.Assembled slimmed(Assembler.Assembled whole) throws IOException {
    if (slimmer.isEmpty()) {
      return whole;
    }
    Recipe recipe = image.recipe();
    Wanted wanted = Wanted.of(recipe.targets(), recipe.keepTargets(), image.environment());
    ImageSlimmer.Slimmed slim = slimmer.get().slimIfAny(whole.image(), recipe.name(), wanted);
    Saving.warnings(slim.savings()).forEach(text -> events.accept(new Event.Warning(text)));
    return new Assembler.Assembled(
        slim.image(),
        whole.leftOut() + Saving.total(slim.savings()),
        whole.selections(),
        whole.linkerCache());
  }

  private Map<String, LayerResult> makeLayers(
      List<Node> wanted, Consumer<List<Descriptor>> sendAhead) throws IOException {
    try {
      return scheduler.run(wanted, layer -> sendAhead.accept(assembler.ready(layer)));
    } catch (VarveException failure) {
      try {
        for (Finding finding : findings.missingKernels(scheduler.finished())) {
          events.accept(new Event.Warning(finding.warning()));
        }
      } catch (IOException | VarveException e) {
        failure.addSuppressed(e);
      }
      throw failure;
    }
  }
}
