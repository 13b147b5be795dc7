package dev.varve.builder.pipeline;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import dev.varve.InputException;
import dev.varve.VarveException;
import dev.varve.builder.assemble.Assembler;
import dev.varve.builder.assemble.Findings;
import dev.varve.builder.assemble.Thinner;
import dev.varve.builder.assemble.Thinning;
import dev.varve.builder.repack.Repacker;
import dev.varve.builder.slim.ImageSlimmer;
import dev.varve.builder.slim.Saving;
import dev.varve.builder.step.LayerCache;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Image;
import dev.varve.gpu.rocm.Wanted;
import dev.varve.input.resolve.ResolvedImage;
import dev.varve.inspect.check.CheckedImage;
import dev.varve.inspect.check.Finding;
import dev.varve.recipe.Recipe;
import dev.varve.recipe.plan.BuildUnit;
import dev.varve.recipe.plan.Node;
import dev.varve.storage.cache.Cache;
import dev.varve.storage.cache.LayerResult;
import dev.varve.storage.progress.Event;
import dev.varve.storage.progress.LayerReport;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.commons.io.function.IOConsumer;

/**
 * {@code varve build}: makes the missing layers, assembles the image, checks it, tests it and
 * publishes it.
 *
 * @param thinner present for a runtime image
 */
record ImageBuilder(
    ResolvedImage image,
    Scheduler scheduler,
    GpuJobs gpuJobs,
    LayerCache layers,
    Optional<Thinner> thinner,
    Assembler assembler,
    Optional<ImageSlimmer> slimmer,
    Optional<Repacker> repacker,
    Findings findings,
    BuildTests tests,
    Publisher publisher,
    Consumer<Event> events) {
  /** See {@link Pipeline#build}. */
  BuildResult build(List<BuildUnit> only, boolean strictFlag) throws IOException {
    boolean whole = only.isEmpty() || only.stream().anyMatch(BuildUnit.Finishing.class::isInstance);
    boolean strict = strictFlag || image.recipe().policy().strict();
    List<Node> wanted =
        whole ? image.graph().nodes() : image.graph().upTo(BuildUnit.layers(only, image.graph()));

    if (slimmer.isPresent() && image.recipe().targets().isEmpty()) {
      throw new InputException("to slim an image, name its GPUs with 'targets' or --targets");
    }
    // A strict build sends nothing before the image has passed, and a slim or repacked one has
    // other blobs.
    Consumer<List<Descriptor>> sendAhead =
        strict || slimmer.isPresent() || repacker.isPresent() ? blobs -> {} : publisher::sendAhead;
    sendAhead.accept(image.base().layers());
    List<LayerReport> reports = new ArrayList<>();
    for (BuildUnit.GpuJob job : Iterables.filter(only, BuildUnit.GpuJob.class)) {
      reports.add(gpuJobs.run(job));
    }
    Map<String, LayerResult> done =
        makeLayers(wanted, sendAhead, whole ? findings::prepare : cached -> {});
    List<LayerResult> inOrder =
        wanted.stream().map(node -> requireNonNull(done.get(node.name()))).toList();

    Judgement ofLayers = new Judgement(findings.ofLayers(inOrder), strict, List.of());
    Finished finished =
        whole
            ? finish(done, ofLayers)
            : new Finished(Optional.empty(), BuildResult.OtherGpus.NONE, ofLayers);
    for (LayerResult layer : inOrder) {
      layers.complete(layer);
      reports.add(layer.report());
    }
    return new BuildResult(
        finished.image,
        reports,
        finished.otherGpus,
        image.unpinned(),
        finished.judgement.refuses() ? List.of() : publisher.export(inOrder),
        finished.judgement);
  }

  private record Finished(
      Optional<Image> image, BuildResult.OtherGpus otherGpus, Judgement judgement) {}

  private Finished finish(Map<String, LayerResult> done, Judgement ofLayers) throws IOException {
    List<LayerResult> shipped = assembler.shipped(done);
    Thinning thinning = thinner.isPresent() ? thinner.get().of(shipped) : Thinning.NONE;
    Assembler.Assembled assembled = assembler.assemble(shipped, thinning);
    ImageSlimmer.Slimmed slimmed = slimmed(assembled.image());
    Image layered = slimmed.image();

    Cache.Computation<CheckedImage> files =
        Cache.Computation.once(() -> findings.files().of(assembled, layered));
    Findings.Verdict verdict =
        findings.ofImage(assembled, layered, files, slimmed.savings(), thinner.isPresent());
    Judgement judgement = ofLayers.plus(verdict.findings());
    // The check names the layer at fault, so it comes first. The tests run in what ships.
    Image shipping =
        repacker.isPresent() && !judgement.refuses()
            ? repacker.get().repack(layered, /* room= */ 0)
            : layered;
    if (!judgement.refuses()) {
      judgement = judgement.with(tests.run(shipping, files, thinning));
    }
    Image dated = publisher.dated(shipping);
    if (!judgement.refuses()) {
      tests.notePassed(image.shipped(done));
      publisher.publish(dated, thinning, done);
    }
    long leftOut = assembled.leftOut() + Saving.total(slimmed.savings());
    return new Finished(
        Optional.of(dated),
        new BuildResult.OtherGpus(leftOut, slimmer.isPresent() ? 0 : verdict.slimSaves()),
        judgement);
  }

  private ImageSlimmer.Slimmed slimmed(Image whole) throws IOException {
    Recipe recipe = image.recipe();
    Wanted wanted = Wanted.of(recipe.targets(), recipe.keepTargets(), image.environment());
    return slimmer.isPresent()
        ? slimmer.get().slimIfAny(whole, recipe.name(), wanted)
        : new ImageSlimmer.Slimmed(whole, List.of());
  }

  private Map<String, LayerResult> makeLayers(
      List<Node> wanted,
      Consumer<List<Descriptor>> sendAhead,
      IOConsumer<List<LayerResult>> meanwhile)
      throws IOException {
    try {
      return scheduler.run(wanted, layer -> sendAhead.accept(assembler.ready(layer)), meanwhile);
    } catch (VarveException failure) {
      try {
        for (Finding finding : findings.missingKernels(scheduler.finished())) {
          events.accept(new Event.Warning(finding.text()));
        }
      } catch (IOException | VarveException e) {
        failure.addSuppressed(e);
      }
      throw failure;
    }
  }
}
