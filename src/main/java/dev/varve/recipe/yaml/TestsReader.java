package dev.varve.recipe.yaml;

import dev.varve.Durations;
import dev.varve.format.tar.Globs;
import dev.varve.gpu.rocm.Targets;
import dev.varve.recipe.ImageTest;
import dev.varve.recipe.expr.Table;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Reads {@code tests}. */
final class TestsReader {
  private TestsReader() {}

  static List<ImageTest> read(Table image, Targets targets) {
    Map<String, ImageTest> tests = new LinkedHashMap<>();
    for (Table entry : image.tables("tests")) {
      ImageTest test = readOne(entry);
      if (test.gpu() && targets.isEmpty()) {
        throw entry.error(
            "the test '" + test.name() + "' runs for each GPU, so the image needs 'targets'");
      }
      if (tests.put(test.name(), test) != null) {
        throw entry.error(
            "an earlier test is called '" + test.name() + "' too; give one another 'name'");
      }
    }
    return List.copyOf(tests.values());
  }

  private static ImageTest readOne(Table test) {
    Optional<String> script =
        test.has("run") ? Optional.of(test.required("run").text()) : Optional.empty();
    boolean gpu = test.flag("gpu", false);
    if (script.isEmpty() && !gpu) {
      throw test.error("a test needs a script under 'run', or 'gpu: true' for the load test");
    }
    if (script.isPresent() && test.has("files")) {
      throw test.error("'files' is for the load test, which has no 'run'");
    }
    if (test.has("dispatch") && (script.isEmpty() || !gpu)) {
      throw test.error("'dispatch' is for a test with 'run' and 'gpu: true'");
    }
    test.texts("files").forEach(pattern -> pattern.parse(text -> Globs.of(List.of(text))));
    Optional<Duration> timeout = test.text("timeout").map(time -> time.parse(Durations::positive));
    String name = test.required("name").text();
    boolean dispatch = gpu && test.flag("dispatch", true);
    return new ImageTest(
        name,
        script,
        gpu,
        dispatch,
        test.strings("files"),
        timeout.orElse(ImageTest.DEFAULT_TIMEOUT));
  }
}
