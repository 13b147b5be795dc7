package dev.varve.pipeline;

import dev.varve.assemble.Assembler;
import dev.varve.assemble.Attestor;
import dev.varve.assemble.Findings;
import dev.varve.assemble.RuntimePatterns;
import dev.varve.assemble.ShippedFiles;
import dev.varve.assemble.Thinner;
import dev.varve.cache.BadBlobs;
import dev.varve.cache.BlobFetcher;
import dev.varve.cache.BlobIndexes;
import dev.varve.cache.Cache;
import dev.varve.cache.CacheOptions;
import dev.varve.cache.Packager;
import dev.varve.cache.RegistryCache;
import dev.varve.dockerfile.Exporter;
import dev.varve.image.ImageSink;
import dev.varve.image.ImageSources;
import dev.varve.image.LayoutSink;
import dev.varve.image.PushProgress;
import dev.varve.imagetest.TestSuite;
import dev.varve.lock.SourcePins;
import dev.varve.net.Downloader;
import dev.varve.net.Network;
import dev.varve.packages.PackageManager;
import dev.varve.plan.RecipeCredentials;
import dev.varve.progress.Event;
import dev.varve.recipe.Base;
import dev.varve.recipe.Recipe;
import dev.varve.recipe.yaml.ImageFile;
import dev.varve.registry.Pusher;
import dev.varve.registry.Reference;
import dev.varve.registry.Registries;
import dev.varve.resolve.BaseProvider;
import dev.varve.resolve.BootstrappedBase;
import dev.varve.resolve.ImageResolver;
import dev.varve.resolve.ImportedBase;
import dev.varve.resolve.ResolvedImage;
import dev.varve.rootfs.ConflictCheck;
import dev.varve.rootfs.FileIndexes;
import dev.varve.rootfs.LinkerCache;
import dev.varve.rootfs.RootfsLoader;
import dev.varve.sandbox.Runner;
import dev.varve.sandbox.docker.Engines;
import dev.varve.slim.ImageSlimmer;
import dev.varve.source.Bootstrap;
import dev.varve.source.DownloadCache;
import dev.varve.source.OwnFiles;
import dev.varve.source.SigningKeys;
import dev.varve.source.Sources;
import dev.varve.stamp.Dependencies;
import dev.varve.step.CacheMounts;
import dev.varve.step.FailedSteps;
import dev.varve.step.GpuParts;
import dev.varve.step.InputStager;
import dev.varve.step.KeyHistory;
import dev.varve.step.LayerCache;
import dev.varve.step.LayerCapture;
import dev.varve.step.SandboxLauncher;
import dev.varve.step.StepExecutor;
import dev.varve.step.TaskFactory;
import dev.varve.store.Downloads;
import dev.varve.store.Store;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * The wiring for one attempt at one image file. It makes every part and hands each its
 * collaborators; it decides nothing, and no part knows of it.
 */
final class BuildSession implements AutoCloseable {
  private final Store store;
  private final Network network;
  private final Registries registries;
  private final Engines engines;
  private final Runner runner;
  private final Consumer<Event> events;
  private final Options options;
  private final ImageFile file;
  private final Outputs outputs;

  private final OwnFiles own;
  private final Downloads downloads;
  private final ImageSources images;
  private final Sources sources;
  private final BlobFetcher blobs;
  private final Pusher pusher;
  private final Cache cache;
  private final Packager packager;
  private final DownloadCache downloadCache;

  BuildSession(
      Store store,
      Network network,
      Registries registries,
      Engines engines,
      Runner runner,
      Consumer<Event> events,
      Options options,
      ImageFile file,
      Outputs outputs,
      BadBlobs bad,
      Dependencies seen) {
    this.store = store;
    this.network = network;
    this.registries = registries;
    this.engines = engines;
    this.runner = runner;
    this.events = events;
    this.options = options;
    this.file = file;
    this.outputs = outputs;
    own = new OwnFiles(file.path(), outputs.layout().map(LayoutSink::path));
    downloads = new Downloads(store, new Downloader(network));
    images = new ImageSources(store, registries, engines, network.offline());
    sources =
        new Sources(
            store,
            downloads,
            network,
            images,
            own,
            seen,
            warning -> events.accept(new Event.Warning(warning)));
    blobs = new BlobFetcher(store, registries, bad, events);
    pusher = new Pusher(registries, new PushProgress(events));
    Optional<RegistryCache> shared =
        options
            .cache()
            .map(given -> new RegistryCache(given, registries, pusher, blobs, store, events));
    cache = new Cache(store, blobs, shared);
    packager = new Packager(options.packing(), store, blobs, cache);
    downloadCache = new DownloadCache(store, sources, blobs, cache, options.cache());
  }

  ImageResolver resolver() throws IOException {
    SourcePins refs = new SourcePins(sources, store, network.offline());
    return new ImageResolver(
        file, base(), sources, refs, options.runtime(), options.locked(), events);
  }

  Exporter exporter() {
    return new Exporter(store, downloads, sources, network);
  }

  BlobFetcher blobs() {
    return blobs;
  }

  Optional<Exception> finishUploads() {
    return cache.finishUploads();
  }

  @Override
  public void close() {
    cache.close();
    pusher.close();
    blobs.close();
  }

  /** The parts that depend on the resolved image, and the commands that are made of them. */
  final class ForImage {
    private final ResolvedImage image;
    private final FileIndexes indexes = new FileIndexes(store, blobs, cache);
    private final KeyHistory history = new KeyHistory(store, file.lockPath());
    private final LayerCache layers = new LayerCache(store, blobs, cache, history, downloadCache);
    private final TaskFactory tasks;
    private final GpuParts gpuParts;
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
      CacheMounts mounts =
          new CacheMounts(store, blobs, cache, shared, options.noCache(), options.secrets());
      Downloads authorized = downloads.with(RecipeCredentials.of(image.recipe()));
      PackageManager.Tools tools =
          new PackageManager.Tools(store, authorized, new SigningKeys(store, authorized), network);
      InputStager inputs = new InputStager(image, sources, tools, downloadCache, indexes, events);
      tasks = new TaskFactory(image, sources);
      var launcher = new SandboxLauncher(image, runner, loader, conflicts, mounts, network, events);
      var capture = new LayerCapture(options.packing(), store, linker);
      var failed = new FailedSteps(image, runner, options.keepFailed());
      gpuParts = new GpuParts(cache, mounts);
      steps =
          new StepExecutor(
              launcher,
              inputs,
              mounts,
              gpuParts,
              capture,
              failed,
              options.secrets(),
              store,
              events);
      scheduler =
          new Scheduler(image.graph(), options, tasks, layers, steps, inputs, runner, events);
      assembler =
          new Assembler(store, image, options.runtime(), packager, conflicts, linker, blobs);
      Recipe recipe = image.recipe();
      suite = new TestSuite(recipe.tests(), recipe.targets(), cache, !options.noCache(), events);
    }

    private BuildTests tests() {
      return new BuildTests(image, options, suite, assembler.settings(), runner, cache);
    }

    ImageBuilder builder() {
      Optional<Attestor> attestor =
          outputs.attest()
              ? Optional.of(new Attestor(image, store, cache, blobs))
              : Optional.empty();
      Publisher publisher = new Publisher(sinks(), attestor, outputs.export(), cache, blobs, own);
      Optional<ImageSlimmer> slimmer =
          options.slim() || image.recipe().slim()
              ? Optional.of(
                  new ImageSlimmer(
                      store, blobs, cache, options.packing().codec(), /* dryRun= */ false, events))
              : Optional.empty();
      ShippedFiles files =
          new ShippedFiles(image, indexes, new BlobIndexes(store, blobs, cache, events));
      RuntimePatterns patterns = new RuntimePatterns(cache, blobs, indexes);
      Optional<Thinner> thinner =
          options.runtime()
              ? Optional.of(
                  new Thinner(image, patterns, assembler, files, suite, runner, cache, events))
              : Optional.empty();
      return new ImageBuilder(
          image,
          scheduler,
          new GpuJobs(image.graph(), scheduler, tasks, steps, events),
          layers,
          thinner,
          assembler,
          slimmer,
          new Findings(image, cache, files),
          tests(),
          publisher,
          events);
    }

    BuildContents contents() {
      return new BuildContents(file, image, sources);
    }

    Planner planner() {
      return new Planner(
          image, options, tasks, layers, gpuParts, history, assembler, tests(), store);
    }

    Locker locker() {
      return new Locker(image, scheduler, tasks, layers, steps, events);
    }

    ShellOpener shellOpener() {
      return new ShellOpener(image.graph(), scheduler, tasks, layers, steps);
    }
  }

  ForImage on(ResolvedImage image) {
    return new ForImage(image);
  }

  private BaseProvider base() {
    if (file.base() instanceof Base.Bootstrap debian) {
      Bootstrap bootstrap = new Bootstrap(store, downloads, network);
      return new BootstrappedBase(debian, bootstrap, store, cache, packager, downloadCache, events);
    }
    return new ImportedBase(
        file.base().describe(), images.of(file.base()), store, blobs, cache, events);
  }

  private List<ImageSink> sinks() {
    Optional<Reference> written =
        options.cache().filter(given -> !given.readOnly()).map(CacheOptions::repository);
    return outputs.sinks(written, registries, engines, pusher, blobs);
  }
}
