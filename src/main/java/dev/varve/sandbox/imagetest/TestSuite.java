package dev.varve.sandbox.imagetest;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import dev.varve.Background;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Globs;
import dev.varve.format.tar.Name;
import dev.varve.gpu.rocm.Targets;
import dev.varve.inspect.check.CheckedImage;
import dev.varve.recipe.ImageTest;
import dev.varve.storage.cache.Cache;
import dev.varve.storage.progress.Event;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.commons.io.function.IOFunction;

/**
 * Runs an image file's tests. Those that pass are cached by the image and the test.
 *
 * @param reuse whether a cached verdict counts
 */
public record TestSuite(
    List<ImageTest> tests, Targets targets, Cache cache, boolean reuse, Consumer<Event> events) {
  /** Enters the key of a verdict. Raise it whenever the same image could get another one. */
  public static final int RULES = 1;

  private static final int AT_ONCE = Math.min(4, Runtime.getRuntime().availableProcessors());

  private record Verdict(List<TestResult> results) {}

  /** All that decides the verdicts besides the image, for a cache key. */
  public List<Object> identity() {
    return List.of(RULES, tests.stream().map(ImageTest::identity).toList(), targets);
  }

  public List<TestResult> run(TestedImage image) throws IOException {
    List<TestResult> results = new ArrayList<>();
    for (ImageTest test : tests) {
      results.addAll(
          test.gpu()
              ? sideBySide(
                  SimulatedGpu.of(targets),
                  gpu ->
                      cached(
                          image,
                          List.of(test.identity(), gpu.target()),
                          () -> run(image, test, Optional.of(gpu))))
              : cached(image, test.identity(), () -> run(image, test, Optional.empty())));
    }
    return results;
  }

  private List<TestResult> run(TestedImage image, ImageTest test, Optional<TestGpu> gpu)
      throws IOException {
    if (test.script().isPresent()) {
      events.accept(
          new Event.Notice(
              "[test%s] running %s"
                  .formatted(gpu.map(one -> " " + one.target()).orElse(""), test.name())));
      TestResult result = CommandTest.of(image, test).run(gpu, Outlets.NONE);
      show(result);
      return List.of(result);
    }
    CheckedImage files = image.files();
    Globs named = Globs.of(test.files());
    Predicate<Name> scope =
        test.files().isEmpty()
            ? file -> files.isReached(file) && !files.isExempt(file)
            : named::matches;
    return new LoadTest(image, scope, test.timeout()).require(gpu.orElseThrow(), this::show);
  }

  /** The load test of some files, which is no failure in itself: it tells what an image can do. */
  public List<TestResult> survey(TestedImage image, Predicate<Name> scope, Targets gpus)
      throws IOException {
    LoadTest test = new LoadTest(image, scope, ImageTest.DEFAULT_TIMEOUT);
    return sideBySide(SimulatedGpu.of(gpus), gpu -> test.run(gpu, this::show));
  }

  /** Fails each result that falls short of a fuller image's, and adds the absent ones. */
  public static List<TestResult> heldTo(List<TestResult> fuller, List<TestResult> results) {
    Map<List<String>, TestResult> held = new LinkedHashMap<>();
    results.forEach(result -> held.put(result.identity(), result));
    String remedy = "; add what it opens to 'runtime', beside 'needed'";
    for (TestResult whole : fuller.stream().filter(TestResult::passed).toList()) {
      List<String> key = whole.identity();
      TestResult thin = held.get(key);
      if (thin == null) {
        held.put(
            key, whole.failing("the whole image has it, and the runtime image does not" + remedy));
      } else if (thin.outcome() == TestResult.Outcome.UNTESTED
          || (thin.passed() && !thin.detail().equals(whole.detail()))) {
        held.put(
            key,
            thin.failing(
                "%s, where the whole image gives: %s%s"
                    .formatted(thin.summary(), whole.summary(), remedy)));
      } else if (thin.passed()) {
        for (String kernel :
            Iterables.limit(
                Sets.difference(whole.kernels().keySet(), thin.kernels().keySet()), 1)) {
          String lost = "the whole image dispatches " + kernel + ", and the runtime image does not";
          held.put(key, thin.failing(lost + remedy));
        }
      }
    }
    return List.copyOf(held.values());
  }

  /** A failure is never cached, and nor is a traced run, whose point is the running. */
  public List<TestResult> cached(
      TestedImage image, Object what, Cache.Computation<List<TestResult>> run) throws IOException {
    if (image.traced()) {
      return run.compute();
    }
    Digest key = Cache.key("test verdict", RULES, image.identity(), what);
    Optional<Verdict> known = reuse ? cache.find(key, Verdict.class) : Optional.empty();
    if (known.isPresent()) {
      return known.get().results();
    }
    List<TestResult> results = run.compute();
    if (results.stream().noneMatch(TestResult::failed)) {
      cache.save(key, new Verdict(results), List.of());
    }
    return results;
  }

  /** The results in the order of the GPUs. */
  public static List<TestResult> sideBySide(
      List<TestGpu> gpus, IOFunction<TestGpu, List<TestResult>> work) throws IOException {
    Map<TestGpu, List<TestResult>> results = new ConcurrentHashMap<>();
    Background.forEach("gpu", AT_ONCE, gpus, gpu -> results.put(gpu, work.apply(gpu)));
    return gpus.stream().flatMap(gpu -> requireNonNull(results.get(gpu)).stream()).toList();
  }

  private void show(TestResult result) {
    events.accept(new Event.Notice(result.line()));
  }
}
