package dev.varve.build;

import dev.varve.Varve;
import dev.varve.engine.ContainerSpec;
import dev.varve.engine.Engine;
import dev.varve.engine.EngineException;
import dev.varve.packages.NetworkAccess;
import dev.varve.packages.PackageManager;
import dev.varve.plan.Credentials;
import dev.varve.plan.Machine;
import dev.varve.plan.Node;
import dev.varve.plan.Revision;
import dev.varve.plan.Script;
import dev.varve.recipe.Layer;
import dev.varve.recipe.Pin;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Opens containers for one image's layers, furnished and ready to run their steps. */
final class Workshop {

  /**
   * Seconds after the newest file below them. An installer that goes by time, such as CMake, make
   * or {@code cp -u}, would otherwise keep the lower layer's file.
   */
  private static final int SOURCES_LATER_BY = 2;

  private final Services services;
  private final Project project;
  private final Stacks stacks;
  private final Overlaps overlaps;
  private final Supplies supplies;
  private final CacheMounts mounts;
  private final FileIndexes indexes;
  private final Furnisher furnisher;
  private volatile boolean mountsPipes = true;

  Workshop(
      Services services,
      Project project,
      Stacks stacks,
      Overlaps overlaps,
      Supplies supplies,
      CacheMounts mounts,
      FileIndexes indexes,
      Furnisher furnisher) {
    this.services = services;
    this.project = project;
    this.stacks = stacks;
    this.overlaps = overlaps;
    this.supplies = supplies;
    this.mounts = mounts;
    this.indexes = indexes;
    this.furnisher = furnisher;
  }

  /** The engine's image of everything that a layer sees. */
  String image(Task task) throws IOException {
    overlaps.check(project.graph(), task.below());
    phase(task, "loading the layers below");
    return stacks.of(project.base(), task.below(), project.visibleTargets(task.node()));
  }

  /** The files that a layer's names stand for: the lock's, or today's. */
  List<Pin> pins(Task task, String image, OutputStream log) throws IOException {
    if (!task.node().resolvesNames()) {
      return List.of();
    }
    return task.pins().isPresent() ? task.pins().get() : resolve(task, image, log);
  }

  List<Pin> resolve(Task task, String image, OutputStream log) throws IOException {
    services
        .network()
        .requireOnline("finding the packages of " + task.name() + ", which no lock file pins,");
    phase(task, "resolving packages");
    ContainerSpec spec =
        new ContainerSpec(
            image,
            true,
            Map.of("package-lists", PackageManager.LISTS),
            List.of(),
            List.of(),
            Map.of());
    try (Workbench bench = start(task, spec)) {
      bench.addEnvironment(NetworkAccess.grant(services.network(), bench.container()));
      if (task.node().work().pip().isPresent()) {
        relink(task, bench);
      }
      List<Pin> pins = furnisher.resolve(task, bench, log);
      bench.container().dismiss();
      return pins;
    }
  }

  /**
   * A container with a layer's mounts, devices, secrets and environment, and nothing else of it.
   */
  Workbench open(Task task, String image, Machine.Jobs jobs, Secrets secrets) throws IOException {
    Layer.Sandbox sandbox = task.node().layer().sandbox();
    if (sandbox.network()) {
      services.network().requireOnline(task.name() + ", which says 'network: true',");
    }
    ContainerSpec spec =
        new ContainerSpec(
            image,
            sandbox.network(),
            mounts.volumes(task.node()),
            sandbox.devices(),
            secrets.mounts(),
            Map.of());
    Workbench bench = startWithPipe(task, spec);
    try {
      String compile = Integer.toString(jobs.compile());
      bench.addEnvironment(
          Map.of(
              "JOBS",
              compile,
              "LINK_JOBS",
              Integer.toString(jobs.link()),
              "CMAKE_BUILD_PARALLEL_LEVEL",
              compile,
              "MAX_JOBS",
              compile));
      if (sandbox.network()) {
        bench.addEnvironment(NetworkAccess.grant(services.network(), bench.container()));
      }
      secrets.giveTo(bench);
      mounts.prepare(task.node(), bench);
      return bench;
    } catch (IOException | RuntimeException e) {
      bench.close();
      throw e;
    }
  }

  /** Signing keys, and files that lie in the container, are left to {@link #deliver}. */
  void fetchAhead(Node node) throws IOException {
    List<Pin> pins = project.pinning().pins(node).orElse(List.of());
    supplies.recover(pins, List.of());
    services
        .downloads()
        .with(Credentials.of(project.recipe()))
        .fetchAll(
            pins.stream()
                .filter(pin -> pin.kind() != Pin.Kind.KEY && pin.url().startsWith("http"))
                .toList());
  }

  /** Brings in all that is not to be part of the layer. */
  BuildTrees deliver(Task task, List<Pin> pins, Workbench bench, OutputStream log)
      throws IOException {
    phase(task, "fetching inputs");
    supplies.recover(pins, task.node().work().sources());
    long time =
        Revision.datesSources(task.node().layer())
            ? indexes.base(project.base()).newest() + SOURCES_LATER_BY
            : Varve.EPOCH.getEpochSecond();
    BuildTrees trees = BuildTrees.prepare(task, pins, bench, time);
    furnisher.deliver(task, pins, bench, trees::dating, log);
    relink(task, bench);
    return trees;
  }

  void install(Task task, List<Pin> pins, Workbench bench, OutputStream log) throws IOException {
    long count =
        pins.stream()
            .filter(pin -> pin.kind() != Pin.Kind.KEY && pin.kind() != Pin.Kind.DEBIAN_SOURCE)
            .count();
    if (count > 0) {
      phase(task, "installing " + count + (count == 1 ? " package" : " packages"));
    }
    furnisher.install(task, pins, bench, log);
  }

  private Workbench start(Task task, ContainerSpec spec) throws IOException {
    return new Workbench(
        services.engines().get().start(spec), Script.of(task.node().layer()), task.environment());
  }

  private Workbench startWithPipe(Task task, ContainerSpec spec) throws IOException {
    Engine engine = services.engines().get();
    Optional<Fifo> fifo =
        engine.isLocal() && mountsPipes ? Fifo.in(services.store().scratch()) : Optional.empty();
    if (fifo.isPresent()) {
      try {
        return new Workbench(
            engine.start(spec.withBinds(Map.of(fifo.get().path().toString(), Fifo.IN_CONTAINER))),
            fifo,
            Script.of(task.node().layer()),
            task.environment());
      } catch (EngineException e) {
        // The engine does not see the store, as when Varve itself runs in a container.
        mountsPipes = false;
      }
    }
    return start(task, spec);
  }

  private static void relink(Task task, Workbench bench) throws IOException {
    if (LinkerCache.isStale(LinkerCache.inputs(task.below()))) {
      bench.status(Workbench.job("link"), OutputStream.nullOutputStream());
    }
  }

  void phase(Task task, String text) {
    services.events().accept(new Event.Phase(task.name(), text));
  }
}
