package dev.varve.builder.fleet;

import static dev.varve.builder.fleet.FakeCluster.RUNNING;
import static dev.varve.builder.fleet.FakeCluster.exited;
import static dev.varve.builder.fleet.FakeCluster.refusal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.testing.FaultyServer.Response;
import java.time.Duration;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What becomes of logs and pods. */
class JobWatchTest extends OnFakeCluster {
  private static final String CREATING =
      "{phase: Pending, containerStatuses: [{name: varve, state: {waiting: {reason: ContainerCreating}}}]}";
  private static final String LOW = "The node was low on resource: ephemeral-storage. ";

  private static String evicted(String message) {
    return "{phase: Failed, reason: Evicted, message: '%s'}".formatted(message);
  }

  private void failStep() {
    api.print("error: app failed");
    api.print("  | the cause");
    api.pods(exited(1, "Error"));
    api.end("Failed", "PodFailurePolicy");
  }

  @Test
  void aLogThatIsCutLosesAndRepeatsNothing() throws Exception {
    report("output", "one", 0);
    report("output", "same", 0);
    report("output", "same", 0);
    api.server.on("/log", 2, (request, normal) -> normal.get().cutAt(50));
    api.server.on(
        "/log", 2, (request, normal) -> Response.of(200, Arrays.copyOf(normal.get().body(), 150)));
    Build build = new Build();
    until(() -> build.output().size() == 3);
    report("output", "last", 0);
    synchronized (api) {
      api.server.on("/log", 2, (request, normal) -> Response.LOST);
      failStep();
    }

    assertThatThrownBy(build::size).hasMessage("app failed\n  | the cause");
    assertThat(build.output()).containsExactly("one", "same", "same", "last");
    assertThat(api.hasJob()).isFalse();
  }

  @Test
  void aLogThatGoesQuietIsAskedForAgain() throws Exception {
    stall = Duration.ofSeconds(1);
    report("output", "one", 0);
    api.server.on("/log", 1, (request, normal) -> normal.get().cutAt(50).stalled());
    Build build = new Build();
    until(() -> !api.server.requests("/log").isEmpty());
    succeed();

    assertThat(build.size()).isEqualTo(17);
    assertThat(build.output()).containsExactly("one");
  }

  @Test
  void aLogThatCannotBeReadIsNamedWithTheExitCode() throws Exception {
    api.server.always("/log", refusal(500, "no route to the kubelet"));
    Build build = new Build().saying("in pod0");
    failStep();

    assertThatThrownBy(build::size)
        .hasMessageContainingAll("exit code 1", "no route to the kubelet");
  }

  @Test
  void aWorkerThatCouldNotWriteTheCacheSaysSo() throws Exception {
    Build build = new Build().saying("in pod0");
    report("warning", "the registry cache could not be written", 0);
    report("notice", "Built 1 layer", 0);
    api.pods(exited(1, "Error"));
    api.end("Failed", "PodFailurePolicy");

    assertThatThrownBy(build::size).hasMessageContaining("could not be written");
  }

  @Test
  void aPodOutOfMemoryIsNotTriedAgain() {
    api.pods(exited(137, "OOMKilled"));

    assertThatThrownBy(() -> new Build().size()).hasMessageContainingAll("OOMKilled", "--jobs");
    assertThat(api.hasJob()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Usage of EmptyDir volume \"store\" exceeds the limit \"1Gi\".",
        "Container varve exceeded its local ephemeral storage limit \"1Gi\".",
        LOW
            + "Container varve was using 9Gi, request is 2G, has larger consumption of ephemeral-storage."
      })
  void norIsOneThatWasEvictedForItsOwnUse(String message) {
    api.pods(evicted(message));

    assertThatThrownBy(() -> new Build().size()).hasMessageContaining(message);
    assertThat(api.hasJob()).isFalse();
  }

  @Test
  void aFullNodeIsForgivenOnce() throws Exception {
    api.pods(evicted(LOW), RUNNING);
    Build build = new Build().saying("in pod1");
    api.pods(evicted(LOW), evicted(LOW));

    assertThatThrownBy(build::size).hasMessageContaining(LOW.strip());
  }

  @Test
  void aJobThatKeepsCrashingNamesHowItsLastPodEnded() throws Exception {
    Build build = new Build().saying("in pod0");
    api.pods(exited(139, "Error"), RUNNING);
    build.saying("its pod was lost (Error with exit code 139); again in pod1");
    api.pods(exited(139, "Error"), exited(134, "Error"));
    api.end("Failed", "BackoffLimitExceeded");

    assertThatThrownBy(build::size)
        .hasMessageContainingAll("BackoffLimitExceeded", "exit code 134");
  }

  @Test
  void everyWaitEndsWithItsCause() {
    patience = Duration.ofMillis(50);
    api.pods(CREATING);
    assertThatThrownBy(() -> new Build().size()).hasMessageEndingWith("stays in ContainerCreating");

    api.events("{type: Warning, reason: FailedMount, message: no such volume}");
    assertThatThrownBy(() -> new Build().size())
        .hasMessageEndingWith("ContainerCreating: no such volume");

    api.pods(exited(137, "Error"));
    assertThatThrownBy(() -> new Build().size()).hasMessageContainingAll("makes no pod", "137");

    api.events("{type: Warning, reason: FailedCreate, message: 'is forbidden: exceeded quota'}");
    assertThatThrownBy(() -> new Build().size()).hasMessageContaining("exceeded quota");
    assertThat(api.hasJob()).isFalse();
  }

  @Test
  void aPodOutlastsAWebhookAndARegistryThatAreAway() throws Exception {
    api.pods();
    api.events("{type: Warning, reason: FailedCreate, message: failed calling webhook}");
    Build build = new Build().saying("waiting, since its pod was refused");
    api.pods(CREATING.replace("ContainerCreating", "ErrImagePull, message: connection refused"));
    build.saying("cannot pull the worker's image: connection refused");
    succeed();

    assertThat(build.size()).isEqualTo(17);
  }
}
