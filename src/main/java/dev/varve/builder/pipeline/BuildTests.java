package dev.varve.builder.pipeline;

import static dev.varve.builder.pipeline.Options.Flag.NO_TESTS;
import static dev.varve.builder.pipeline.Options.Flag.REPACK;
import static dev.varve.builder.pipeline.Options.Flag.RUNTIME;
import static dev.varve.builder.pipeline.Options.Flag.SLIM;
import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.builder.assemble.Thinner;
import dev.varve.builder.assemble.Thinning;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.tar.Name;
import dev.varve.gpu.rocm.Targets;
import dev.varve.input.resolve.ResolvedImage;
import dev.varve.inspect.check.CheckedImage;
import dev.varve.recipe.Recipe;
import dev.varve.sandbox.Runner;
import dev.varve.sandbox.imagetest.TestResult;
import dev.varve.sandbox.imagetest.TestSuite;
import dev.varve.sandbox.imagetest.TestedImage;
import dev.varve.storage.cache.Cache;
import dev.varve.storage.cache.LayerResult;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The tests of a build's image: those of its file, and for a thinned image the load test too.
 *
 * @param settings the image's
 */
record BuildTests(
    ResolvedImage resolved,
    Options options,
    TestSuite suite,
    ObjectNode settings,
    Runner runner,
    Cache cache) {
  List<TestResult> run(Image image, Cache.Computation<CheckedImage> files, Thinning thinning)
      throws IOException {
    if (options.has(NO_TESTS)) {
      return List.of();
    }
    TestedImage tested = new TestedImage(image, files, runner, /* traced= */ false);
    List<TestResult> results = suite.run(tested);
    Thinning.Baseline whole = thinning.whole();
    if (whole == null) {
      return results;
    }
    Set<Name> loadable = whole.files().stream().map(Name::ofLatin1).collect(toSet());
    Set<List<String>> passed =
        whole.loaded().stream()
            .filter(TestResult::passed)
            .map(TestResult::identity)
            .collect(toSet());
    // What fails in the whole image too is no fault of the thinning.
    Cache.Computation<List<TestResult>> load =
        () ->
            TestSuite.heldTo(whole.loaded(), suite.survey(tested, loadable::contains, whole.gpus()))
                .stream()
                .filter(result -> passed.contains(result.identity()))
                .toList();
    Map<List<String>, TestResult> all = new LinkedHashMap<>();
    List<TestResult> both = new ArrayList<>(TestSuite.heldTo(whole.tests(), results));
    if (!passed.isEmpty()) {
      both.addAll(suite.cached(tested, List.of(whole.files(), whole.gpus(), passed.size()), load));
    }
    both.forEach(
        one -> all.merge(one.identity(), one, (first, next) -> first.failed() ? first : next));
    return List.copyOf(all.values());
  }

  /**
   * The key under which a build notes that it has tested an image of these layers; absent if there
   * is nothing to run. It tells a plan, which assembles no image, whether a job is still to do.
   */
  private Optional<Digest> key(List<LayerResult> shipped) {
    boolean thins =
        options.has(RUNTIME)
            && (shipped.stream().anyMatch(Thinner::keepsNeeded)
                || !resolved.graph().lenders().isEmpty());
    if (!thins && (suite.tests().isEmpty() || options.has(NO_TESTS))) {
      return Optional.empty();
    }
    Recipe recipe = resolved.recipe();
    List<Object> layers = new ArrayList<>();
    for (LayerResult layer : shipped) {
      var kept = layer.node().layer().output().runtime();
      layers.add(List.of(layer.record().content(), kept.stream().toList()));
    }
    boolean slim = options.has(SLIM) || recipe.slim();
    long size = options.packing().maxSize();
    List<Object> how =
        new ArrayList<>(List.of(options.has(RUNTIME), slim, !options.has(NO_TESTS), size));
    how.addAll(recipe.accounts());
    if (options.has(REPACK)) {
      how.add(REPACK);
    }
    resolved.buildBase().ifPresent(build -> how.add(build.base().content()));
    Digest base = resolved.base().content();
    Targets gpus = resolved.shippedTargets();
    return Optional.of(Cache.key("tested", base, layers, settings, gpus, suite.identity(), how));
  }

  void notePassed(List<LayerResult> shipped) throws IOException {
    for (Digest key : key(shipped).stream().toList()) {
      cache.computeIfAbsent(key, Boolean.class, () -> true, any -> List.of());
    }
  }

  /** That key, if no build has noted it. */
  Optional<Digest> missing(List<LayerResult> shipped) throws IOException {
    Optional<Digest> key = key(shipped);
    return key.isPresent() && cache.has(key.get()) ? Optional.empty() : key;
  }
}
