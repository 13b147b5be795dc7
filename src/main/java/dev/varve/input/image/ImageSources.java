package dev.varve.input.image;

import dev.varve.InputException;
import dev.varve.VarveException;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Image;
import dev.varve.recipe.source.Base;
import dev.varve.recipe.yaml.BaseReader;
import dev.varve.sandbox.docker.Engines;
import dev.varve.storage.cache.BlobFetcher;
import dev.varve.storage.registry.Reference;
import dev.varve.storage.registry.Registries;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Finds the {@link ImageSource} for an image's name. */
public record ImageSources(Store store, Registries registries, Engines engines, boolean offline) {
  /** For anything but a bootstrapped base, which must be made before it can be read. */
  public ImageSource of(Base base) {
    if (base instanceof Base.Registry image) {
      return new RegistrySource(
          image.reference(), Reference.parse(image.reference()), registries, offline);
    } else if (base instanceof Base.Daemon image) {
      return new DaemonSource(image.reference(), engines, store);
    } else if (base instanceof Base.Layout layout) {
      return new LayoutSource(layout);
    } else if (base instanceof Base.Archive archive) {
      return new ArchiveSource(archive.file(), store);
    }
    return new RootfsSource(((Base.Rootfs) base).file(), store);
  }

  /** The reference, if what a command line names is in a registry. */
  public Optional<Reference> reference(String text) throws IOException {
    return LayoutSource.find(text).isEmpty()
            && BaseReader.parse(text, Path.of("").toAbsolutePath()) instanceof Base.Registry image
        ? Optional.of(Reference.parse(image.reference()))
        : Optional.empty();
  }

  /**
   * Opens an image to be read through {@code blobs}. From a registry, each blob is then downloaded
   * once, and a push mounts those that do not change.
   */
  public Image open(String text, BlobFetcher blobs) throws IOException {
    Image image = open(text);
    List<Descriptor> all = image.manifest().blobs();
    reference(text)
        .ifPresentOrElse(from -> blobs.locate(all, from), () -> blobs.locate(all, image.blobs()));
    return new Image(image.manifest(), image.config(), blobs);
  }

  /** Opens an image that a command line names: as a base is named, or by the path of a layout. */
  public Image open(String text) throws IOException {
    Optional<LayoutSource> layout = LayoutSource.find(text);
    if (layout.isPresent()) {
      return layout.get().open();
    }
    try {
      Base base = BaseReader.parse(text, Path.of("").toAbsolutePath());
      if (base instanceof Base.Rootfs || base instanceof Base.Bootstrap) {
        throw new InputException(
            "'"
                + text
                + "' is not an image; name a layout folder, a registry reference, docker-daemon:NAME:TAG or docker-archive:FILE");
      }
      return of(base).open();
    } catch (IOException | VarveException e) {
      Optional<String> hint = PathHint.of(text);
      if (hint.isEmpty()) {
        throw e;
      }
      String message = e.getMessage() + "\n" + hint.get();
      throw e instanceof InputException
          ? new InputException(message, e)
          : new VarveException(message, e);
    }
  }
}
