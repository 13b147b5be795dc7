package dev.varve.builder.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
import dev.varve.Background;
import dev.varve.VarveException;
import dev.varve.storage.progress.Event;
import io.fabric8.kubernetes.api.model.ContainerState;
import io.fabric8.kubernetes.api.model.ContainerStateWaiting;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.api.model.batch.v1.JobCondition;
import io.fabric8.kubernetes.client.dsl.LogWatch;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Follows one Job to its end. Kubernetes replaces a pod that is lost; this only tells of it. */
final class JobWatch {
  private static final Duration POLL = Duration.ofSeconds(1);

  /** A registry's hiccup ends within the kubelet's first retries. */
  private static final Duration PULL_PATIENCE = Duration.ofSeconds(45);

  private static final Set<String> NOT_PULLED =
      Set.of("ErrImagePull", "ImagePullBackOff", "InvalidImageName");

  private final Cluster cluster;
  private final String job;
  private final String layer;
  private final Duration patience;
  private final AtomicInteger running;
  private final Consumer<Event> events;
  private final Set<String> followed = new HashSet<>();
  private final Stopwatch stuck = Stopwatch.createUnstarted();
  private WorkerLog log;
  private String shown = "";

  /**
   * {@code running} counts the build's pods that run, since others may be waiting for their places.
   */
  JobWatch(
      Cluster cluster,
      String job,
      String layer,
      Duration patience,
      AtomicInteger running,
      Consumer<Event> events) {
    this.cluster = cluster;
    this.job = job;
    this.layer = layer;
    this.patience = patience;
    this.running = running;
    this.events = events;
    this.log = new WorkerLog(layer, events);
  }

  /** Returns the size of what the Job built. */
  long await() throws IOException {
    while (true) {
      Job now =
          cluster
              .job(job)
              .orElseThrow(
                  () -> new VarveException("the Job " + job + " of " + layer + " was removed"));
      List<Pod> pods = cluster.pods(now);
      for (Pod pod : pods) {
        if (hasStarted(pod) && followed.add(pod.getMetadata().getName())) {
          follow(pod);
        }
      }
      Optional<JobCondition> end = Cluster.end(now);
      if (end.isPresent()) {
        return result(end.get());
      }
      if (followed.isEmpty() && pods.isEmpty()) {
        for (String why : cluster.refusal(now).stream().toList()) {
          waiting(
              "its pod was refused: " + why,
              why.contains("exceeded quota") ? patience : Duration.ZERO);
        }
      }
      pods.stream()
          .filter(pod -> pod.getStatus().getPhase().equals("Pending"))
          .forEach(this::explain);
      try {
        Thread.sleep(POLL.toMillis());
      } catch (InterruptedException e) {
        throw Background.interrupted("interrupted");
      }
    }
  }

  private long result(JobCondition end) {
    if (end.getType().equals("Complete")) {
      return log.size();
    }
    throw new VarveException(
        "PodFailurePolicy".equals(end.getReason())
            ? log.failure()
            : "%s failed: %s (%s). Its last pod said: %s"
                .formatted(layer, end.getMessage(), end.getReason(), log.failure()));
  }

  private static boolean hasStarted(Pod pod) {
    return states(pod).anyMatch(state -> state.getWaiting() == null);
  }

  private static Stream<ContainerState> states(Pod pod) {
    return pod.getStatus().getContainerStatuses().stream()
        .filter(status -> status.getName().equals("varve"))
        .map(ContainerStatus::getState);
  }

  /** Returns when the pod's log ends. A log that breaks off changes nothing about the Job. */
  private void follow(Pod pod) throws IOException {
    String name = pod.getMetadata().getName();
    String where = (followed.size() > 1 ? "its pod was lost; again in " : "in ");
    events.accept(new Event.Phase(layer, where + name + " on " + pod.getSpec().getNodeName()));
    log = new WorkerLog(layer, events);
    stuck.reset();
    running.incrementAndGet();
    try (LogWatch watch =
            cluster.ask(
                "read logs", api -> api.pods().withName(name).inContainer("varve").watchLog());
        BufferedReader lines =
            new BufferedReader(new InputStreamReader(watch.getOutput(), UTF_8))) {
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        log.add(line);
      }
    } catch (IOException | VarveException e) {
      log.add("its log cannot be read: " + e.getMessage());
    } finally {
      running.decrementAndGet();
    }
  }

  private void explain(Pod pod) {
    for (PodCondition condition : pod.getStatus().getConditions()) {
      if ("Unschedulable".equals(condition.getReason())) {
        if (running.get() > 0) {
          stuck.reset();
        }
        waiting("no node takes its pod: " + condition.getMessage(), patience);
        return;
      }
    }
    Optional<ContainerStateWaiting> why =
        states(pod).map(ContainerState::getWaiting).filter(Objects::nonNull).findFirst();
    String reason = why.map(ContainerStateWaiting::getReason).orElse("");
    if (NOT_PULLED.contains(reason)) {
      waiting(
          "the node cannot pull the worker's image: " + why.orElseThrow().getMessage(),
          Comparators.min(patience, PULL_PATIENCE));
    } else if (reason.startsWith("CreateContainer")) {
      waiting(
          "its container cannot be made: " + why.orElseThrow().getMessage(),
          Comparators.min(patience, PULL_PATIENCE));
    } else {
      stuck.reset();
    }
  }

  private void waiting(String cause, Duration limit) {
    if (!stuck.isRunning()) {
      stuck.start();
    }
    if (stuck.elapsed().compareTo(limit) >= 0) {
      throw new VarveException(layer + " cannot run, since " + cause);
    }
    if (!cause.equals(shown)) {
      shown = cause;
      events.accept(new Event.Phase(layer, "waiting, since " + cause));
    }
  }
}
