package dev.varve.step;

import dev.varve.Varve;
import dev.varve.packages.NetworkAccess;
import dev.varve.packages.PackageManager;
import dev.varve.pipeline.Services;
import dev.varve.plan.Machine;
import dev.varve.plan.Node;
import dev.varve.plan.RecipeCredentials;
import dev.varve.plan.Revision;
import dev.varve.plan.Script;
import dev.varve.progress.Event;
import dev.varve.recipe.Layer;
import dev.varve.recipe.Pin;
import dev.varve.resolve.ResolvedImage;
import dev.varve.rootfs.ConflictCheck;
import dev.varve.rootfs.FileIndexes;
import dev.varve.rootfs.LinkerCache;
import dev.varve.rootfs.RootfsLoader;
import dev.varve.sandbox.SandboxSpec;
import dev.varve.sandbox.docker.Engine;
import dev.varve.sandbox.docker.EngineException;
import dev.varve.sandbox.docker.Fifo;
import dev.varve.source.DownloadCache;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Opens containers for one image's layers, furnished and ready to run their steps. */
public final class Workshop {

  /**
   * Seconds after the newest file below them. An installer that goes by time, such as CMake, make
   * or {@code cp -u}, would otherwise keep the lower layer's file.
   */
  private static final int SOURCES_LATER_BY = 2;

  private final Services services;
  private final ResolvedImage project;
  private final RootfsLoader stacks;
  private final ConflictCheck overlaps;
  private final DownloadCache supplies;
  private final CacheMounts mounts;
  private final FileIndexes indexes;
  private final InputStager furnisher;
  private volatile boolean mountsPipes = true;

  public Workshop(
      Services services,
      ResolvedImage project,
      RootfsLoader stacks,
      ConflictCheck overlaps,
      DownloadCache supplies,
      CacheMounts mounts,
      FileIndexes indexes,
      InputStager furnisher) {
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
  public String image(Task task) throws IOException {
    overlaps.check(project.graph(), task.below());
    phase(task, "loading the layers below");
    return stacks.of(project.base(), task.below(), project.visibleTargets(task.node()));
  }

  /** The files that a layer's names stand for: the lock's, or today's. */
  public List<Pin> pins(Task task, String image, OutputStream log) throws IOException {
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
    SandboxSpec spec =
        new SandboxSpec(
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
  public Workbench open(Task task, String image, Machine.Jobs jobs, Secrets secrets)
      throws IOException {
    Layer.SandboxOptions sandbox = task.node().layer().sandbox();
    if (sandbox.network()) {
      services.network().requireOnline(task.name() + ", which says 'network: true',");
    }
    SandboxSpec spec =
        new SandboxSpec(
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
        .with(RecipeCredentials.of(project.recipe()))
        .fetchAll(
            pins.stream()
                .filter(pin -> pin.kind() != Pin.Kind.KEY && pin.url().startsWith("http"))
                .toList());
  }

  /** Brings in all that is not to be part of the layer. */
  public BuildTrees deliver(Task task, List<Pin> pins, Workbench bench, OutputStream log)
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

  public void install(Task task, List<Pin> pins, Workbench bench, OutputStream log)
      throws IOException {
    long count =
        pins.stream()
            .filter(pin -> pin.kind() != Pin.Kind.KEY && pin.kind() != Pin.Kind.DEBIAN_SOURCE)
            .count();
    if (count > 0) {
      phase(task, "installing " + count + (count == 1 ? " package" : " packages"));
    }
    furnisher.install(task, pins, bench, log);
  }

  private Workbench start(Task task, SandboxSpec spec) throws IOException {
    return new Workbench(
        services.engines().get().start(spec), Script.of(task.node().layer()), task.environment());
  }

  private Workbench startWithPipe(Task task, SandboxSpec spec) throws IOException {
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
