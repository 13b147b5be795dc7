package dev.varve.input.source;

import com.google.common.base.Splitter;
import dev.varve.VarveException;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.MediaTypes;
import dev.varve.recipe.Packages;
import dev.varve.recipe.Pin;
import dev.varve.recipe.source.SourceUrls;
import dev.varve.storage.store.Downloads;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.util.List;

/** The keys that sign package repositories, trusted by fingerprint and not by address. */
public record SigningKeys(Store store, Downloads downloads) {
  private static final String SEPARATOR = ",";

  /**
   * Downloads a repository's key file and stores, ASCII-armoured, those of its keys that are
   * pinned. One is enough, so that a recipe can list both sides of a change of keys.
   */
  public Pin resolve(Packages.Repository repository) throws IOException {
    Packages.Key key = repository.key();
    KeyFile trusted = download(repository.name(), key.url(), key.fingerprints());
    Descriptor blob = store.put(MediaTypes.BYTES, trusted.armoured());
    String version = String.join(SEPARATOR, trusted.fingerprints());
    String name = repository.name();
    return new Pin(
        Pin.Kind.KEY, name, version, "all", name + ".asc", key.url(), blob.digest(), blob.size());
  }

  /** Makes sure that the store has a pinned key. */
  public void fetch(Pin key) throws IOException {
    if (store.has(key.blob())) {
      return;
    }
    List<String> fingerprints = Splitter.on(SEPARATOR).splitToList(key.version());
    byte[] armoured = download(key.name(), key.url(), fingerprints).armoured();
    if (!Digest.of(armoured).equals(key.sha256())) {
      throw new VarveException(
          ("the key of the repository %s has been issued anew, as when its expiry is extended:"
                  + " the lock has %s, and %s now gives %s; run `varve lock --update`")
              .formatted(
                  key.name(), key.sha256(), SourceUrls.printable(key.url()), Digest.of(armoured)));
    }
    store.put(MediaTypes.BYTES, armoured);
  }

  private KeyFile download(String repository, String url, List<String> fingerprints)
      throws IOException {
    KeyFile file = KeyFile.parse(store.read(downloads.fetch(url)), SourceUrls.printable(url));
    KeyFile trusted = file.only(fingerprints);
    if (trusted.fingerprints().isEmpty()) {
      throw new VarveException(
          ("the key of the repository %s should have the fingerprint %s, but %s holds %s;"
                  + " check with its publisher before you change the recipe")
              .formatted(
                  repository,
                  String.join(" or ", fingerprints),
                  SourceUrls.printable(url),
                  String.join(", ", file.fingerprints())));
    }
    return trusted;
  }
}
