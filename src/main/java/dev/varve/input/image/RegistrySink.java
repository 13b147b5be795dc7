package dev.varve.input.image;

import dev.varve.VarveException;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.DigestMismatchException;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.Manifest;
import dev.varve.storage.cache.BlobFetcher;
import dev.varve.storage.registry.Pusher;
import dev.varve.storage.registry.Reference;
import dev.varve.storage.registry.Registries;
import dev.varve.storage.registry.Repository;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Optional;

/**
 * Tags in registries. A blob that the registry has in another repository is mounted from there.
 *
 * @param cache a repository to which every layer is being uploaded anyway.
 */
public record RegistrySink(
    List<Reference> references,
    Optional<Reference> cache,
    Registries registries,
    Pusher pusher,
    BlobFetcher blobs)
    implements ImageSink {
  @Override
  public void sendAhead(List<Descriptor> layers) {
    for (Reference to : references) {
      if (cache.filter(repository -> repository.registry().equals(to.registry())).isEmpty()) {
        layers.forEach(blob -> pusher.start(to, blob, blobs, blobs.repositoryOf(blob)));
      }
    }
  }

  @Override
  public void write(Image image, List<Manifest> attached) throws IOException {
    for (Descriptor blob : image.manifest().layers()) {
      if (blobs.isDamagedInRegistry(blob)) {
        pushAndReadBack(blob);
      }
    }
    pusher.push(image.manifest(), references, blobs, blobs::repositoryOf);
    if (!attached.isEmpty()) {
      pusher.attach(attached, references, blobs);
    }
  }

  /**
   * A registry may keep one copy of a blob for all its repositories, and so serve the damaged one
   * for the image too.
   */
  private void pushAndReadBack(Descriptor blob) throws IOException {
    for (Reference to : references) {
      Repository repository = registries.open(to);
      repository.push(blob, blobs, Optional.empty(), sent -> {});
      try {
        repository.copy(blob, OutputStream.nullOutputStream());
      } catch (DigestMismatchException e) {
        throw new VarveException(
            "%s keeps a damaged copy of the blob %s, so the image could not be pulled; have it removed from the registry's storage, or pass another --compression"
                .formatted(to.registry(), blob.digest()),
            e);
      }
    }
  }
}
