package dev.varve.builder.fleet;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.VarveException;
import dev.varve.format.oci.Json;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.api.model.batch.v1.JobCondition;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The Jobs of one build in a namespace. Ctrl-C removes those that it started. After any other early
 * end they stay, for the next run to take over.
 */
final class Cluster implements Closeable {
  private static final String BUILD_LABEL = "dev.varve/build";
  private static final int NOT_FOUND = 404;
  private static final int CONFLICT = 409;

  private final ApiServer server;
  private final String build;

  /**
   * Of the Jobs that this build has started. No two Jobs share a Secret, so it tells them apart.
   */
  private final Set<String> secrets = ConcurrentHashMap.newKeySet();

  private final Thread onSignal = new Thread(this::stop, "stop-jobs");
  private boolean stopped;

  /** {@code build} is a label's value, the same whenever this image is built. */
  Cluster(ApiServer server, String build) {
    this.server = server;
    this.build = build;
    Runtime.getRuntime().addShutdownHook(onSignal);
  }

  Optional<Job> job(String name) throws IOException {
    return server.ask(
        "read Jobs", api -> Optional.ofNullable(api.batch().v1().jobs().withName(name).get()));
  }

  /** A Job as it is now. Another of the same name does not count. */
  Optional<Job> refresh(Job job) throws IOException {
    return job(job.getMetadata().getName()).filter(now -> uid(now).equals(uid(job)));
  }

  /** A Job's pods, the oldest first. */
  List<Pod> pods(Job job) throws IOException {
    return server
        .ask("list pods", api -> api.pods().withLabelSelector(job.getSpec().getSelector()).list())
        .getItems()
        .stream()
        .sorted(Comparator.comparing(pod -> pod.getMetadata().getCreationTimestamp()))
        .toList();
  }

  /** The last thing that Kubernetes said of a Job or a pod. */
  Optional<Event> lastEvent(HasMetadata object) throws IOException {
    return server
        .ask(
            "list events",
            api -> api.v1().events().withField("involvedObject.uid", uid(object)).list())
        .getItems()
        .stream()
        .sorted(Comparator.comparing(event -> requireNonNullElse(event.getLastTimestamp(), "")))
        .reduce((earlier, later) -> later);
  }

  /** What a worker has printed so far, each line after its time. This is tried only once. */
  String log(Pod pod, Optional<Instant> since) throws IOException {
    String path =
        "/api/v1/namespaces/%s/pods/%s/log?container=varve&timestamps=true%s"
            .formatted(
                pod.getMetadata().getNamespace(),
                pod.getMetadata().getName(),
                since.map(time -> "&sinceTime=" + time).orElse(""));
    return server.askOnce("read logs", api -> requireNonNullElse(api.raw(path, "GET", null), ""));
  }

  /** How a Job ended, if it has. */
  static Optional<JobCondition> end(Job job) {
    return Stream.ofNullable(job.getStatus())
        .flatMap(status -> status.getConditions().stream())
        .filter(
            condition ->
                condition.getStatus().equals("True")
                    && Set.of("Complete", "Failed").contains(condition.getType()))
        .findFirst();
  }

  static boolean isComplete(Job job) {
    return end(job).filter(end -> end.getType().equals("Complete")).isPresent();
  }

  boolean isOwn(Job job) {
    return annotation(job, JobManifests.SECRET).filter(secrets::contains).isPresent();
  }

  /**
   * Starts a Job, or joins the one of its name that another build, or a killed one, has started.
   * The Job owns its Secret, so Kubernetes removes both even if nobody comes back.
   *
   * @param manifest makes the Job, given the name of its Secret
   * @param insist whether to replace a Job that waits to run with other settings than these
   */
  Job start(String name, Function<String, ObjectNode> manifest, WorkerSecret secret, boolean insist)
      throws IOException {
    String secretName = name + "-" + UUID.randomUUID().toString().substring(0, 8);
    ObjectNode wanted = manifest.apply(secretName);
    wanted.withObject("/metadata/labels").put(BUILD_LABEL, build);
    secrets.add(secretName);
    Optional<Job> found = job(name);
    if (found.isPresent() && !isWorthJoining(found.get(), wanted, insist)) {
      remove(found.get());
      found = Optional.empty();
    }
    while (found.isEmpty()) {
      // Another build may be quicker, or the reply to an earlier attempt lost.
      found = server.ask("create Jobs", api -> create(api, wanted));
      if (Thread.currentThread().isInterrupted() || isStopped()) {
        throw new InterruptedIOException("the build is ending");
      }
      found = found.isPresent() ? found : job(name);
    }
    if (isOwn(found.get())) {
      addSecret(found.get(), secretName, secret);
    }
    return found.get();
  }

  private boolean isWorthJoining(Job job, ObjectNode wanted, boolean insist) throws IOException {
    if (end(job).isPresent()) {
      return isComplete(job);
    }
    String settings = wanted.at("/metadata/annotations").path(JobManifests.SETTINGS).asText();
    return !insist
        || annotation(job, JobManifests.SETTINGS).equals(Optional.of(settings))
        || pods(job).stream()
            .anyMatch(pod -> Set.of("Running", "Succeeded").contains(pod.getStatus().getPhase()));
  }

  private synchronized Optional<Job> create(KubernetesClient api, ObjectNode manifest) {
    Job job = api.getKubernetesSerialization().convertValue(manifest, Job.class);
    return stopped ? Optional.empty() : unless(Set.of(CONFLICT), api.resource(job)::create);
  }

  private void addSecret(Job job, String name, WorkerSecret secret) throws IOException {
    OwnerReference owner =
        new OwnerReference("batch/v1", null, null, "Job", job.getMetadata().getName(), uid(job));
    Secret owned = new Secret();
    owned.setMetadata(new ObjectMetaBuilder().withName(name).withOwnerReferences(owner).build());
    owned.setType("kubernetes.io/dockerconfigjson");
    owned.setData(secret.encoded());
    try {
      server.ask("create Secrets", api -> unless(Set.of(CONFLICT), api.resource(owned)::create));
    } catch (VarveException refused) {
      remove(job);
      throw refused;
    }
  }

  void remove(Job job) throws IOException {
    server.ask("remove Jobs", api -> delete(api, job));
  }

  /** Spares a newer Job of the same name, for which Fabric8's own call has no way. */
  private static Optional<String> delete(KubernetesClient api, Job job) {
    ObjectNode options = Json.object().put("propagationPolicy", "Background");
    options.putObject("preconditions").put("uid", uid(job));
    String path =
        "/apis/batch/v1/namespaces/%s/jobs/%s"
            .formatted(api.getNamespace(), job.getMetadata().getName());
    return unless(Set.of(NOT_FOUND, CONFLICT), () -> api.raw(path, "DELETE", options.toString()));
  }

  private static <T> Optional<T> unless(Set<Integer> harmless, Supplier<T> request) {
    try {
      return Optional.ofNullable(request.get());
    } catch (KubernetesClientException e) {
      if (harmless.contains(e.getCode())) {
        return Optional.empty();
      }
      throw e;
    }
  }

  private static String uid(HasMetadata object) {
    return object.getMetadata().getUid();
  }

  private static Optional<String> annotation(Job job, String key) {
    return Optional.ofNullable(job.getMetadata().getAnnotations()).map(all -> all.get(key));
  }

  private synchronized boolean isStopped() {
    return stopped;
  }

  /** What Ctrl-C does. */
  void stop() {
    synchronized (this) {
      stopped = true;
    }
    sweep(this::isOwn);
  }

  /** Removes some of this image's Jobs, without waiting for a server that is away. */
  private void sweep(Predicate<Job> unwanted) {
    if (secrets.isEmpty()) {
      return;
    }
    try {
      List<Job> jobs =
          server.askOnce(
              "list Jobs",
              api -> api.batch().v1().jobs().withLabel(BUILD_LABEL, build).list().getItems());
      for (Job job : jobs.stream().filter(unwanted).toList()) {
        server.askOnce("remove Jobs", api -> delete(api, job));
      }
    } catch (IOException | VarveException ignored) {
      // Kubernetes removes a Job some minutes after its end.
    }
  }

  @Override
  public void close() {
    try {
      Runtime.getRuntime().removeShutdownHook(onSignal);
    } catch (IllegalStateException shuttingDown) {
      // The hook still needs the server.
      return;
    }
    // Those that ended after their build was killed.
    sweep(Cluster::isComplete);
    server.close();
  }
}
