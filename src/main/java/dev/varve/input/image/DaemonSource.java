package dev.varve.input.image;

import dev.varve.VarveException;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.sandbox.docker.Engines;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;

/** An image in the container engine. */
record DaemonSource(String name, Engines engines, Store store) implements ImageSource {
  @Override
  public Image open() throws IOException {
    try (InputStream saved = engines.get().save(name)) {
      return DockerArchive.read(saved, store, store);
    }
  }

  @Override
  public String kind() {
    return "Daemon";
  }

  @Override
  public Digest identify(Optional<Digest> last) throws IOException {
    String missing = "the engine has no image " + name + "; pull or load it first";
    return engines.get().imageId(name).orElseThrow(() -> new VarveException(missing));
  }

  @Override
  public Optional<Digest> peek(Optional<Digest> last, boolean online) {
    return last;
  }

  /** An engine's id for an image depends on its storage driver; the configuration does not. */
  @Override
  public Digest pin(Digest identity, Descriptor config) {
    return config.digest();
  }
}
