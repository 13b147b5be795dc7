package dev.varve.storage.cache;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.primitives.Longs;
import dev.varve.Content;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.util.concurrent.ThreadLocalRandom;

/**
 * A blob with some bytes added, which the registry cache holds in place of one that the registry
 * has damaged. A registry ignores the upload of a digest that it believes it has, so only other
 * bytes can mend the entry.
 */
final class PaddedCopy {
  private static final String DIGEST = "dev.varve.original.digest";
  private static final String SIZE = "dev.varve.original.size";

  private PaddedCopy() {}

  static Descriptor of(Descriptor blob, Store store) throws IOException {
    // White space leaves JSON valid, and a random amount avoids an earlier copy that is damaged
    // too.
    byte[] padding = " ".repeat(ThreadLocalRandom.current().nextInt(1, 1 << 12)).getBytes(UTF_8);
    Content padded =
        out -> {
          store.copy(blob, out);
          out.write(padding);
        };
    return store
        .put(blob.mediaType(), padded)
        .annotated(DIGEST, blob.digest().toString())
        .annotated(SIZE, Long.toString(blob.size()));
  }

  /** The blob that a record's entry stands for, which is mostly that entry itself. */
  static Descriptor original(Descriptor entry) {
    String digest = entry.annotations().get(DIGEST);
    Long size = Longs.tryParse(entry.annotations().getOrDefault(SIZE, ""));
    return digest == null || size == null
        ? entry
        : Descriptor.of(entry.mediaType(), Digest.parse(digest), size);
  }
}
