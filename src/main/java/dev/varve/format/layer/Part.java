package dev.varve.format.layer;

import static java.util.Objects.requireNonNullElse;

import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;

/**
 * One of the blobs that a layer is packed into, which is a layer in the image's own terms.
 *
 * @param slice the GPU target that its files serve; empty if every image needs them
 * @param group the package or packages that its files belong to; empty for the rest
 * @param diffId the digest of its uncompressed tar
 * @param tarSize the length of that tar
 */
public record Part(String slice, String group, Descriptor blob, Digest diffId, long tarSize) {
  /** The slice of everything that belongs to no target. */
  public static final String COMMON = "";

  public Part {
    group = requireNonNullElse(group, Grouping.REST);
  }

  public Part withBlob(Descriptor other) {
    return new Part(slice, group, other, diffId, tarSize);
  }
}
