package dev.varve.format.layer;

import dev.varve.format.oci.Digest;
import java.util.List;

/**
 * A layer as blobs.
 *
 * @param content the digest of the unsplit, normalised tar, which no cap, codec or slicing changes
 * @param parts in the order in which an image stacks them
 */
public record PackedLayer(Digest content, List<Part> parts, Listing listing) {
  public PackedLayer {
    parts = List.copyOf(parts);
  }
}
