package dev.varve.pipeline;

import dev.varve.cache.BadBlobs;
import dev.varve.cache.BlobFetcher;
import dev.varve.cache.BlobIndexes;
import dev.varve.cache.Cache;
import dev.varve.check.CheckedImage;
import dev.varve.check.CheckedLayer;
import dev.varve.image.ImageSources;
import dev.varve.imagetest.CommandTest;
import dev.varve.imagetest.LoadTest;
import dev.varve.imagetest.Outlets;
import dev.varve.imagetest.TestGpu;
import dev.varve.imagetest.TestResult;
import dev.varve.imagetest.TestSuite;
import dev.varve.imagetest.TestedImage;
import dev.varve.oci.Image;
import dev.varve.oci.Platform;
import dev.varve.progress.Event;
import dev.varve.registry.Registries;
import dev.varve.sandbox.Runner;
import dev.varve.store.Store;
import dev.varve.tar.Globs;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** {@code varve test}: opens any image, and runs the load test or a command in it. */
public record Tester(
    Store store,
    ImageSources sources,
    Registries registries,
    Runner runner,
    Consumer<Event> events) {
  private interface Work {
    List<TestResult> on(TestedImage image) throws IOException;
  }

  /** Each GPU gets the load test of all but the {@code exempt} files. */
  public List<TestResult> load(String name, List<TestGpu> gpus, Globs exempt, Duration timeout)
      throws IOException {
    Consumer<TestResult> progress = result -> events.accept(new Event.Notice(result.line()));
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
      CommandTest.Dispatch dispatch,
      Duration timeout,
      Outlets shown)
      throws IOException {
    return with(
        name,
        image -> {
          CommandTest test = new CommandTest(image, command.get(0), command, dispatch, timeout);
          List<TestResult> results = new ArrayList<>();
          image.load();
          for (TestGpu gpu : gpus) {
            events.accept(
                new Event.Handover("[test " + gpu.target() + "] running " + command.get(0)));
            results.add(test.run(Optional.of(gpu), shown));
          }
          return results;
        });
  }

  private List<TestResult> with(String name, Work work) throws IOException {
    try (BlobFetcher blobs = new BlobFetcher(store, registries, new BadBlobs(), events);
        Cache cache = new Cache(store, blobs, Optional.empty())) {
      Image image = sources.open(name, blobs);
      image.config().platform().require(Platform.LINUX_AMD64, "tests");
      BlobIndexes indexes = new BlobIndexes(store, blobs, cache, events);
      Cache.Computation<CheckedImage> files =
          () -> new CheckedImage(CheckedLayer.of(image, indexes.of(image)), image.config());
      return work.on(new TestedImage(image, files, runner, /* traced= */ false));
    }
  }
}
