package dev.varve.builder.pipeline;

import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.builder.assemble.Thinner;
import dev.varve.builder.assemble.Thinning;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.tar.Name;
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
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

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
    if (!options.tests()) {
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
    Stream.concat(
            TestSuite.heldTo(whole.tests(), results).stream(),
            passed.isEmpty()
                ? Stream.empty()
                : suite
                    .cached(tested, List.of(whole.files(), whole.gpus(), passed.size()), load)
                    .stream())
        .forEach(
            result ->
                all.merge(
                    result.identity(), result, (first, second) -> first.failed() ? first : second));
    return List.copyOf(all.values());
  }

  /**
   * The key under which a build notes that it has tested an image of these layers; absent if there
   * is nothing to run. It tells a plan, which assembles no image, whether a job is still to do.
   */
  private Optional<Digest> key(List<LayerResult> shipped) {
    boolean thins = options.runtime() && shipped.stream().anyMatch(Thinner::keepsNeeded);
    if (!thins && (suite.tests().isEmpty() || !options.tests())) {
      return Optional.empty();
    }
    Recipe recipe = resolved.recipe();
    return Optional.of(
        Cache.key(
            "tested",
            resolved.base().content(),
            shipped.stream()
                .map(
                    layer ->
                        List.of(
                            layer.record().content(),
                            layer.node().layer().output().runtime().stream().toList()))
                .toList(),
            settings,
            resolved.shippedTargets(),
            suite.identity(),
            List.of(
                options.runtime(),
                options.slim() || recipe.slim(),
                options.tests(),
                options.packing().maxSize())));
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
