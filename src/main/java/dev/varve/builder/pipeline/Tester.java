package dev.varve.builder.pipeline;

import dev.varve.format.oci.Image;
import dev.varve.format.oci.Platform;
import dev.varve.format.tar.Globs;
import dev.varve.inspect.check.CheckedImage;
import dev.varve.inspect.check.CheckedLayer;
import dev.varve.sandbox.imagetest.CommandTest;
import dev.varve.sandbox.imagetest.LoadTest;
import dev.varve.sandbox.imagetest.Outlets;
import dev.varve.sandbox.imagetest.TestGpu;
import dev.varve.sandbox.imagetest.TestResult;
import dev.varve.sandbox.imagetest.TestSuite;
import dev.varve.sandbox.imagetest.TestedImage;
import dev.varve.storage.cache.BlobIndexes;
import dev.varve.storage.cache.Cache;
import dev.varve.storage.progress.Event;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.commons.io.function.IOFunction;

/** {@code varve test}: opens any image, and runs the load test or a command in it. */
public record Tester(Services services) {

  /** Each GPU gets the load test of all but the {@code exempt} files. */
  public List<TestResult> load(String name, List<TestGpu> gpus, Globs exempt, Duration timeout)
      throws IOException {
    Consumer<TestResult> progress =
        result -> services.events().accept(new Event.Notice(result.line()));
    return with(
        name,
        image -> {
          LoadTest test = new LoadTest(image, file -> !exempt.matches(file), timeout);
          return TestSuite.sideBySide(gpus, gpu -> test.require(gpu, progress));
        });
  }

  /** The GPUs take turns, so that their output stays apart. */
  public List<TestResult> run(
      String name,
      List<TestGpu> gpus,
      List<String> command,
      boolean dispatch,
      Duration timeout,
      Outlets shown)
      throws IOException {
    IOFunction<TestedImage, List<TestResult>> run =
        image -> {
          CommandTest test = new CommandTest(image, command.get(0), command, dispatch, timeout);
          List<TestResult> results = new ArrayList<>();
          image.load();
          for (TestGpu gpu : gpus) {
            services
                .events()
                .accept(
                    new Event.Handover("[test " + gpu.target() + "] running " + command.get(0)));
            results.add(test.run(Optional.of(gpu), shown));
          }
          return results;
        };
    return with(name, run);
  }

  private List<TestResult> with(String name, IOFunction<TestedImage, List<TestResult>> work)
      throws IOException {
    try (Services.Transfers via = services.transfers()) {
      Image image = services.images().open(name, via.blobs());
      image.config().platform().require(Platform.LINUX_AMD64, "tests");
      BlobIndexes indexes =
          new BlobIndexes(services.store(), via.blobs(), via.cache(), services.events());
      Cache.Computation<CheckedImage> files =
          () -> new CheckedImage(CheckedLayer.of(image, indexes.of(image)), image.config());
      return work.apply(new TestedImage(image, files, services.runner(), /* traced= */ false));
    }
  }
}
