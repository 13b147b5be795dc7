package dev.varve.sandbox.imagetest;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.varve.format.tar.Name;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Has an image's own runtime load its device code, and call its ROCm libraries.
 *
 * @param scope chooses among the image's binaries
 * @param timeout for each part
 */
public record LoadTest(TestedImage image, Predicate<Name> scope, Duration timeout) {
  public static final String NAME = "load test";

  /** The verdicts on its parts, each of which also goes to {@code progress}. */
  public List<TestResult> run(TestGpu gpu, Consumer<TestResult> progress) throws IOException {
    List<Probe> probes =
        LoadPlan.of(image.files(), scope, gpu.loads(image.files().config().environment()));
    List<TestResult> results = new ArrayList<>();
    String label = gpu.target().toString();
    boolean launches = probes.stream().anyMatch(Probe.Launch.class::isInstance);
    try (ImageSandbox sandbox = launches ? new ImageSandbox(image, Optional.of(gpu)) : null) {
      for (Probe probe : probes) {
        Optional<TestResult> result =
            probe instanceof Probe.Known known
                ? Optional.of(
                    TestResult.of(
                        known.name(),
                        known.subject().toString(),
                        label,
                        known.outcome(),
                        known.detail()))
                : launch((Probe.Launch) probe, requireNonNull(sandbox), label);
        result.ifPresent(progress.andThen(results::add));
      }
    }
    return results;
  }

  /** As {@link #run}, with a failure in place of a verdict on nothing. */
  public List<TestResult> require(TestGpu gpu, Consumer<TestResult> progress) throws IOException {
    List<TestResult> results = run(gpu, progress);
    if (results.stream().allMatch(result -> result.outcome() == TestResult.Outcome.UNTESTED)) {
      String why =
          results.isEmpty()
              ? "there is no program or library with device code to load"
              : "nothing could be tested";
      results.add(TestResult.of(NAME, "", gpu.target().toString(), TestResult.Outcome.FAILED, why));
      progress.accept(results.get(results.size() - 1));
    }
    return results;
  }

  /** Absent for a file that turns out to have no kernels. */
  private Optional<TestResult> launch(Probe.Launch probe, ImageSandbox sandbox, String gpu)
      throws IOException {
    // What earlier runs left in a cache below the image's home would hide a fault.
    Map<String, String> variables =
        new HashMap<>(Map.of("HOME", ImageSandbox.EMPTY_HOME, "AMD_LOG_LEVEL", "1"));
    if (!probe.searched().isEmpty()) {
      Stream<String> own =
          Stream.ofNullable(image.files().config().environment().get("LD_LIBRARY_PATH"));
      variables.put(
          "LD_LIBRARY_PATH", Stream.concat(own, probe.searched().stream()).collect(joining(":")));
    }
    ImageSandbox.Run run = sandbox.probe(probe.command(), variables, timeout);
    return run.record().said("nothing").isPresent()
        ? Optional.empty()
        : Optional.of(judge(probe, run, gpu));
  }

  private static TestResult judge(Probe.Launch probe, ImageSandbox.Run run, String gpu) {
    RunRecord record = run.record();
    BiFunction<TestResult.Outcome, String, TestResult> result =
        (outcome, detail) ->
            run.result(probe.name(), probe.subject().toString(), gpu, outcome, detail);

    String when = record.said("doing").map(" while "::concat).orElse(" before it started");
    String failure = record.said("failed").orElse("it " + run.ending() + when);
    if (record.said("passed").isPresent()) {
      return result.apply(TestResult.Outcome.PASSED, record.said("passed").get());
    }
    if (record.limit().isPresent() && probe.suspicion().isEmpty()) {
      return result.apply(
          TestResult.Outcome.UNTESTED, "a limit of the simulator: " + record.limit().get());
    }
    if (record.said("untested").isPresent()) {
      return result.apply(TestResult.Outcome.UNTESTED, record.said("untested").get());
    }
    if (probe.plugin() && failure.contains("undefined symbol")) {
      return result.apply(
          TestResult.Outcome.UNTESTED, "it is a plug-in, and without its program " + failure);
    }
    return result.apply(
        TestResult.Outcome.FAILED,
        failure
            + probe.suspicion().or(() -> firstError(run.output())).map("; "::concat).orElse(""));
  }

  /** A library that compiles as it runs prints the compiler's reason, and returns only a number. */
  private static Optional<String> firstError(String output) {
    return Pattern.compile("(?m)(?:fatal error|error while loading shared libraries): .*")
        .matcher(output)
        .results()
        .map(MatchResult::group)
        .findFirst();
  }
}
