package dev.varve.pipeline;

import static java.util.Objects.requireNonNull;

import dev.varve.VarveException;
import dev.varve.assemble.Assembler;
import dev.varve.assemble.Findings;
import dev.varve.assemble.Publisher;
import dev.varve.assemble.RuntimePatterns;
import dev.varve.cache.BadBlobs;
import dev.varve.cache.BlobFetcher;
import dev.varve.cache.Cache;
import dev.varve.cache.LayerResult;
import dev.varve.cache.Packager;
import dev.varve.cache.RegistryCache;
import dev.varve.check.Finding;
import dev.varve.dockerfile.FromImage;
import dev.varve.image.PushProgress;
import dev.varve.lock.LockFile;
import dev.varve.lock.Pinning;
import dev.varve.oci.Descriptor;
import dev.varve.oci.Image;
import dev.varve.oci.Manifest;
import dev.varve.oci.MediaTypes;
import dev.varve.packages.PackageManager;
import dev.varve.plan.Graph;
import dev.varve.plan.Node;
import dev.varve.plan.RecipeCredentials;
import dev.varve.progress.Event;
import dev.varve.recipe.Os;
import dev.varve.recipe.Recipe;
import dev.varve.recipe.UnknownSystemException;
import dev.varve.recipe.yaml.ImageFile;
import dev.varve.registry.Pusher;
import dev.varve.resolve.Bases;
import dev.varve.resolve.BootstrappedBase;
import dev.varve.resolve.ResolvedBase;
import dev.varve.resolve.ResolvedImage;
import dev.varve.rootfs.ConflictCheck;
import dev.varve.rootfs.FileIndexes;
import dev.varve.rootfs.LayerLimit;
import dev.varve.rootfs.LinkerCache;
import dev.varve.rootfs.RootfsLoader;
import dev.varve.source.DownloadCache;
import dev.varve.source.OwnFiles;
import dev.varve.source.SigningKeys;
import dev.varve.source.Sources;
import dev.varve.step.CacheMounts;
import dev.varve.step.Exports;
import dev.varve.step.InputStager;
import dev.varve.step.KeyHistory;
import dev.varve.step.LayerCache;
import dev.varve.step.StepExecutor;
import dev.varve.step.Task;
import dev.varve.step.TaskFactory;
import dev.varve.step.Workshop;
import dev.varve.store.Downloads;
import dev.varve.store.Store;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** One attempt at one image file: makes the parts of a build, and hands each what it needs. */
final class BuildSession implements AutoCloseable {
  private final Services services;
  private final Options options;
  private final ImageFile file;
  private final Outputs outputs;
  private final OwnFiles own;
  private final Sources sources;
  private final BlobFetcher blobs;
  private final Pusher pusher;
  private final Optional<RegistryCache> shared;
  private final Cache cache;
  private final Packager packager;
  private final DownloadCache supplies;
  private final Bases bases;
  private final RootfsLoader stacks;
  private final FileIndexes indexes;
  private final ConflictCheck overlaps;
  private final LinkerCache linker;
  private final CacheMounts mounts;
  private final KeyHistory history;
  private final LayerCache layers;
  private final TaskFactory tasks;

  BuildSession(Services services, Options options, ImageFile file, Outputs outputs, BadBlobs bad) {
    this.outputs = outputs;
    this.services = services;
    this.options = options;
    this.file = file;
    Store store = services.store();
    own = new OwnFiles(file.path(), outputs.layout().map(Outputs.Folder::path));
    sources = new Sources(store, services.downloads(), services.network(), own);
    blobs = new BlobFetcher(store, services.registries(), bad, services.events());
    pusher = new Pusher(services.registries(), new PushProgress(services.events()));
    shared =
        options
            .cache()
            .map(given -> new RegistryCache(given, services.registries(), pusher, blobs, store));
    cache = new Cache(store, blobs, shared);
    packager = new Packager(options.packing(), store, blobs, cache);
    supplies = new DownloadCache(store, sources, blobs, cache, options.cache());
    bases =
        new Bases(
            services, blobs, cache, new BootstrappedBase(services, cache, packager, supplies));
    stacks = new RootfsLoader(services.engines(), blobs, packager);
    indexes = new FileIndexes(store, blobs, cache);
    overlaps = new ConflictCheck(cache, blobs);
    linker = new LinkerCache(cache, packager, stacks, services.engines());
    mounts = new CacheMounts(store, blobs, cache, options);
    history = new KeyHistory(store, file.lockPath());
    layers = new LayerCache(store, blobs, cache, history, supplies);
    tasks = new TaskFactory(sources);
  }

  BuildResult build(List<String> only, boolean strictFlag) throws IOException {
    // Besides layers, a machine of a fleet may be given the base or the finishing of the image.
    boolean whole = only.isEmpty() || only.contains(Wave.FINISHING);
    ResolvedImage project =
        open(
            only.stream()
                .filter(name -> !name.equals(ResolvedBase.NAME) && !name.equals(Wave.FINISHING))
                .toList());
    List<String> named =
        only.stream()
            .filter(name -> !name.equals(ResolvedBase.NAME) || project.graph().has(name))
            .toList();
    Assembler assembler = assembler(project);
    boolean strict = strictFlag || project.recipe().policy().strict();
    Publisher publisher = new Publisher(services, outputs, pusher, blobs, cache);
    // A strict build sends nothing before the image has passed.
    Consumer<List<Descriptor>> sendEarly =
        strict ? ready -> {} : ready -> publisher.begin(ready, options.cache());
    sendEarly.accept(project.base().layers());
    List<Node> wanted = whole ? project.graph().nodes() : project.graph().upTo(named);
    Map<String, LayerResult> done =
        scheduler(project, layer -> sendEarly.accept(assembler.ready(layer))).run(wanted);
    List<LayerResult> inOrder =
        wanted.stream().map(node -> requireNonNull(done.get(node.name()))).toList();
    Optional<Assembler.Assembled> assembled =
        whole ? Optional.of(assembler.assemble(done)) : Optional.empty();

    List<Finding> findings = new Findings(project, cache, indexes).of(inOrder, assembled);
    boolean refused = strict && !findings.isEmpty();
    // What the cache holds by now, the push can mount.
    shared.ifPresent(RegistryCache::finish);
    if (assembled.isPresent() && !refused) {
      publisher.publish(project, done, assembled.get().image());
      own.markOutput(wanted.stream().flatMap(node -> node.work().sources().stream()).toList());
    }
    for (LayerResult layer : inOrder) {
      layers.complete(layer);
    }
    List<Path> exported =
        outputs.export().isPresent() && !refused
            ? Exports.write(inOrder, blobs, outputs.export().get())
            : List.of();
    return new BuildResult(
        assembled.map(Assembler.Assembled::image),
        inOrder.stream().map(LayerResult::report).toList(),
        assembled.map(Assembler.Assembled::leftOut).orElse(0L),
        project.pinning().unpinned(),
        exported,
        findings,
        refused);
  }

  BuildPlan plan() throws IOException {
    Optional<LockFile> lock = LockFile.read(file.lockPath());
    Optional<LockFile.BaseLock> lockedBase = lockedBase(lock);
    Optional<ResolvedBase> known = bases.peek(file.base(), lockedBase, shared.isPresent());
    Optional<Os> system =
        known
            .map(this::system)
            .or(file::system)
            .or(() -> lockedBase.map(LockFile.BaseLock::system));
    ResolvedBase base =
        known.orElseGet(
            () ->
                ResolvedBase.unknown(
                    lockedBase.orElse(
                        new LockFile.BaseLock(
                            Bases.describe(file.base()),
                            null,
                            system.orElse(Os.parse("")),
                            List.of(),
                            List.of()))));
    ResolvedImage project = project(file.resolve(system), base, lock);
    if (options.locked()) {
      refuseDrift(project);
    }
    return new Planner(
            project, known.isPresent(), options, tasks, layers, history, assembler(project))
        .forecast(system, services.store().freeSpace());
  }

  LockFile lock(Pipeline.Update update) throws IOException {
    Optional<LockFile> lock = LockFile.read(file.lockPath());
    checkEarly(
        lock, update.layers().stream().filter(name -> !name.equals(ResolvedBase.NAME)).toList());
    ResolvedBase base =
        update.covers(ResolvedBase.NAME)
            ? bases.refresh(file.base())
            : bases.get(file.base(), lockedBase(lock));
    ResolvedImage project = project(file.resolve(Optional.of(system(base))), base, lock);
    return new Locker(
            project,
            scheduler(project, layer -> {}),
            tasks,
            layers,
            steps(project),
            services.events())
        .lock(update::covers);
  }

  int shell(String layer, List<String> command) throws IOException {
    ResolvedImage project = open(List.of(layer));
    Node node = project.graph().node(layer);
    Task task =
        tasks.of(project, node, scheduler(project, below -> {}).run(project.graph().before(node)));
    return new ShellOpener(services, options, project, workshop(project))
        .open(task, layers.peek(task).isEmpty(), command);
  }

  FromImage foundation() throws IOException {
    Optional<LockFile.BaseLock> lock = lockedBase(LockFile.read(file.lockPath()));
    ResolvedBase base = bases.get(file.base(), lock);
    Descriptor config = services.store().put(MediaTypes.CONFIG, base.config().bytes());
    return new FromImage(
        Bases.reference(file.base(), lock),
        new Image(Manifest.image(config, base.layers()), base.config(), blobs),
        Optional.of(system(base)));
  }

  /** Waits for the registry cache to have everything, and says if it will not. */
  Optional<Exception> finishUploads() {
    return shared.flatMap(RegistryCache::finish);
  }

  private ResolvedImage open(List<String> named) throws IOException {
    Optional<LockFile> lock = LockFile.read(file.lockPath());
    checkEarly(lock, named);
    ResolvedBase base = bases.get(file.base(), lockedBase(lock));
    ResolvedImage project = project(file.resolve(Optional.of(system(base))), base, lock);
    LayerLimit.refuseEarly(project);
    project
        .recipe()
        .warnings()
        .forEach(warning -> services.events().accept(new Event.Warning(warning)));
    if (options.locked()) {
      refuseDrift(project);
    } else if (lock.isPresent()) {
      project
          .pinning()
          .drift()
          .forEach(
              drift ->
                  services
                      .events()
                      .accept(new Event.Warning("the lock file is out of date: " + drift)));
    }
    return project;
  }

  /**
   * Finds what is wrong with the recipe before the base is fetched, as far as its system is known.
   */
  private void checkEarly(Optional<LockFile> lock, List<String> named) {
    if (options.locked() && lockedBase(lock).isEmpty()) {
      throw new VarveException(
          lock.isEmpty()
              ? "--locked needs " + file.lockPath() + ", which does not exist; run 'varve lock'"
              : "--locked refuses the base %s, since %s is locked; run 'varve lock'"
                  .formatted(Bases.describe(file.base()), lock.get().base().source()));
    }
    try {
      graph(file.resolve(file.system().or(() -> lockedBase(lock).map(LockFile.BaseLock::system))))
          .upTo(named);
    } catch (UnknownSystemException e) {
      // Then the base must be read first.
    }
  }

  private void refuseDrift(ResolvedImage project) throws IOException {
    List<String> drift = new ArrayList<>(project.pinning().drift());
    for (Node node : project.graph().nodes()) {
      if (node.layer().sandbox().network()) {
        drift.add(
            node.name() + ": it says 'network: true', and what it downloads cannot be locked");
      }
    }
    if (!drift.isEmpty()) {
      throw new VarveException(
          "--locked refuses this build:\n  "
              + String.join("\n  ", drift)
              + "\n'varve lock"
              + (options.runtime() ? " --runtime" : "")
              + "' brings "
              + file.lockPath().getFileName()
              + " up to date");
    }
  }

  private Optional<LockFile.BaseLock> lockedBase(Optional<LockFile> lock) {
    return lock.map(LockFile::base)
        .filter(base -> base.source().equals(Bases.describe(file.base())));
  }

  /** What a base says of itself counts for more than what the image file expects of it. */
  private Os system(ResolvedBase base) {
    return base.system().manager().isPresent()
        ? base.system()
        : file.system().orElse(base.system());
  }

  private Graph graph(Recipe recipe) {
    return options.runtime() ? Graph.ofRuntime(recipe.layers()) : Graph.of(recipe.layers());
  }

  private ResolvedImage project(Recipe recipe, ResolvedBase base, Optional<LockFile> lock) {
    Graph graph = graph(recipe);
    return new ResolvedImage(recipe, graph, base, new Pinning(graph, base.lock(), lock, sources));
  }

  private Assembler assembler(ResolvedImage project) {
    Optional<RuntimePatterns> runtime =
        options.runtime()
            ? Optional.of(new RuntimePatterns(cache, blobs, indexes))
            : Optional.empty();
    return new Assembler(services, project, runtime, packager, overlaps, linker, blobs);
  }

  private Scheduler scheduler(ResolvedImage project, Consumer<LayerResult> listener) {
    return new Scheduler(
        project, options, tasks, layers, steps(project), services.events(), listener);
  }

  private StepExecutor steps(ResolvedImage project) {
    return new StepExecutor(services, options, project, workshop(project), mounts, linker);
  }

  private Workshop workshop(ResolvedImage project) {
    Store store = services.store();
    Downloads downloads = services.downloads().with(RecipeCredentials.of(project.recipe()));
    PackageManager.Tools tools =
        new PackageManager.Tools(
            store, downloads, new SigningKeys(store, downloads), services.network());
    return new Workshop(
        services,
        project,
        stacks,
        overlaps,
        supplies,
        mounts,
        indexes,
        new InputStager(system(project.base()), sources, tools));
  }

  @Override
  public void close() {
    shared.ifPresent(RegistryCache::close);
    pusher.close();
    blobs.close();
  }
}
