package dev.varve.pipeline;

import dev.varve.VarveException;
import dev.varve.cache.BadBlobs;
import dev.varve.dockerfile.FromImage;
import dev.varve.lock.LockFile;
import dev.varve.oci.Digest;
import dev.varve.oci.DigestMismatchException;
import dev.varve.plan.Graph;
import dev.varve.progress.Event;
import dev.varve.recipe.yaml.ImageFile;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Builds, plans and locks image files. */
public final class Pipeline {
  /**
   * Which pins to move to today's versions.
   *
   * @param layers by name; {@code base} is the base
   */
  public record Update(boolean everything, List<String> layers) {
    boolean covers(String layer) {
      return everything || layers.stream().anyMatch(name -> Graph.isCalled(layer, name));
    }
  }

  private interface Job<T> {
    T run(BuildSession run) throws IOException;
  }

  private final Services services;
  private final Options options;
  private final BadBlobs bad = new BadBlobs();
  private boolean cacheIsWhole = true;

  public Pipeline(Services services, Options options) {
    this.services = services;
    this.options = options;
  }

  /** Builds an image and sends it to its outputs. */
  public BuildResult build(ImageFile file, Outputs outputs) throws IOException {
    return build(file, outputs, List.of(), false);
  }

  /**
   * Builds the layers in {@code only} with their needs and makes no image, unless there are none.
   *
   * @param strict whether a finding keeps everything from its outputs, whatever the image file says
   */
  public BuildResult build(ImageFile file, Outputs outputs, List<String> only, boolean strict)
      throws IOException {
    return attempt(file, outputs, run -> run.build(only, strict));
  }

  /** Needs no engine, and no network but for a registry cache. */
  public BuildPlan plan(ImageFile file) throws IOException {
    return attempt(file, Outputs.NONE, BuildSession::plan);
  }

  /** What the image file's lock should now hold. Writing it is left to the caller. */
  public LockFile lock(ImageFile file, Update update) throws IOException {
    return attempt(file, Outputs.NONE, run -> run.lock(update));
  }

  /** An image file's base alone, as its lock pins it. */
  public FromImage foundation(ImageFile file) throws IOException {
    return attempt(file, Outputs.NONE, BuildSession::foundation);
  }

  /** Runs a shell, or {@code command}, in a layer's container, and returns its exit code. */
  public int shell(ImageFile file, String layer, List<String> command) throws IOException {
    return attempt(file, Outputs.NONE, run -> run.shell(layer, command));
  }

  /** Whether everything so far reached the registry cache. A failure there stops no output. */
  public boolean cacheIsWhole() {
    return cacheIsWhole;
  }

  /**
   * The store drops a blob that it finds damaged, so that the next attempt fetches or builds it.
   * Likewise the next attempt passes over cache records whose blobs the registry has lost or
   * damaged.
   */
  private <T> T attempt(ImageFile file, Outputs outputs, Job<T> job) throws IOException {
    Set<Digest> damaged = new HashSet<>();
    while (true) {
      int known = bad.count();
      try {
        return once(file, outputs, job);
      } catch (DigestMismatchException e) {
        if (!damaged.add(e.expected())) {
          throw e;
        }
        services.events().accept(new Event.Warning(e.getMessage() + "; getting it again"));
      } catch (IOException | VarveException e) {
        if (bad.count() == known || options.cache().isEmpty()) {
          throw e;
        }
        services
            .events()
            .accept(
                new Event.Warning(e.getMessage() + "; what the cache held there is made again"));
      }
    }
  }

  private <T> T once(ImageFile file, Outputs outputs, Job<T> job) throws IOException {
    try (BuildSession run = new BuildSession(services, options, file, outputs, bad)) {
      try {
        return job.run(run);
      } finally {
        // After a failure too: the finished layers are what the next attempt, anywhere, starts
        // from.
        finishUploads(run);
      }
    }
  }

  private void finishUploads(BuildSession run) throws DigestMismatchException {
    Optional<Exception> failure = run.finishUploads();
    if (failure.isEmpty()) {
      return;
    }
    if (failure.get() instanceof DigestMismatchException damaged) {
      throw damaged;
    }
    cacheIsWhole = false;
    services
        .events()
        .accept(
            new Event.Warning(
                "the registry cache could not be written (pass --cache-read-only if it is not meant to be): "
                    + failure.get().getMessage()));
  }
}
