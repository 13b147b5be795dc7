package dev.varve.input.image;

import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.storage.store.FileHashes;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** An image in the tar that {@code docker save} writes. */
record ArchiveSource(Path file, Store store) implements ImageSource {
  @Override
  public Image open() throws IOException {
    try (InputStream saved = Files.newInputStream(file)) {
      return DockerArchive.read(saved, store, store);
    }
  }

  @Override
  public String kind() {
    return "Archive";
  }

  @Override
  public Digest identify(Optional<Digest> last) throws IOException {
    return FileHashes.once(store, file);
  }
}
