package dev.varve.builder.fleet;

import static dev.varve.builder.fleet.FakeCluster.refusal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.testing.FaultyServer.Response;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Jobs through outages, and between builds. */
class JobsTest extends OnFakeCluster {
  private static final String HOMELESS =
      "{phase: Pending, conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: full}]}";

  @Test
  void aJobOutlastsAnApiServerThatRestarts() throws Exception {
    Build build = new Build().saying("in pod0");
    api.server.on("/pods$|/pods\\?", 1, api.server.restart(Duration.ofMillis(400)));
    api.server.on("/pods$|/pods\\?", 3, (request, normal) -> refusal(503, "starting"));
    api.server.on("/pods$|/pods\\?", 1, (request, normal) -> refusal(403, "no roles yet"));
    build.saying("Trying again for up to 60 s: cannot list pods");
    succeed();

    assertThat(build.size()).isEqualTo(17);
    assertThat(api.created()).isOne();
  }

  @Test
  void afterALongerOutageTheJobStaysForTheNextRun() throws Exception {
    patience = Duration.ofMillis(200);
    Build first = new Build().saying("in pod0");
    api.server.always("GET .*/job$", refusal(503, "away"));
    assertThatThrownBy(first::size).isInstanceOf(IOException.class).hasMessageContaining("away");
    first.close();
    api.server.reset();

    Build second = new Build().saying("in pod0");
    succeed();

    assertThat(second.size()).isEqualTo(17);
    assertThat(api.created()).isOne();
    assertThat(api.hasJob()).isFalse();
  }

  @Test
  void aServerThatNeverAnsweredIsGivenUpAtOnce() {
    api.server.always("", Response.LOST);

    assertThatThrownBy(() -> new Build().size()).hasMessageContaining("tried 4 times");
  }

  @Test
  void aJobWhoseReplyWasLostStillGetsItsSecret() throws Exception {
    api.server.on(
        "POST .*/jobs",
        1,
        (request, normal) -> {
          assertThat(normal.get().status()).isEqualTo(201);
          return Response.LOST;
        });
    new Build().saying("in pod0");

    assertThat(api.created()).isOne();
    assertThat(api.server.requests("POST .*/secrets")).hasSize(1);
  }

  @Test
  void aJobWhoseSecretIsRefusedIsRemoved() {
    api.server.always("/secrets", refusal(403, "forbidden"));

    assertThatThrownBy(() -> new Build().size()).hasMessageContaining("cannot create Secrets");
    assertThat(api.hasJob()).isFalse();
  }

  @Test
  void twoBuildsShareAJobFromBeforeItRuns() throws Exception {
    api.pods(HOMELESS);
    Build one = new Build();
    Build other = new Build();
    one.saying("no node");
    other.saying("no node");
    succeed();

    assertThat(Math.max(one.size(), other.size())).isEqualTo(17);
    assertThat(api.created()).isOne();
    assertThat(api.server.requests("POST .*/secrets")).hasSize(1);
    assertThat(api.hasJob()).isFalse();
  }

  @Test
  void aWaitingJobWithOtherSettingsIsReplacedAndItsBuildGoesOn() throws Exception {
    api.pods(HOMELESS);
    Build one = new Build(Map.of("pool", "none")).saying("no node");
    Build other = new Build().saying("no node");
    one.saying("starting again");
    succeed();

    assertThat(other.size()).isEqualTo(17);
    assertThat(one.size()).isIn(0L, 17L);
  }

  @Test
  void ctrlCRemovesOnlyOwnJobsAndTheOtherBuildStartsItsOwn() throws Exception {
    Build owner = new Build().saying("in pod0");
    Build leaving = new Build().saying("in pod0");
    Build staying = new Build(Map.of("pool", "other")).saying("in pod0");
    leaving.cluster.stop();
    assertThat(api.server.requests("DELETE")).isEmpty();

    owner.cluster.stop();
    until(() -> api.server.requests("POST .*/secrets").size() == 2);
    succeed();

    assertThat(staying.size()).isEqualTo(17);
    assertThat(api.created()).isEqualTo(2);
  }

  @Test
  void theFailureOfAnotherRunsJobIsNotTakenForOnesOwn() throws Exception {
    new Build().saying("in pod0").close();
    Build second = new Build().saying("in pod0");
    api.end("Failed", "PodFailurePolicy");
    until(() -> api.created() == 2);
    succeed();

    assertThat(second.size()).isEqualTo(17);
  }

  @Test
  void norIsItsSuccessIfTheCacheLacksTheLayer() throws Exception {
    new Build().saying("in pod0").close();
    api.end("Complete", "CompletionsReached");
    Build second = new Build();
    until(() -> api.created() == 2);
    succeed();

    assertThat(second.size()).isEqualTo(17);
  }
}
