package dev.varve.builder.pipeline;

import static dev.varve.builder.pipeline.MemoryBuilds.built;
import static dev.varve.builder.pipeline.MemoryBuilds.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.varve.recipe.plan.BuildUnit;
import dev.varve.storage.progress.Event;
import dev.varve.storage.progress.LayerReport;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Which steps run when, and with what share of the machine. */
class SchedulingTest extends OnMemoryRunner {

  /** A command that returns only once two steps have called it. */
  private void installMeet() {
    CountDownLatch both = new CountDownLatch(2);
    builds.runner.install(
        "meet",
        () -> {
          both.countDown();
          assertThat(Uninterruptibles.awaitUninterruptibly(both, Duration.ofMinutes(1))).isTrue();
        });
  }

  private List<String> timeline() {
    return builds.events.stream()
        .flatMap(
            event ->
                event instanceof Event.Started started
                    ? Stream.of("start " + started.layer())
                    : event instanceof Event.Finished finished
                        ? Stream.of("end " + finished.layer().name())
                        : Stream.empty())
        .toList();
  }

  @Test
  void siblingsRunTogetherAndEachCanUseAllTheCoresOnceTheOtherEnds() throws IOException {
    installMeet();
    BuildResult result =
        builds.build(
"""
layers:
  - {name: left, needs: [], run: meet && test ! -e /right && echo $JOBS >/left}
  - {name: right, needs: [], run: meet && test ! -e /left && echo $JOBS >/right}
  - {name: top, run: cat /left /right >/seen && echo $JOBS >/top}
""");

    assertThat(run(result, "cat /seen /top")).isEqualTo("4\n4\n4");
  }

  @Test
  void aStepWaitsForItsSiblingRatherThanRunForHoursOnFewerJobs() throws IOException {
    BuildResult result =
        builds.build(
            """
            layers:
              - {name: short, needs: [], run: echo $JOBS >/short}
              - {name: long, needs: [], memory: {compile: 2GB}, run: echo $JOBS >/long}
            """);

    assertThat(run(result, "cat /short /long")).isEqualTo("4\n4");
    assertThat(timeline()).containsExactly("start short", "end short", "start long", "end long");
  }

  @Test
  void parallelRunsStepsTogetherThoughEachGetsFewerJobs() throws IOException {
    installMeet();
    builds.parallel = OptionalInt.of(2);

    BuildResult result =
        builds.build(
            """
            layers:
              - {name: a, needs: [], memory: {compile: 2GB}, run: meet && echo $JOBS >/a}
              - {name: b, needs: [], memory: {compile: 2GB}, run: meet && echo $JOBS >/b}
            """);

    assertThat(run(result, "cat /a /b")).isEqualTo("2\n2");
  }

  @Test
  void makeflagsHasTheJobCountUnlessTheRecipeSetsIt() throws IOException {
    BuildResult result =
        builds.build(
            """
            layers:
              - {name: a, run: echo $MAKEFLAGS >/a}
              - {name: b, build-env: {MAKEFLAGS: -s}, run: echo $MAKEFLAGS >/b}
            """);

    assertThat(run(result, "cat /a /b")).isEqualTo("-j4\n-s");
  }

  @Test
  void parallelLimitsTheStepsAtOnce() throws IOException {
    builds.parallel = OptionalInt.of(1);
    builds.build(
        "layers: [{name: a, needs: [], run: echo >/a}, {name: b, needs: [], run: echo >/b}]");

    assertThat(timeline()).containsExactly("start a", "end a", "start b", "end b");
  }

  @Test
  void aStepWaitsUntilThereIsMemoryForOneJob() throws IOException {
    builds.build(
"""
layers:
  - {name: a, needs: [], memory: {compile: 6GB}, run: echo >/a}
  - {name: b, needs: [], memory: {compile: 6GB}, run: echo >/b}
""");

    assertThat(timeline()).containsExactly("start a", "end a", "start b", "end b");
  }

  @Test
  void afterAFailureTheRunningStepIsKeptAndNothingAboveTheFailureStarts() throws IOException {
    installMeet();
    String yaml =
"""
layers:
  - {name: good, needs: [], run: meet && echo >/good}
  - {name: bad, needs: [], run: meet && echo why && exit %d}
  - {name: top, run: echo >/top}
""";

    assertThatThrownBy(() -> builds.build(yaml.formatted(7)))
        .hasMessageContainingAll("bad failed", "exit code 7", "| why");
    assertThat(timeline()).containsExactlyInAnyOrder("start good", "start bad", "end good");
    assertThat(built(builds.build(yaml.formatted(0))))
        .containsExactly("bad: not built before", "top: not built before");
  }

  @Test
  void onlyBuildsALayerWithItsNeedsAndNoImage() throws IOException {
    String yaml =
"""
layers:
  - {name: a, run: echo >/a}
  - {name: b, run: echo >/b}
  - {name: c, run: echo >/c}
""";

    assertThat(builds.build(yaml, BuildUnit.parse("base")).layers()).isEmpty();
    BuildResult result = builds.build(yaml, BuildUnit.parse("b"));
    assertThat(result.image()).isEmpty();
    assertThat(result.layers()).map(LayerReport::name).containsExactly("a", "b");
  }
}
