package dev.varve.sandbox.imagetest;

import dev.varve.recipe.ImageTest;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A command that must succeed in a new container of an image.
 *
 * @param dispatch whether it must dispatch a kernel, if its GPU is simulated
 */
public record CommandTest(
    TestedImage image, String name, List<String> command, boolean dispatch, Duration timeout) {
  private static final int NOT_FOUND = 127;

  /** A script runs as a step's does, or in an image with no bash, under sh. */
  static CommandTest of(TestedImage image, ImageTest test) throws IOException {
    List<String> shell =
        image.files().contents().file("/bin/bash").isPresent()
            ? List.of("/bin/bash", "-euo", "pipefail")
            : List.of("/bin/sh", "-eu");
    List<String> command =
        Stream.concat(shell.stream(), Stream.of("-c", test.script().orElseThrow(), test.name()))
            .toList();
    return new CommandTest(image, test.name(), command, test.dispatch(), test.timeout());
  }

  public TestResult run(Optional<TestGpu> gpu, Outlets shown) throws IOException {
    ImageSandbox.Run run;
    try (ImageSandbox sandbox = new ImageSandbox(image, gpu)) {
      run = sandbox.run(command, timeout, shown);
    }
    Optional<String> failure = failure(run, gpu.filter(SimulatedGpu.class::isInstance).isPresent());
    String label = gpu.map(one -> one.target().toString()).orElse("");
    var outcome = failure.isPresent() ? TestResult.Outcome.FAILED : TestResult.Outcome.PASSED;
    return run.result(name, "", label, outcome, failure.orElse(""));
  }

  private Optional<String> failure(ImageSandbox.Run run, boolean simulated) {
    RunRecord record = run.record();
    if (run.succeeded() && !(simulated && dispatch && record.kernels().isEmpty())) {
      return Optional.empty();
    }
    String fault = run.succeeded() ? "it dispatched no kernel" : "it " + run.ending();
    if (record.limit().isPresent()) {
      return Optional.of(
          fault
              + ". It met a limit of the simulator, so the image may be sound: "
              + record.limit().get());
    }
    if (run.succeeded()) {
      return Optional.of(
          fault
              + ", as when a program has no code for the GPU. If it needs none, say so with --no-dispatch, or 'dispatch: false' in an image file");
    }
    return Optional.of(
        record.kernels().isEmpty() || run.exit().isEmpty() || run.exit().getAsInt() == NOT_FOUND
            ? fault
            : fault
                + ". Its kernels were dispatched, but a simulated GPU computes nothing, so a check of their results fails; skip that where VARVE_SIMULATED_GPU is set");
  }
}
