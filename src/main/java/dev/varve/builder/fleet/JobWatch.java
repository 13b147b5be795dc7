package dev.varve.builder.fleet;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
import dev.varve.storage.progress.Event;
import io.fabric8.kubernetes.api.model.ContainerStateWaiting;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.api.model.batch.v1.JobCondition;
import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Follows one Job to its end. Kubernetes replaces a pod that is lost; this only tells of it. */
final class JobWatch {
  /** However short the patience, a pod of which nothing bad is said has so many polls to start. */
  private static final int TO_START = 15;

  /** The same for one that is at work, on its image or in an init container. */
  private static final int TO_PREPARE = 600;

  private static final int LAST_READS = 6;

  /** How a watch ended. */
  enum End {
    COMPLETE,
    FAILED,
    REMOVED
  }

  /** {@code size} is that of what the Job built, and {@code message} says why it did not. */
  record Outcome(End end, long size, String message) {}

  /**
   * Why no pod runs.
   *
   * @param stage the time starts over when this changes
   * @param unusual whether to tell of it at once
   */
  private record Delay(String stage, String cause, Duration limit, boolean unusual) {}

  private final Cluster cluster;
  private final Job job;
  private final String layer;
  private final Timing timing;
  private final Set<JobWatch> running;
  private final Consumer<Event> events;
  private final Set<String> followed = new HashSet<>();
  private final Stopwatch stuck = Stopwatch.createUnstarted();
  private WorkerLog said;
  private @Nullable PodLog log;
  private Optional<String> loss = Optional.empty();
  private String stage = "";
  private String shown = "";

  /** {@code running} holds those whose pods run, since others may be waiting for their places. */
  JobWatch(
      Cluster cluster,
      Job job,
      String layer,
      Timing timing,
      Set<JobWatch> running,
      Consumer<Event> events) {
    this.cluster = cluster;
    this.job = job;
    this.layer = layer;
    this.timing = timing;
    this.running = running;
    this.events = events;
    this.said = new WorkerLog(layer, events);
  }

  Outcome await() throws IOException {
    try {
      Optional<Outcome> outcome = look();
      while (outcome.isEmpty()) {
        timing.sleep(1);
        outcome = look();
      }
      return outcome.get();
    } finally {
      running.remove(this);
    }
  }

  private Optional<Outcome> look() throws IOException {
    Optional<Job> now = cluster.refresh(job);
    if (now.isEmpty()) {
      return end(
          End.REMOVED, "the Job " + job.getMetadata().getName() + " of " + layer + " was removed");
    }
    List<Pod> pods = cluster.pods(now.get());
    Optional<String> hopeless = PodStates.hopeless(pods);
    for (Pod pod : pods) {
      if (PodStates.hasStarted(pod) && followed.add(pod.getMetadata().getName())) {
        follow(pod);
      }
      loss = PodStates.loss(pod).or(() -> loss);
    }
    Optional<JobCondition> end = Cluster.end(now.get());
    if (Cluster.isComplete(now.get())) {
      readToEnd(2);
      return end(End.COMPLETE, "");
    }
    if (hopeless.isPresent()) {
      return end(End.FAILED, layer + " failed, since " + hopeless.get());
    }
    if (end.isPresent()) {
      readToEnd(LAST_READS);
      return end(End.FAILED, failure(end.get()));
    }
    if (pods.stream().anyMatch(pod -> PodStates.is(pod, "Running"))) {
      running.add(this);
      stage = "";
      if (log != null) {
        log.poll();
      }
      return Optional.empty();
    }
    running.remove(this);
    Optional<Pod> pending = pods.stream().filter(pod -> PodStates.is(pod, "Pending")).findFirst();
    return waitOut(pending.isPresent() ? delay(pending.get()) : delay(now.get()));
  }

  private Optional<Outcome> end(End how, String message) {
    return Optional.of(new Outcome(how, said.size(), message));
  }

  private void follow(Pod pod) {
    String why = loss.map(cause -> " (" + cause + ")").orElse("");
    String where = followed.size() > 1 ? "its pod was lost" + why + "; again in " : "in ";
    events.accept(
        new Event.Phase(
            layer, where + pod.getMetadata().getName() + " on " + pod.getSpec().getNodeName()));
    said = new WorkerLog(layer, events);
    log = new PodLog(cluster, pod, timing, said::add);
  }

  /** A log that cannot be read changes nothing about the Job. */
  private void readToEnd(int tries) throws IOException {
    for (int left = tries; log != null && left > 0 && !log.read(); left--) {
      // That waits for the API server, if it is what is away.
      if (log.problem().isPresent() && cluster.refresh(job).isPresent()) {
        timing.sleep(1);
      }
    }
  }

  private String failure(JobCondition end) {
    Optional<String> unread = Optional.ofNullable(log).flatMap(PodLog::problem);
    if ("PodFailurePolicy".equals(end.getReason()) && said.hasError()) {
      return said.failure();
    }
    return "%s failed: %s (%s).%s%s%s"
        .formatted(
            layer,
            end.getMessage(),
            end.getReason(),
            lastPod(),
            said.failure().isEmpty() ? "" : "\nIt last said: " + said.failure(),
            unread.map(why -> "\nThe end of its log is missing: " + why).orElse(""));
  }

  private String lastPod() {
    return loss.map(cause -> "\nIts last pod ended: " + cause).orElse("");
  }

  /** For a Job with no pod that could run. */
  private Delay delay(Job now) throws IOException {
    if (Boolean.TRUE.equals(now.getSpec().getSuspend())) {
      return queued("its Job is suspended");
    }
    Optional<String> refusal =
        cluster
            .lastEvent(now)
            .filter(event -> "FailedCreate".equals(event.getReason()))
            .map(event -> event.getMessage());
    if (refusal.isEmpty()) {
      return new Delay("no pod", "Kubernetes makes no pod for it", atLeast(TO_START), false);
    }
    String cause = "its pod was refused: " + refusal.get();
    if (cause.contains("exceeded quota")) {
      return forRoom(cause);
    }
    // Anything else is an API server or a webhook that is away.
    boolean isFinal = cause.matches("(?s).*(is forbidden|is invalid|denied the request).*");
    return new Delay("no pod", cause, isFinal ? Duration.ZERO : timing.patience(), true);
  }

  private Delay delay(Pod pending) throws IOException {
    if (PodStates.condition(pending, "SchedulingGated").isPresent()) {
      return queued("a gate holds its pod");
    }
    Optional<PodCondition> homeless = PodStates.condition(pending, "Unschedulable");
    if (homeless.isPresent()) {
      return forRoom("no node takes its pod: " + homeless.get().getMessage());
    }
    String name = pending.getMetadata().getName();
    Optional<ContainerStateWaiting> state = PodStates.waiting(pending);
    String reason = state.map(ContainerStateWaiting::getReason).orElse("Pending");
    Optional<String> message = state.map(ContainerStateWaiting::getMessage);
    if (message.isPresent() && reason.matches(".*(Image|CreateContainer).*")) {
      String what =
          reason.contains("Image")
              ? "the node cannot pull the worker's image: "
              : "its container cannot be made: ";
      return new Delay(name, what + message.get(), timing.patience(), true);
    }
    var event = cluster.lastEvent(pending);
    String cause =
        "its pod stays in "
            + PodStates.words(reason, event.map(last -> last.getMessage()).orElse(null));
    if (event.filter(last -> "Warning".equals(last.getType())).isPresent()) {
      // A pod is often quicker than its Secret, which has to follow the Job.
      boolean early = cause.contains("secret \"" + job.getMetadata().getName());
      return new Delay(name, cause, atLeast(TO_START), !early);
    }
    boolean atWork =
        event.filter(last -> Set.of("Pulling", "Started").contains(last.getReason())).isPresent();
    return new Delay(name, cause, atLeast(atWork ? TO_PREPARE : TO_START), false);
  }

  /** A queue, such as Kueue, decides when it runs. */
  private Delay queued(String cause) {
    stage = "";
    return new Delay("queued", cause, atLeast(TO_START), true);
  }

  /** The time does not count while the build's other pods may be what takes the room. */
  private Delay forRoom(String cause) {
    return running.isEmpty() ? new Delay("room", cause, timing.patience(), true) : queued(cause);
  }

  private Duration atLeast(int polls) {
    return Comparators.max(timing.patience(), timing.polls(polls));
  }

  private Optional<Outcome> waitOut(Delay delay) {
    if (!delay.stage().equals(stage)) {
      stage = delay.stage();
      stuck.reset().start();
    }
    if (stuck.elapsed().compareTo(delay.limit()) >= 0) {
      return end(End.FAILED, layer + " cannot run, since " + delay.cause() + lastPod());
    }
    if (delay.unusual() && !delay.cause().equals(shown)) {
      shown = delay.cause();
      events.accept(new Event.Phase(layer, "waiting, since " + shown));
    }
    return Optional.empty();
  }
}
