package dev.varve.builder.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.Background;
import dev.varve.format.oci.Json;
import dev.varve.recipe.plan.BuildUnit;
import dev.varve.storage.net.RetryPolicy;
import dev.varve.storage.progress.Event;
import dev.varve.storage.progress.JsonEvent;
import dev.varve.storage.registry.Reference;
import io.fabric8.kubernetes.client.Config;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;

/** Builds of one layer on a {@link FakeCluster}, at a hundred times the usual pace. */
@Timeout(60)
abstract class OnFakeCluster {
  FakeCluster api;
  Duration patience = Duration.ofMinutes(1);
  Duration stall = Duration.ofSeconds(20);
  volatile boolean cached;
  private final List<Build> builds = new CopyOnWriteArrayList<>();

  @BeforeEach
  void startCluster() throws IOException {
    api = new FakeCluster();
  }

  @AfterEach
  void stopCluster() {
    List.copyOf(builds).forEach(Build::close);
    api.close();
  }

  final class Build {
    final List<Event> events = new CopyOnWriteArrayList<>();
    final Cluster cluster;
    private final Future<Long> result;

    Build() throws IOException {
      this(Map.of());
    }

    Build(Map<String, String> nodeSelector) throws IOException {
      Config config = Config.empty();
      config.setMasterUrl(api.server.url("/"));
      Timing timing =
          new Timing(
              Duration.ofMillis(10), patience, new RetryPolicy(4, Duration.ofMillis(1), stall));
      ApiServer server =
          new ApiServer(
              new Kubeconfig(() -> config, Optional.empty()),
              Optional.empty(),
              timing,
              text -> events.add(new Event.Notice(text)));
      cluster = new Cluster(server, "build");
      JobManifests manifests =
          new JobManifests(
              new FleetSettings(
                  Optional.empty(),
                  nodeSelector,
                  List.of(),
                  Optional.empty(),
                  Optional.empty(),
                  patience));
      Jobs jobs =
          new Jobs(
              cluster,
              new WorkerSecret(List.of(), Map.of(), Optional.empty()),
              timing,
              events::add);
      Reference image = Reference.parse("example.org/cache:worker");
      JobManifests.Requests needs = new JobManifests.Requests(1, 1, 1);
      result =
          Background.once(
              "build",
              () ->
                  jobs.run(
                      "job",
                      "app",
                      secret ->
                          manifests.job("job", secret, image, BuildUnit.parse("app"), "", needs),
                      () -> cached));
      builds.add(this);
    }

    /** Returns once it has shown this. */
    Build saying(String text) throws InterruptedException {
      until(() -> result.isDone() || events.toString().contains(text));
      assertThat(events.toString()).contains(text);
      return this;
    }

    long size() throws IOException {
      return Background.await(result);
    }

    List<String> output() {
      return events.stream()
          .filter(Event.Output.class::isInstance)
          .map(event -> ((Event.Output) event).line())
          .toList();
    }

    void close() {
      builds.remove(this);
      result.cancel(true);
      cluster.close();
    }
  }

  void report(String event, String text, long size) {
    api.print(Json.tree(new JsonEvent(event, "app", text, size)).toString());
  }

  /** What a worker does that succeeds. */
  void succeed() {
    report("built", "", 17);
    cached = true;
    api.complete();
  }

  static void until(BooleanSupplier condition) throws InterruptedException {
    while (!condition.getAsBoolean()) {
      Thread.sleep(5);
    }
  }
}
