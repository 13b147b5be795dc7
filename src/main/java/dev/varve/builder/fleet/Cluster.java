package dev.varve.builder.fleet;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Throwables;
import dev.varve.VarveException;
import io.fabric8.kubernetes.api.model.DeletionPropagation;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.api.model.batch.v1.JobCondition;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** The Jobs of one build in a namespace. Closing it, or Ctrl-C, removes those that are left. */
final class Cluster implements Closeable {
  private static final String BUILD_LABEL = "dev.varve/build";

  private final String build;
  private final KubernetesClient client;
  private final Set<String> names = ConcurrentHashMap.newKeySet();
  private final Thread onSignal = new Thread(this::removeAll, "stop-jobs");
  private boolean started;
  private boolean stopped;

  /** {@code build} is a label's value, the same whenever this image is built. */
  Cluster(Optional<String> namespace, String build) {
    this.build = build;
    Config config = Config.autoConfigure(null);
    if (config.getCurrentContext() == null && System.getenv("KUBERNETES_SERVICE_HOST") == null) {
      throw new VarveException(
          "no kubeconfig names a cluster; set KUBECONFIG, or choose a context with kubectl");
    }
    config.setNamespace(namespace.orElse(requireNonNullElse(config.getNamespace(), "default")));
    client = new KubernetesClientBuilder().withConfig(config).build();
    Runtime.getRuntime().addShutdownHook(onSignal);
  }

  /** Asks the API server; {@code what} completes "cannot". */
  <T> T ask(String what, Function<KubernetesClient, T> request) {
    try {
      return request.apply(client);
    } catch (KubernetesClientException e) {
      String cause =
          e.getStatus() != null
              ? e.getStatus().getMessage()
              : String.valueOf(Throwables.getRootCause(e));
      throw new VarveException(
          "cannot %s in the namespace %s at %s: %s"
              .formatted(what, client.getNamespace(), client.getMasterUrl(), cause),
          e);
    }
  }

  Optional<Job> job(String name) {
    return Optional.ofNullable(
        ask("read Jobs", api -> api.batch().v1().jobs().withName(name).get()));
  }

  /** A Job's pods, the oldest first. */
  List<Pod> pods(Job job) {
    return ask("list pods", api -> api.pods().withLabelSelector(job.getSpec().getSelector()).list())
        .getItems()
        .stream()
        .sorted(Comparator.comparing(pod -> pod.getMetadata().getCreationTimestamp()))
        .toList();
  }

  /** Why the last attempt to make a Job's pod was refused. */
  Optional<String> refusal(Job job) {
    Map<String, String> fields =
        Map.of("involvedObject.uid", job.getMetadata().getUid(), "reason", "FailedCreate");
    return ask("list events", api -> api.v1().events().withFields(fields).list())
        .getItems()
        .stream()
        .map(event -> event.getMessage())
        .reduce((earlier, later) -> later);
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

  /**
   * Starts a Job, or takes over the one that a killed build left running. The Job owns its Secret,
   * so Kubernetes removes both even if nobody comes back.
   */
  synchronized void start(ObjectNode manifest, WorkerSecret secret) throws IOException {
    if (stopped) {
      throw new InterruptedIOException("the build is ending");
    }
    Job wanted = client.getKubernetesSerialization().convertValue(manifest, Job.class);
    String name = wanted.getMetadata().getName();
    wanted.getMetadata().getLabels().put(BUILD_LABEL, build);
    names.add(name);
    started = true;
    Optional<Job> running =
        job(name)
            .filter(
                old ->
                    end(old).isEmpty()
                        && pods(old).stream()
                            .anyMatch(pod -> pod.getStatus().getPhase().equals("Running")));
    if (running.isPresent()) {
      return;
    }
    delete(name);
    ask("remove Secrets", api -> api.secrets().withName(name).delete());
    Job job = ask("create Jobs", api -> api.resource(wanted).create());
    String uid = job.getMetadata().getUid();
    OwnerReference owner = new OwnerReference("batch/v1", null, null, "Job", name, uid);
    Secret owned = new Secret();
    owned.setMetadata(new ObjectMetaBuilder().withName(name).withOwnerReferences(owner).build());
    owned.setType("kubernetes.io/dockerconfigjson");
    owned.setData(secret.encoded());
    ask("create Secrets", api -> api.resource(owned).create());
  }

  void remove(String name) {
    delete(name);
    names.remove(name);
  }

  private void delete(String name) {
    DeletionPropagation podsToo = DeletionPropagation.BACKGROUND;
    ask(
        "remove Jobs",
        api -> api.batch().v1().jobs().withName(name).withPropagationPolicy(podsToo).delete());
  }

  private synchronized void removeAll() {
    stopped = true;
    names.forEach(this::remove);
  }

  @Override
  public void close() {
    try (client) {
      removeAll();
      if (started) {
        // Those that ended after their build was killed.
        ask("list Jobs", api -> api.batch().v1().jobs().withLabel(BUILD_LABEL, build).list())
            .getItems()
            .stream()
            .filter(job -> end(job).isPresent())
            .forEach(job -> delete(job.getMetadata().getName()));
      }
      Runtime.getRuntime().removeShutdownHook(onSignal);
    } catch (IllegalStateException shuttingDown) {
      // The hook has done the same.
    }
  }
}
