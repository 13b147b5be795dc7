package dev.varve.input.resolve;

import static java.util.Objects.requireNonNull;

import dev.varve.VarveException;
import dev.varve.format.oci.Digest;
import dev.varve.input.image.ImageSource;
import dev.varve.input.image.ImageSources;
import dev.varve.input.lock.LockFile;
import dev.varve.input.seen.Dependencies;
import dev.varve.recipe.Os;
import dev.varve.recipe.source.Base;
import dev.varve.sandbox.docker.Engine;
import dev.varve.storage.cache.BlobFetcher;
import dev.varve.storage.cache.Cache;
import dev.varve.storage.progress.Event;
import dev.varve.storage.registry.Reference;
import java.io.IOException;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Finds the images that a Dockerfile names. As with Docker, one that the engine holds comes before
 * the registry's, unless the build says {@code --pull} or the image is pinned.
 */
public record StageImages(
    ImageSources sources,
    BlobFetcher blobs,
    Cache cache,
    Dependencies seen,
    Consumer<Event> events) {
  /** How an image is looked for. */
  record Search(Optional<Digest> pin, boolean pull, boolean peek, boolean online) {}

  ResolvedBase find(Base named, Search search) throws IOException {
    Base found = named;
    if (named instanceof Base.Registry image) {
      boolean moves = Reference.parse(image.reference()).digest().isEmpty() && search.pin.isEmpty();
      found =
          moves && !search.pull && isInEngine(image.reference())
              ? new Base.Daemon(image.reference())
              : named;
    }
    ImageSource source = search.pin.map(sources.of(found)::pinnedTo).orElse(sources.of(found));
    BaseProvider provider =
        new ImportedBase(found.describe(), source, sources.store(), blobs, cache, events);
    if (search.peek) {
      return provider
          .peek(Optional.empty(), search.online)
          .orElse(ResolvedBase.unknown(LockFile.BaseLock.of(named.describe(), null, Os.parse(""))));
    }
    ResolvedBase base = provider.get(Optional.empty());
    if (found instanceof Base.Daemon || sources.offline()) {
      seen.unknown();
    } else if (found instanceof Base.Registry image && search.pin.isEmpty()) {
      seen.tag(Reference.parse(image.reference()), requireNonNull(base.lock().digest()));
    }
    return base;
  }

  private boolean isInEngine(String name) throws IOException {
    Optional<Engine> engine;
    try {
      engine = sources.engines().running();
    } catch (VarveException down) {
      // A step that needs the engine says so, and the native runner needs none.
      engine = Optional.empty();
    }
    if (engine.isPresent() && engine.get().imageId(name).isPresent()) {
      events.accept(
          new Event.Notice(name + " is taken from the engine; --pull takes the registry's"));
      return true;
    }
    seen.notLoaded(name);
    return false;
  }
}
