package dev.varve.builder.fleet;

import static dev.varve.builder.pipeline.Options.Flag.NO_CACHE;

import com.google.common.base.Stopwatch;
import dev.varve.Background;
import dev.varve.InputException;
import dev.varve.VarveException;
import dev.varve.builder.pipeline.BuildPlan;
import dev.varve.builder.pipeline.Options;
import dev.varve.builder.pipeline.Pipeline;
import dev.varve.builder.pipeline.Services;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.input.seen.Dependencies;
import dev.varve.recipe.BuildFile;
import dev.varve.recipe.plan.BuildUnit;
import dev.varve.recipe.plan.Machine;
import dev.varve.recipe.source.Base;
import dev.varve.storage.cache.CacheOptions;
import dev.varve.storage.net.RetryPolicy;
import dev.varve.storage.progress.Event;
import dev.varve.storage.progress.LayerReport;
import dev.varve.storage.registry.Reference;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletionService;
import java.util.concurrent.Future;
import java.util.stream.Stream;

/**
 * {@code build --fleet}: plans, starts a Job for all that is ready, and plans again whenever one
 * ends.
 */
public final class Fleet {
  private static final int MOST_JOBS = 64;
  private static final int DEFAULT_CORES = 4;

  /** For Varve itself, with a package manager beside it. */
  private static final long OWN_MEMORY = 1_000_000_000L;

  /** For sources and a build tree, of which a plan knows nothing. */
  private static final long SPARE_DISK = 2_000_000_000L;

  private final Services services;
  private final Options options;

  private final FleetSettings settings;

  private final Reference cache;
  private final JobManifests manifests;

  public Fleet(Services services, Options options, FleetSettings settings) throws IOException {
    this.services = services;
    this.options = options;
    this.settings = settings;
    if (options.cache().map(CacheOptions::readOnly).orElse(true) || options.has(NO_CACHE)) {
      throw new InputException(
          "--fleet needs --cache REPO, through which its Jobs share layers, and so neither --cache-read-only nor --no-cache");
    }
    this.cache = options.cache().orElseThrow().repository();
    this.manifests = new JobManifests(settings);
  }

  /** Builds what an image lacks into the registry cache, and returns what each Job did. */
  public List<LayerReport> fill(BuildFile file, WorkerSecret secret) throws IOException {
    Pipeline planner = new Pipeline(services, options.readOnly(), new Dependencies());
    BuildPlan first = planner.plan(file, /* splitGpus= */ true);
    // Only now, so that a registry that is not there is named at once.
    services
        .registries()
        .waitWith(new RetryPolicy.Patience(settings.patience(), false, this::notice));
    if (first.ready().isEmpty()) {
      return List.of();
    }
    Timing timing = Timing.of(settings.patience());
    ApiServer server =
        new ApiServer(Kubeconfig.find(this::notice), settings.namespace(), timing, this::notice);
    try (Cluster cluster =
        new Cluster(server, Digest.of(cache.name() + " " + file.name()).brief())) {
      // A cluster that cannot be used should say so before anything is pushed.
      cluster.job("varve");
      secret.addLogins(services.registries().dockerConfig(repositories(planner.images(file))));
      Run run =
          new Run(
              new Jobs(cluster, secret, timing, services.events()),
              planner,
              file,
              pushImage(file, planner, secret));
      try (Background watchers = new Background("job", MOST_JOBS)) {
        return run.from(first, watchers.completions());
      } catch (InterruptedIOException e) {
        throw e;
      } catch (IOException e) {
        throw new IOException(
            e.getMessage()
                + "\nThe Jobs that have started go on. Run the same command again to take them over.",
            e);
      }
    }
  }

  private void notice(String text) {
    services.events().accept(new Event.Notice(text));
  }

  private List<Reference> repositories(List<Base> images) {
    Stream<Reference> read =
        images.stream()
            .filter(Base.Registry.class::isInstance)
            .map(image -> Reference.parse(image.describe()));
    return Stream.concat(Stream.of(cache), read).toList();
  }

  private Reference pushImage(BuildFile file, Pipeline planner, WorkerSecret secret)
      throws IOException {
    notice("Pushing the workers' image to " + cache.name());
    WorkerImage image = new WorkerImage(services, cache);
    Optional<Reference> named = settings.base().map(Reference::parse);
    Image base =
        named.isPresent()
            ? services.registries().open(named.get()).image(named.get().qualifier())
            : image.buildBase(new Pipeline(services, options.plain(), new Dependencies()));
    return image.push(base, sink -> planner.hostFiles(file, sink), secret.filesKey());
  }

  private JobManifests.Requests requests(Optional<BuildPlan.Entry> layer) {
    long disk = SPARE_DISK + layer.map(BuildPlan.Entry::disk).orElse(0L);
    if (layer.isEmpty() || layer.get().jobs().equals(Machine.Jobs.SERIAL)) {
      return new JobManifests.Requests(1, OWN_MEMORY, disk);
    }
    int cores = options.jobs().orElse(DEFAULT_CORES);
    Machine.Jobs share =
        new Machine(cores, cores, Long.MAX_VALUE).alone(layer.get().node().layer().resources());
    return new JobManifests.Requests(cores, OWN_MEMORY + share.memory(), disk);
  }

  /** A library that compiles its kernels as it runs needs about what Varve does. */
  private static JobManifests.Requests testRequests(BuildPlan plan) {
    return new JobManifests.Requests(1, 2 * OWN_MEMORY, SPARE_DISK + plan.imageDisk());
  }

  /** The Jobs of one image. */
  private final class Run {
    private final Jobs cluster;
    private final Pipeline planner;
    private final BuildFile file;
    private final Reference image;

    private final Set<Digest> started = new HashSet<>();
    private final Map<Digest, LayerReport> finished = new LinkedHashMap<>();

    Run(Jobs cluster, Pipeline planner, BuildFile file, Reference image) {
      this.cluster = cluster;
      this.file = file;
      this.image = image;
      this.planner = planner;
    }

    private synchronized BuildPlan plan() throws IOException {
      return planner.plan(file, /* splitGpus= */ true);
    }

    /** After a failure nothing new starts, but running Jobs finish, as a local build's steps do. */
    List<LayerReport> from(BuildPlan first, CompletionService<LayerReport> jobs)
        throws IOException {
      Set<String> failures = new LinkedHashSet<>();
      for (int left = start(first, 0, jobs); left > 0; ) {
        Future<LayerReport> ended = Background.next(jobs);
        left--;
        try {
          LayerReport report = Background.await(ended);
          finished.put(report.content(), report);
          services.events().accept(new Event.Finished(report));
          left += failures.isEmpty() ? start(plan(), left, jobs) : 0;
        } catch (VarveException e) {
          String failure = String.valueOf(e.getMessage());
          if (failures.add(failure) && left > 0) {
            notice(
                failure.lines().findFirst().orElse("")
                    + "; waiting for the running Jobs, so that they are kept; Ctrl-C stops them");
          }
        } catch (IOException e) {
          if (failures.isEmpty()) {
            throw e;
          }
          throw new IOException(String.join("\n", failures) + "\n" + e.getMessage(), e);
        }
      }
      if (!failures.isEmpty()) {
        throw new VarveException(String.join("\n", failures));
      }
      return List.copyOf(finished.values());
    }

    /** Returns how many Jobs it started. */
    private int start(BuildPlan plan, int running, CompletionService<LayerReport> jobs) {
      int count = 0;
      for (Map.Entry<Digest, BuildUnit> ready : plan.ready().entrySet()) {
        if (finished.containsKey(ready.getKey())) {
          throw new VarveException(
              "the Job of %s succeeded, but not on the inputs that are here now; did a file, a tag or a branch change during the build?"
                  .formatted(ready.getValue().name()));
        }
        if (running + count < options.parallel().orElse(MOST_JOBS) && started.add(ready.getKey())) {
          start(ready.getKey(), ready.getValue(), plan, jobs);
          count++;
        }
      }
      return count;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // It comes back through jobs.
    private void start(
        Digest key, BuildUnit unit, BuildPlan plan, CompletionService<LayerReport> jobs) {
      String layer = unit instanceof BuildUnit.GpuJob job ? job.layer() : unit.name();
      Optional<BuildPlan.Entry> entry =
          plan.layers().stream().filter(each -> each.node().name().equals(layer)).findFirst();
      String reason = entry.map(BuildPlan.Entry::reason).orElse("not in the cache");
      // By what it builds, so that another build, or this one run again, finds it.
      String name = "varve-" + Digest.of(cache.name() + " " + key).hex().substring(0, 20);
      services.events().accept(new Event.Started(unit.name(), reason));
      JobManifests.Requests needs =
          unit.equals(BuildUnit.TESTS) ? testRequests(plan) : requests(entry);

      jobs.submit(
          () -> {
            Stopwatch time = Stopwatch.createStarted();
            long size =
                cluster.run(
                    name,
                    unit.name(),
                    secret -> manifests.job(name, secret, image, unit, file.cell(), needs),
                    () -> !plan().ready().containsKey(key));
            return LayerReport.ran(unit.name(), reason, key, size, time.elapsed());
          });
    }
  }
}
