package dev.varve.build;

import static java.util.Objects.requireNonNull;

import dev.varve.VarveException;
import dev.varve.dockerfile.Foundation;
import dev.varve.inspect.Finding;
import dev.varve.oci.Descriptor;
import dev.varve.oci.Image;
import dev.varve.oci.Manifest;
import dev.varve.oci.MediaTypes;
import dev.varve.packages.PackageManager;
import dev.varve.plan.Credentials;
import dev.varve.plan.Graph;
import dev.varve.plan.Node;
import dev.varve.recipe.ImageFile;
import dev.varve.recipe.LockFile;
import dev.varve.recipe.Os;
import dev.varve.recipe.Recipe;
import dev.varve.recipe.UnknownSystemException;
import dev.varve.registry.Pusher;
import dev.varve.source.OwnFiles;
import dev.varve.source.SigningKeys;
import dev.varve.source.Sources;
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
final class Run implements AutoCloseable {
  private final Services services;
  private final Options options;
  private final ImageFile file;
  private final Outputs outputs;
  private final OwnFiles own;
  private final Sources sources;
  private final Blobs blobs;
  private final Pusher pusher;
  private final Optional<RegistryCache> shared;
  private final Cache cache;
  private final Packager packager;
  private final Supplies supplies;
  private final Bases bases;
  private final Stacks stacks;
  private final FileIndexes indexes;
  private final Overlaps overlaps;
  private final LinkerCache linker;
  private final CacheMounts mounts;
  private final History history;
  private final LayerCache layers;
  private final Tasks tasks;

  Run(Services services, Options options, ImageFile file, Outputs outputs, BadBlobs bad) {
    this.outputs = outputs;
    this.services = services;
    this.options = options;
    this.file = file;
    Store store = services.store();
    own = new OwnFiles(file.path(), outputs.layout().map(Outputs.Folder::path));
    sources = new Sources(store, services.downloads(), services.network(), own);
    blobs = new Blobs(store, services.registries(), bad, services.events());
    pusher = new Pusher(services.registries(), new Uploads(services.events()));
    shared =
        options
            .cache()
            .map(given -> new RegistryCache(given, services.registries(), pusher, blobs, store));
    cache = new Cache(store, blobs, shared);
    packager = new Packager(options.packing(), store, blobs, cache);
    supplies = new Supplies(store, sources, blobs, cache, options.cache());
    bases =
        new Bases(
            services, blobs, cache, new BootstrappedBases(services, cache, packager, supplies));
    stacks = new Stacks(services.engines(), blobs, packager);
    indexes = new FileIndexes(store, blobs, cache);
    overlaps = new Overlaps(cache, blobs);
    linker = new LinkerCache(cache, packager, stacks, services.engines());
    mounts = new CacheMounts(store, blobs, cache, options);
    history = new History(store, file.lockPath());
    layers = new LayerCache(store, blobs, cache, history, supplies);
    tasks = new Tasks(sources);
  }

  Result build(List<String> only, boolean strictFlag) throws IOException {
    // Besides layers, a machine of a fleet may be given the base or the finishing of the image.
    boolean whole = only.isEmpty() || only.contains(Wave.FINISHING);
    Project project =
        open(
            only.stream()
                .filter(name -> !name.equals(BaseImage.NAME) && !name.equals(Wave.FINISHING))
                .toList());
    List<String> named =
        only.stream()
            .filter(name -> !name.equals(BaseImage.NAME) || project.graph().has(name))
            .toList();
    Assembler assembler = assembler(project);
    boolean strict = strictFlag || project.recipe().policy().strict();
    Publisher publisher = new Publisher(services, outputs, pusher, blobs, cache);
    // A strict build sends nothing before the image has passed.
    Consumer<List<Descriptor>> sendEarly =
        strict ? ready -> {} : ready -> publisher.begin(ready, options.cache());
    sendEarly.accept(project.base().layers());
    List<Node> wanted = whole ? project.graph().nodes() : project.graph().upTo(named);
    Map<String, Done> done =
        scheduler(project, layer -> sendEarly.accept(assembler.ready(layer))).run(wanted);
    List<Done> inOrder =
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
    for (Done layer : inOrder) {
      layers.complete(layer);
    }
    List<Path> exported =
        outputs.export().isPresent() && !refused
            ? Exports.write(inOrder, blobs, outputs.export().get())
            : List.of();
    return new Result(
        assembled.map(Assembler.Assembled::image),
        inOrder.stream().map(Done::report).toList(),
        assembled.map(Assembler.Assembled::leftOut).orElse(0L),
        project.pinning().unpinned(),
        exported,
        findings,
        refused);
  }

  Forecast plan() throws IOException {
    Optional<LockFile> lock = LockFile.read(file.lockPath());
    Optional<LockFile.BaseLock> lockedBase = lockedBase(lock);
    Optional<BaseImage> known = bases.peek(file.base(), lockedBase, shared.isPresent());
    Optional<Os> system =
        known
            .map(this::system)
            .or(file::system)
            .or(() -> lockedBase.map(LockFile.BaseLock::system));
    BaseImage base =
        known.orElseGet(
            () ->
                BaseImage.unknown(
                    lockedBase.orElse(
                        new LockFile.BaseLock(
                            Bases.describe(file.base()),
                            null,
                            system.orElse(Os.parse("")),
                            List.of(),
                            List.of()))));
    Project project = project(file.resolve(system), base, lock);
    if (options.locked()) {
      refuseDrift(project);
    }
    return new Planner(
            project, known.isPresent(), options, tasks, layers, history, assembler(project))
        .forecast(system, services.store().freeSpace());
  }

  LockFile lock(Builder.Update update) throws IOException {
    Optional<LockFile> lock = LockFile.read(file.lockPath());
    checkEarly(
        lock, update.layers().stream().filter(name -> !name.equals(BaseImage.NAME)).toList());
    BaseImage base =
        update.covers(BaseImage.NAME)
            ? bases.refresh(file.base())
            : bases.get(file.base(), lockedBase(lock));
    Project project = project(file.resolve(Optional.of(system(base))), base, lock);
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
    Project project = open(List.of(layer));
    Node node = project.graph().node(layer);
    Task task =
        tasks.of(project, node, scheduler(project, below -> {}).run(project.graph().before(node)));
    return new Shells(services, options, project, workshop(project))
        .open(task, layers.peek(task).isEmpty(), command);
  }

  Foundation foundation() throws IOException {
    Optional<LockFile.BaseLock> lock = lockedBase(LockFile.read(file.lockPath()));
    BaseImage base = bases.get(file.base(), lock);
    Descriptor config = services.store().put(MediaTypes.CONFIG, base.config().bytes());
    return new Foundation(
        Bases.reference(file.base(), lock),
        new Image(Manifest.image(config, base.layers()), base.config(), blobs),
        Optional.of(system(base)));
  }

  /** Waits for the registry cache to have everything, and says if it will not. */
  Optional<Exception> finishUploads() {
    return shared.flatMap(RegistryCache::finish);
  }

  private Project open(List<String> named) throws IOException {
    Optional<LockFile> lock = LockFile.read(file.lockPath());
    checkEarly(lock, named);
    BaseImage base = bases.get(file.base(), lockedBase(lock));
    Project project = project(file.resolve(Optional.of(system(base))), base, lock);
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

  private void refuseDrift(Project project) throws IOException {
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
  private Os system(BaseImage base) {
    return base.system().manager().isPresent()
        ? base.system()
        : file.system().orElse(base.system());
  }

  private Graph graph(Recipe recipe) {
    return options.runtime() ? Graph.ofRuntime(recipe.layers()) : Graph.of(recipe.layers());
  }

  private Project project(Recipe recipe, BaseImage base, Optional<LockFile> lock) {
    Graph graph = graph(recipe);
    return new Project(recipe, graph, base, new Pinning(graph, base.lock(), lock, sources));
  }

  private Assembler assembler(Project project) {
    Optional<RuntimePatterns> runtime =
        options.runtime()
            ? Optional.of(new RuntimePatterns(cache, blobs, indexes))
            : Optional.empty();
    return new Assembler(services, project, runtime, packager, overlaps, linker, blobs);
  }

  private Scheduler scheduler(Project project, Consumer<Done> listener) {
    return new Scheduler(
        project, options, tasks, layers, steps(project), services.events(), listener);
  }

  private StepRunner steps(Project project) {
    return new StepRunner(services, options, project, workshop(project), mounts, linker);
  }

  private Workshop workshop(Project project) {
    Store store = services.store();
    Downloads downloads = services.downloads().with(Credentials.of(project.recipe()));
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
        new Furnisher(system(project.base()), sources, tools));
  }

  @Override
  public void close() {
    shared.ifPresent(RegistryCache::close);
    pusher.close();
    blobs.close();
  }
}
