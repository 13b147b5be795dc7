package dev.varve.recipe.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.recipe.Layer;
import java.util.List;
import org.junit.jupiter.api.Test;

class MachineTest {
  private static final long GB = 1_000_000_000L;
  private static final Layer.Resources MIOPEN = new Layer.Resources(4 * GB, 32 * GB, true, 0);

  @Test
  void jobsFollowCoresOrMemoryWhicheverRunsOutFirst() {
    assertThat(new Machine(64, 32, 256 * GB).alone(MIOPEN))
        .isEqualTo(new Machine.Jobs(32, 8, 256 * GB));
    assertThat(new Machine(64, 32, 40 * GB).alone(MIOPEN))
        .isEqualTo(new Machine.Jobs(10, 1, 40 * GB));
  }

  @Test
  void aStepAloneGetsOneJobHoweverSmallTheMachine() {
    assertThat(new Machine(2, 1, 2 * GB).alone(MIOPEN))
        .extracting(Machine.Jobs::compile, Machine.Jobs::link)
        .containsExactly(1, 1);
  }

  @Test
  void stepsThatStartTogetherSplitTheMemoryAndNotTheCores() {
    Machine machine = new Machine(16, 8, 32 * GB);

    Machine.Jobs first = machine.share(Layer.Resources.DEFAULT, 16, 4, 0).orElseThrow();
    Machine.Jobs second =
        machine.share(Layer.Resources.DEFAULT, 16, 3, first.memory()).orElseThrow();

    assertThat(List.of(first, second)).containsOnly(new Machine.Jobs(16, 8, 16 * GB));
    assertThat(machine.share(Layer.Resources.DEFAULT, 16, 2, 32 * GB)).isEmpty();
  }

  @Test
  void aStepWaitsOnlyForTheJobsThatItInsistsOn() {
    Machine machine = new Machine(16, 8, 20 * GB);

    assertThat(machine.share(Layer.Resources.DEFAULT, 16, 1, 14 * GB)).isEmpty();
    assertThat(machine.share(Layer.Resources.DEFAULT, 1, 1, 14 * GB))
        .contains(new Machine.Jobs(6, 3, 6 * GB));
  }

  @Test
  void aLinkThatExceedsTheMachineAddsNoCompileJobs() {
    assertThat(new Machine(64, 32, 16 * GB).share(MIOPEN, 4, 2, 0).orElseThrow().compile())
        .isEqualTo(4);
  }
}
