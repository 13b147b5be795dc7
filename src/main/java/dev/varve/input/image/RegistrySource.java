package dev.varve.input.image;

import dev.varve.VarveException;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.storage.cache.BlobFetcher;
import dev.varve.storage.registry.Reference;
import dev.varve.storage.registry.Registries;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** An image in a registry; {@code name} is its reference as the user wrote it. */
record RegistrySource(String name, Reference reference, Registries registries, boolean offline)
    implements ImageSource {
  @Override
  public Image open() throws IOException {
    return registries.open(reference).image(reference.qualifier());
  }

  @Override
  public String kind() {
    return "Registry";
  }

  @Override
  public Digest identify(Optional<Digest> last) throws IOException {
    Optional<Digest> known = reference.digest().or(() -> last.filter(any -> offline));
    if (known.isPresent()) {
      return known.get();
    }
    String missing = "the base " + name + " does not exist; check its name and tag";
    return registries
        .open(reference)
        .digest(reference.qualifier())
        .orElseThrow(() -> new VarveException(missing));
  }

  @Override
  public Optional<Digest> peek(Optional<Digest> last, boolean online) throws IOException {
    return online ? Optional.of(identify(last)) : reference.digest().or(() -> last);
  }

  @Override
  public ImageSource pinnedTo(Digest identity) {
    return new RegistrySource(
        name, reference.withQualifier(identity.toString()), registries, offline);
  }

  @Override
  public boolean keepsBlobs() {
    return true;
  }

  @Override
  public void offer(List<Descriptor> layers, BlobFetcher fetcher) {
    fetcher.locate(layers, reference);
  }
}
