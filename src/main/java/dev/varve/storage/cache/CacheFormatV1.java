package dev.varve.storage.cache;

import dev.varve.format.layer.Listing;
import dev.varve.format.oci.BlobSource;
import dev.varve.format.oci.Digest;
import dev.varve.format.url.Url;
import dev.varve.gpu.rocm.KernelFiles;
import dev.varve.recipe.plan.Key;
import java.io.IOException;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * All that opens a store or a registry cache of the first release, whose tags begin with {@code
 * varve-v1}.
 */
public final class CacheFormatV1 {
  /** The warning by which a layer's record says {@code noDeviceCode}. */
  static final String NO_DEVICE_CODE =
      "it says 'hip: true', but none of its files holds device code";

  private CacheFormatV1() {}

  /** Where a registry has a record, in the form in which the store holds it. */
  static String tag(Digest key) {
    return "varve-v1-" + key.hex();
  }

  /** Its slicing rules differ in two files alone, for which no layer without them is repacked. */
  static boolean hasOldSlices(LayerRecord layer, BlobSource blobs) throws IOException {
    return layer.packaging().endsWith("slicing rules 1")
        && layer.parts().stream().anyMatch(part -> part.slice().equals("gfx908"))
        && Listing.load(layer.listing(), blobs).files().stream()
            .anyMatch(KernelFiles::isDefaultModel);
  }

  /** The key that a store noted for a layer may hold credentials, which a reason would quote. */
  public static Key redacted(Key key) {
    SortedMap<String, String> inputs = new TreeMap<>();
    key.inputs().forEach((name, value) -> inputs.put(Url.redact(name), Url.redact(value)));
    return new Key(key.format(), inputs, key.needs());
  }
}
