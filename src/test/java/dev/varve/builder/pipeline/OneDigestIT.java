package dev.varve.builder.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.FaultyRegistry;
import dev.varve.testing.Seeds;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * After any edit, a warm store, its stamp, a fresh store with the registry cache, and {@code
 * --no-cache} give one digest, and they take turns on the two runners. The long run takes its seeds
 * from {@code -Dvarve.seeds=FIRST-LAST}.
 */
class OneDigestIT {
  @TempDir Path folder;

  @Test
  void afterAFewEdits() throws IOException {
    check(1, 4);
  }

  static LongStream seeds() {
    return Seeds.range("1-25");
  }

  @Tag("long")
  @ParameterizedTest
  @MethodSource("seeds")
  void afterManyEdits(long seed) throws IOException {
    check(seed, 20);
  }

  private void check(long seed, int edits) throws IOException {
    Random random = new Random(new SplittableRandom(seed).nextLong());
    RandomProject project = new RandomProject(random);
    Workdir warm = Workdir.in(folder.resolve("warm"));
    Workdir uncached = Workdir.in(folder.resolve("uncached"));
    warm.environment().put("VARVE_RUNNER", seed % 2 == 0 ? "engine" : "native");
    uncached.environment().put("VARVE_RUNNER", seed % 2 == 0 ? "native" : "engine");
    try (FaultyRegistry registry = new FaultyRegistry()) {
      String cache = "--cache=" + registry.address() + "/cache";
      build(project, warm, cache, "--cache-mounts");
      untilStamped(project, warm);
      for (int edit = 1; edit <= edits; edit++) {
        String before = project.toString();
        project.edit();
        Workdir fresh = Workdir.in(folder.resolve("fresh" + edit));
        fresh.environment().put("VARVE_RUNNER", edit % 2 == 0 ? "engine" : "native");
        // Half of the time the fresh store builds the edit itself, on the layers and mounts of
        // others.
        boolean freshFirst = random.nextBoolean();
        List<String> results = new ArrayList<>();
        if (freshFirst) {
          results.add(build(project, fresh, cache, "--cache-mounts", "--cache-read-only"));
        }
        results.add(build(project, warm, cache, "--cache-mounts"));
        results.addAll(untilStamped(project, warm));
        if (!freshFirst) {
          results.add(build(project, fresh, cache));
        }

        assertThat(results)
            .as("seed %d, edit %d, from%n%s%nto%n%s", seed, edit, before, project)
            .containsOnly(build(project, uncached, "--no-cache"));
        forget(fresh);
        registry.server().reset();
      }
    } finally {
      forget(warm);
      forget(uncached);
    }
  }

  /** A build that writes no cache leaves a stamp. The first meets that of before the edit. */
  private static List<String> untilStamped(RandomProject project, Workdir workdir)
      throws IOException {
    List<String> results = new ArrayList<>();
    boolean stamped = false;
    while (!stamped) {
      assertThat(results).as("builds that left no stamp").hasSizeLessThan(20);
      Workdir.Outcome outcome = run(project, workdir);
      stamped = outcome.err().contains("Nothing has changed.");
      results.add(outcome.digest() + " " + outcome.findings());
    }
    return results;
  }

  /** The digest and the findings. */
  private static String build(RandomProject project, Workdir workdir, String... options)
      throws IOException {
    Workdir.Outcome outcome = run(project, workdir, options);
    return outcome.digest() + " " + outcome.findings();
  }

  /** With only {@code --export}, the image is sent nowhere. */
  private static Workdir.Outcome run(RandomProject project, Workdir workdir, String... options)
      throws IOException {
    project.write(workdir);
    Stream<Object> build =
        Stream.of("build", workdir.path("image.yaml"), "--json", "--export", workdir.path("none"));
    return workdir.varve(Stream.concat(build, Stream.of(options)).toArray());
  }

  private static void forget(Workdir workdir) {
    workdir.varve("gc", "--max-size", "0").succeeded();
  }
}
