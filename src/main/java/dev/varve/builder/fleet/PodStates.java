package dev.varve.builder.fleet;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.ContainerState;
import io.fabric8.kubernetes.api.model.ContainerStateTerminated;
import io.fabric8.kubernetes.api.model.ContainerStateWaiting;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the statuses of a Job's pods mean. */
final class PodStates {
  private static final String MORE = "; give it more with --fleet-pod-template";

  private PodStates() {}

  /** Whether it is in a phase, and not being deleted. */
  static boolean is(Pod pod, String phase) {
    return phase.equals(pod.getStatus().getPhase())
        && pod.getMetadata().getDeletionTimestamp() == null;
  }

  static boolean hasStarted(Pod pod) {
    return state(pod).filter(state -> state.getWaiting() == null).isPresent();
  }

  static Optional<ContainerStateWaiting> waiting(Pod pod) {
    return state(pod).map(ContainerState::getWaiting);
  }

  private static Optional<ContainerState> state(Pod pod) {
    return pod.getStatus().getContainerStatuses().stream()
        .filter(status -> status.getName().equals("varve"))
        .findFirst()
        .map(ContainerStatus::getState);
  }

  private static Optional<ContainerStateTerminated> failure(Pod pod) {
    return state(pod)
        .map(ContainerState::getTerminated)
        .filter(end -> requireNonNullElse(end.getExitCode(), 0) != 0);
  }

  static Optional<PodCondition> condition(Pod pod, String reason) {
    return pod.getStatus().getConditions().stream()
        .filter(condition -> reason.equals(condition.getReason()))
        .findFirst();
  }

  /** Why a pod ended early or is about to, in Kubernetes' words. */
  static Optional<String> loss(Pod pod) {
    Optional<String> disruption =
        pod.getStatus().getConditions().stream()
            .filter(
                one -> one.getType().equals("DisruptionTarget") && one.getStatus().equals("True"))
            .findFirst()
            .map(one -> words(one.getReason(), one.getMessage()));
    return Optional.ofNullable(pod.getStatus().getReason())
        .map(reason -> words(reason, pod.getStatus().getMessage()))
        .or(() -> disruption)
        .or(
            () ->
                failure(pod)
                    .map(
                        end ->
                            words(
                                end.getReason() + " with exit code " + end.getExitCode(),
                                end.getMessage())));
  }

  static String words(String reason, @Nullable String message) {
    return message == null ? reason : reason + ": " + message.strip();
  }

  /**
   * Why another pod would fare no better. Kubernetes would try four times after a pod has passed a
   * limit, and for ever after one has filled its node.
   */
  static Optional<String> hopeless(List<Pod> pods) {
    if (pods.stream()
        .flatMap(pod -> failure(pod).stream())
        .anyMatch(end -> "OOMKilled".equals(end.getReason()))) {
      return Optional.of(
          "its pod ran out of memory (OOMKilled)" + MORE + ", or fewer cores with --jobs");
    }
    List<String> evictions =
        pods.stream()
            .filter(pod -> "Evicted".equals(pod.getStatus().getReason()))
            .map(pod -> requireNonNullElse(pod.getStatus().getMessage(), "").strip())
            .toList();
    // The kubelet names no culprit for a volume that fills the node, so the second time decides.
    Stream<String> again =
        evictions.stream().filter(why -> why.contains("low on resource")).skip(1);
    Stream<String> own =
        evictions.stream().filter(why -> why.matches("(?s).*(exceed|Container varve was using).*"));
    return Stream.concat(own, again)
        .findFirst()
        .map(why -> "its pod was evicted for what it used" + MORE + ". Kubernetes said: " + why);
  }
}
