package dev.varve.builder.pipeline;

import static dev.varve.builder.pipeline.Options.Flag.KEEP_FAILED;
import static dev.varve.builder.pipeline.Options.Flag.LOCKED;
import static dev.varve.builder.pipeline.Options.Flag.NO_CACHE;
import static dev.varve.builder.pipeline.Options.Flag.REPACK;
import static dev.varve.builder.pipeline.Options.Flag.RUNTIME;
import static dev.varve.builder.pipeline.Options.Flag.SLIM;

import dev.varve.InputException;
import dev.varve.builder.assemble.AccountsLayer;
import dev.varve.builder.assemble.Assembler;
import dev.varve.builder.assemble.Attestor;
import dev.varve.builder.assemble.Findings;
import dev.varve.builder.assemble.RuntimeBase;
import dev.varve.builder.assemble.RuntimePatterns;
import dev.varve.builder.assemble.ShippedFiles;
import dev.varve.builder.assemble.Thinner;
import dev.varve.builder.capture.Secrets;
import dev.varve.builder.copy.FileCopies;
import dev.varve.builder.copy.StageTrees;
import dev.varve.builder.instruction.CacheTimes;
import dev.varve.builder.instruction.InstructionTasks;
import dev.varve.builder.instruction.LayerMaker;
import dev.varve.builder.instruction.Origins;
import dev.varve.builder.instruction.RunSandboxes;
import dev.varve.builder.rootfs.ConflictCheck;
import dev.varve.builder.rootfs.FileIndexes;
import dev.varve.builder.rootfs.LinkerCache;
import dev.varve.builder.rootfs.RootfsLoader;
import dev.varve.builder.rootfs.StrayWhiteouts;
import dev.varve.builder.shell.DevShell;
import dev.varve.builder.slim.ImageSlimmer;
import dev.varve.builder.step.CacheMounts;
import dev.varve.builder.step.EarlierLayers;
import dev.varve.builder.step.FailedSteps;
import dev.varve.builder.step.GpuObjects;
import dev.varve.builder.step.InputStager;
import dev.varve.builder.step.KeyHistory;
import dev.varve.builder.step.LayerCache;
import dev.varve.builder.step.LayerCapture;
import dev.varve.builder.step.RecipeTasks;
import dev.varve.builder.step.SandboxLauncher;
import dev.varve.builder.step.StepExecutor;
import dev.varve.builder.step.StepShell;
import dev.varve.builder.step.Task;
import dev.varve.builder.step.TaskFactory;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.url.Url;
import dev.varve.input.image.ImageSink;
import dev.varve.input.image.LayoutSink;
import dev.varve.input.lock.LockFile;
import dev.varve.input.lock.SourcePins;
import dev.varve.input.packages.Installer;
import dev.varve.input.packages.QuickCopies;
import dev.varve.input.resolve.BaseProvider;
import dev.varve.input.resolve.BootstrappedBase;
import dev.varve.input.resolve.ImageResolver;
import dev.varve.input.resolve.ImportedBase;
import dev.varve.input.resolve.RemotePins;
import dev.varve.input.resolve.ResolvedBase;
import dev.varve.input.resolve.ResolvedImage;
import dev.varve.input.resolve.ResolvedStages;
import dev.varve.input.resolve.Resolver;
import dev.varve.input.resolve.StageImages;
import dev.varve.input.resolve.StageResolver;
import dev.varve.input.seen.Dependencies;
import dev.varve.input.source.Bootstrap;
import dev.varve.input.source.DownloadCache;
import dev.varve.input.source.OwnFiles;
import dev.varve.input.source.SigningKeys;
import dev.varve.input.source.Sources;
import dev.varve.recipe.BuildFile;
import dev.varve.recipe.Recipe;
import dev.varve.recipe.plan.RecipeCredentials;
import dev.varve.recipe.source.Base;
import dev.varve.recipe.stage.Dockerfile;
import dev.varve.recipe.stage.DockerfileOptions;
import dev.varve.recipe.yaml.ImageFile;
import dev.varve.sandbox.Runner;
import dev.varve.sandbox.imagetest.TestSuite;
import dev.varve.storage.cache.BadBlobs;
import dev.varve.storage.cache.BlobFetcher;
import dev.varve.storage.cache.BlobIndexes;
import dev.varve.storage.cache.Cache;
import dev.varve.storage.cache.CacheOptions;
import dev.varve.storage.cache.Packager;
import dev.varve.storage.net.Downloader;
import dev.varve.storage.net.Network;
import dev.varve.storage.progress.Event;
import dev.varve.storage.registry.Reference;
import dev.varve.storage.store.Downloads;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * The wiring for one attempt at one image file. It makes every part and hands each its
 * collaborators; it decides nothing, and no part knows of it.
 */
final class BuildSession implements AutoCloseable {
  private final Services services;
  private final Services.Transfers transfers;
  private final Store store;
  private final Network network;
  private final Runner runner;
  private final Consumer<Event> events;
  private final Options options;
  private final BuildFile file;
  private final Dependencies seen;
  private final Outputs outputs;

  private final OwnFiles own;
  private final Downloads downloads;

  private final Sources sources;
  private final BlobFetcher blobs;

  private final Cache cache;
  private final Packager packager;
  private final DownloadCache downloadCache;
  private final QuickCopies quick;

  BuildSession(
      Services services,
      Options options,
      BuildFile file,
      Outputs outputs,
      BadBlobs bad,
      Dependencies seen) {
    store = services.store();
    network = services.network();
    quick = new QuickCopies(store);
    this.services = services;
    runner = services.runner();
    events = services.events();
    this.options = options;
    this.file = file;
    this.seen = seen;
    this.outputs = outputs;
    own = new OwnFiles(file.path(), outputs.layout().map(LayoutSink::path));
    downloads =
        new Downloads(store, new Downloader(network, /* decodes= */ file instanceof Dockerfile));

    Consumer<String> warnings = text -> events.accept(new Event.Warning(text));
    sources = new Sources(store, downloads, network, services.images(), own, seen, warnings);
    transfers = services.transfers(bad, options.cache());
    blobs = transfers.blobs();
    cache = transfers.cache();
    packager = new Packager(options.packing(), store, blobs, cache);
    downloadCache = new DownloadCache(store, sources, blobs, cache, options.cache());
  }

  Resolver resolver() throws IOException {
    if (file instanceof Dockerfile dockerfile) {
      if (options.has(RUNTIME)) {
        throw new InputException(
            "--runtime goes with an image file; a Dockerfile's runtime image is one of its stages");
      }
      StageImages images = new StageImages(services.images(), blobs, cache, seen, events);
      return new StageResolver(
          dockerfile,
          images,
          new RemotePins(store, downloads, sources, network, seen),
          options.has(LOCKED),
          events);
    }
    return resolver((ImageFile) file);
  }

  private ImageResolver resolver(ImageFile recipe) throws IOException {
    SourcePins refs = new SourcePins(sources, store, network.offline());
    return new ImageResolver(
        recipe, this::base, sources, refs, options.has(RUNTIME), options.has(LOCKED), events);
  }

  OpenRecipe open(ImageFile recipe) throws IOException {
    ImageResolver resolver = resolver(recipe);
    ResolvedBase base = resolver.base();
    Optional<String> name =
        recipe.base().engineName(resolver.lockedBase().map(LockFile.BaseLock::digest));
    return new OpenRecipe(
        resolver.recipe(base), base.image(blobs), name, resolver.system(base), downloads, sources);
  }

  EntrySink sendHostInputs(EntrySink sink) throws IOException {
    ResolvedImage image = resolver().peek(/* online= */ true);
    if (image.stages().isPresent()) {
      // That tells the contexts which of their files are read.
      on(image).tasks.snapshot(image.graph().nodes());
    }
    return HostInputs.of(file, image).into(sources, sink);
  }

  Cache cache() {
    return cache;
  }

  @Override
  public void close() {
    quick.close();
    transfers.close();
  }

  /** The parts that depend on the resolved image, and the commands that are made of them. */
  final class ForImage {
    private final ResolvedImage image;
    private final FileIndexes indexes = new FileIndexes(store, blobs, cache);
    private final StageTrees trees = new StageTrees(indexes);
    private final KeyHistory history = new KeyHistory(store, file.lockPath());
    private final LayerCache layers =
        new LayerCache(
            store,
            blobs,
            cache,
            history,
            new EarlierLayers(indexes),
            new StrayWhiteouts(indexes, packager),
            downloadCache,
            packager);
    private final TaskFactory tasks;
    private final GpuObjects gpuObjects;
    private final StepExecutor steps;
    private final Scheduler scheduler;
    private final Assembler assembler;
    private final TestSuite suite;

    private ForImage(ResolvedImage image) {
      this.image = image;
      RootfsLoader loader = new RootfsLoader(runner, blobs, packager);
      ConflictCheck conflicts = new ConflictCheck(cache, blobs);
      LinkerCache linker = new LinkerCache(image.base(), cache, packager, loader, runner);
      Optional<CacheOptions> shared = options.cache().filter(CacheOptions::mounts);
      List<Url> logins = new ArrayList<>(RecipeCredentials.all(image.recipe()));
      network.proxyEnvironment().values().forEach(proxy -> logins.addAll(Url.findAll(proxy)));
      Secrets secrets = new Secrets(options.secrets(), logins);
      CacheMounts mounts =
          new CacheMounts(store, blobs, cache, shared, options.has(NO_CACHE), secrets);
      Downloads authorized = downloads.with(RecipeCredentials.of(image.recipe()));
      Installer.Tools tools =
          new Installer.Tools(
              store, authorized, new SigningKeys(store, authorized), network, sources);
      InputStager inputs =
          new InputStager(
              image.pinning(),
              tools,
              downloadCache,
              quick,
              indexes,
              new FileCopies(trees, indexes, image.recipe().accounts()),
              events);

      var launcher =
          new SandboxLauncher(image, runner, loader, conflicts, mounts, secrets, network, events);
      var capture = new LayerCapture(packager, indexes, secrets, store, linker);
      var failed = new FailedSteps(image, runner, options.has(KEEP_FAILED));
      tasks =
          image
              .stages()
              .map(stages -> instructions(stages, loader, secrets, failed))
              .orElseGet(() -> new RecipeTasks(image, sources, blobs));
      gpuObjects = new GpuObjects(cache, mounts);

      steps =
          new StepExecutor(
              launcher,
              inputs,
              mounts,
              gpuObjects,
              capture,
              failed,
              secrets,
              store,
              events,
              List.of());
      scheduler = new Scheduler(image.graph(), options, tasks, layers, steps, runner, events);
      assembler =
          new Assembler(
              store,
              image,
              options.has(RUNTIME),
              packager,
              conflicts,
              linker,
              new RuntimeBase(image, trees, indexes, packager),
              new AccountsLayer(image, trees, packager),
              blobs);
      Recipe recipe = image.recipe();
      suite =
          new TestSuite(recipe.tests(), recipe.targets(), cache, !options.has(NO_CACHE), events);
    }

    private TaskFactory instructions(
        ResolvedStages stages, RootfsLoader loader, Secrets secrets, FailedSteps failed) {
      DockerfileOptions given = stages.file().options();
      Origins origins = new Origins(stages, indexes, trees, sources, downloads);
      CacheMounts mounts =
          new CacheMounts(
              store,
              blobs,
              cache,
              options.cache().filter(CacheOptions::mounts),
              /* noCache= */ false,
              secrets);
      Optional<Set<String>> emptied =
          options.has(NO_CACHE) ? Optional.of(ConcurrentHashMap.newKeySet()) : Optional.empty();
      RunSandboxes sandboxes =
          new RunSandboxes(
              runner,
              loader,
              origins,
              mounts,
              failed,
              network,
              given.agents(),
              CacheTimes.volumes(image.graph().nodes()),
              emptied);
      return new InstructionTasks(
          origins, given.uncached(), new LayerMaker(packager, secrets, events), sandboxes);
    }

    private BuildTests tests() {
      return new BuildTests(image, options, suite, assembler.settings(), runner, cache);
    }

    ImageBuilder builder() {
      Optional<Attestor> attestor =
          outputs.attest()
              ? Optional.of(new Attestor(image, tasks, sources, store, cache, blobs))
              : Optional.empty();
      Publisher publisher =
          new Publisher(
              sinks(), attestor, outputs.export(), outputs.created(), store, cache, blobs, own);
      Optional<ImageSlimmer> slimmer =
          options.has(SLIM) || image.recipe().slim()
              ? Optional.of(
                  new ImageSlimmer(
                      store, blobs, cache, options.packing().codec(), /* dryRun= */ false, events))
              : Optional.empty();
      ShippedFiles files =
          new ShippedFiles(image, indexes, new BlobIndexes(store, blobs, cache, events));
      RuntimePatterns patterns = new RuntimePatterns(cache, blobs, indexes);
      Optional<Thinner> thinner =
          options.has(RUNTIME)
              ? Optional.of(
                  new Thinner(image, patterns, assembler, files, suite, runner, cache, events))
              : Optional.empty();
      GpuJobs gpuJobs = new GpuJobs(image.graph(), scheduler, steps, events);
      return new ImageBuilder(
          image,
          scheduler,
          gpuJobs,
          layers,
          thinner,
          assembler,
          slimmer,
          Optional.of(services.repacker(options.packing(), transfers))
              .filter(any -> options.has(REPACK)),
          new Findings(image, cache, files),
          tests(),
          publisher,
          events);
    }

    Planner planner() {
      return new Planner(
          image, options, tasks, layers, gpuObjects, history, assembler, tests(), store);
    }

    Locker locker() {
      return new Locker(image, scheduler, layers, steps, events);
    }

    int shell(String layer, List<String> command, DevShell.Wishes wishes) throws IOException {
      Task task = scheduler.upTo(layer);
      StepShell shell = new StepShell(steps, layers);
      return wishes.isPlain()
          ? task.operation().shell(task, scheduler.machine(), command, shell)
          : new DevShell(shell, wishes).open(task, scheduler.machine(), command);
    }
  }

  ForImage on(ResolvedImage image) {
    return new ForImage(image);
  }

  private BaseProvider base(Base base) {
    if (base instanceof Base.Bootstrap debian) {
      Bootstrap bootstrap = new Bootstrap(store, downloads, network);
      return new BootstrappedBase(debian, bootstrap, store, cache, packager, downloadCache, events);
    }
    return new ImportedBase(
        base.describe(), services.images().of(base), store, blobs, cache, events);
  }

  private List<ImageSink> sinks() {
    Optional<Reference> written =
        options.cache().filter(given -> !given.readOnly()).map(CacheOptions::repository);
    return outputs.sinks(written, services, transfers);
  }
}
