package dev.varve.builder.pipeline;

import dev.varve.InputException;
import dev.varve.VarveException;
import dev.varve.builder.rootfs.LayerLimit;
import dev.varve.builder.shell.DevShell;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.DigestMismatchException;
import dev.varve.format.tar.EntrySink;
import dev.varve.input.lock.LockFile;
import dev.varve.input.resolve.ResolvedImage;
import dev.varve.input.resolve.Resolver;
import dev.varve.input.seen.Dependencies;
import dev.varve.recipe.BuildFile;
import dev.varve.recipe.plan.BuildUnit;
import dev.varve.recipe.plan.Graph;
import dev.varve.recipe.source.Base;
import dev.varve.recipe.stage.Dockerfile;
import dev.varve.recipe.yaml.ImageFile;
import dev.varve.storage.cache.BadBlobs;
import dev.varve.storage.progress.Event;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.commons.io.function.IOFunction;

/** The way in for build, plan, lock and shell. It repeats a command that met a damaged blob. */
public final class Pipeline {

  private final Services services;
  private final Options options;
  private final BadBlobs bad = new BadBlobs();
  private final Dependencies seen;
  private boolean cacheIsWhole = true;

  public Pipeline(Services services, Options options, Dependencies seen) {
    this.services = services;
    this.seen = seen;
    this.options = options;
  }

  /**
   * Builds an image and sends it to its outputs.
   *
   * @param only if not empty, just these are built, with their needs
   * @param strict whether a warning keeps everything from its outputs, whatever the image file says
   */
  public BuildResult build(BuildFile file, Outputs outputs, List<BuildUnit> only, boolean strict)
      throws IOException {
    BuildDependencies dependencies =
        new BuildDependencies(seen, options, services.network().offline());
    dependencies.ofFile(file);
    if (only.stream().anyMatch(BuildUnit.GpuJob.class::isInstance)) {
      seen.unknown();
    }
    IOFunction<BuildSession, BuildResult> build =
        session -> {
          Resolver resolver = session.resolver();
          ResolvedImage image = toRunSteps(resolver, only);
          dependencies.ofImage(file, image, resolver);
          return session.on(image).builder().build(only, strict);
        };
    BuildResult result = attempt(file, outputs, build);
    dependencies.ofOutputs(outputs, result, services.registries(), services.engines());
    return result;
  }

  /** Needs no engine, and no network but for a registry cache. */
  public BuildPlan plan(BuildFile file, boolean splitGpus) throws IOException {
    boolean online = options.cache().isPresent();
    long free = services.store().freeSpace();
    return attempt(
        file, now -> now.on(now.resolver().peek(online)).planner().plan(free, splitGpus));
  }

  /**
   * What the image file's lock should now hold. Writing it is left to the caller.
   *
   * @param update those whose pins move to today's versions
   * @param everything whether all pins move
   */
  public LockFile lock(BuildFile file, List<String> update, boolean everything) throws IOException {
    Predicate<String> moves =
        layer -> everything || update.stream().anyMatch(name -> Graph.isCalled(layer, name));
    List<BuildUnit> named = update.stream().map(BuildUnit::parsePinned).toList();
    boolean baseMoves = everything || named.contains(BuildUnit.BASE);
    return attempt(
        file,
        now -> now.on(now.resolver().resolveToLock(named, baseMoves, moves)).locker().lock(moves));
  }

  /** Hands an image file's recipe to a tool, with its base and what fetches its sources. */
  public <T> T open(ImageFile file, IOFunction<OpenRecipe, T> use) throws IOException {
    return attempt(file, session -> use.apply(session.open(file)));
  }

  /** Sends the host's files that a build reads, each under its absolute path. */
  public void hostFiles(BuildFile file, EntrySink sink) throws IOException {
    attempt(file, session -> session.sendHostInputs(sink));
  }

  /** The images that a build reads. */
  public List<Base> images(BuildFile file) throws IOException {
    return attempt(
        file, session -> HostInputs.of(file, session.resolver().peek(/* online= */ true)).images());
  }

  /** Runs a shell, or {@code command}, in a layer's sandbox, and returns its exit code. */
  public int shell(BuildFile file, String layer, List<String> command, DevShell.Wishes wishes)
      throws IOException {
    if (file instanceof Dockerfile && !wishes.isPlain()) {
      throw new InputException("--mount, --gpu and --real-gpu go with an image file");
    }
    List<BuildUnit> named = List.of(new BuildUnit.RecipeLayer(layer));
    return attempt(
        file,
        session -> session.on(toRunSteps(session.resolver(), named)).shell(layer, command, wishes));
  }

  /** Whether everything so far reached the registry cache. A failure there stops no output. */
  public boolean cacheIsWhole() {
    return cacheIsWhole;
  }

  private static ResolvedImage toRunSteps(Resolver resolver, List<BuildUnit> named)
      throws IOException {
    ResolvedImage image = resolver.resolve(named);
    LayerLimit.refuseEarly(image);
    return image;
  }

  /**
   * The store drops a blob that it finds damaged, so that the next attempt fetches or builds it.
   * Likewise the next attempt passes over cache records whose blobs the registry has lost or
   * damaged.
   */
  private <T> T attempt(BuildFile file, Outputs outputs, IOFunction<BuildSession, T> job)
      throws IOException {
    Set<Digest> damaged = new HashSet<>();
    while (true) {
      int known = bad.count();
      try (BuildSession session = new BuildSession(services, options, file, outputs, bad, seen)) {
        try {
          return job.apply(session);
        } finally {
          // After a failure too: the next attempt, anywhere, starts from the finished layers.
          finishUploads(session);
        }
      } catch (DigestMismatchException e) {
        if (!damaged.add(e.expected())) {
          throw e;
        }
        warn(e.getMessage() + "; getting it again");
      } catch (IOException | VarveException e) {
        if (bad.count() == known || options.cache().isEmpty()) {
          throw e;
        }
        warn(e.getMessage() + "; what the cache held there is made again");
      }
    }
  }

  private <T> T attempt(BuildFile file, IOFunction<BuildSession, T> job) throws IOException {
    return attempt(file, Outputs.NONE, job);
  }

  private void finishUploads(BuildSession session) throws DigestMismatchException {
    Optional<Exception> failure = session.cache().finishUploads();
    if (failure.isEmpty()) {
      return;
    }
    if (failure.get() instanceof DigestMismatchException damaged) {
      throw damaged;
    }
    cacheIsWhole = false;
    warn(
        "the registry cache could not be written (pass --cache-read-only if it is not meant to be): "
            + failure.get().getMessage());
  }

  private void warn(String text) {
    services.events().accept(new Event.Warning(text));
  }
}
