package dev.varve.recipe;

import dev.varve.oci.Descriptor;
import dev.varve.oci.Digest;
import dev.varve.oci.MediaTypes;

/**
 * One file that a name resolved to: what a lock file holds, and all that is needed to get it again.
 *
 * @param file its name on disk, which pip and apt read meaning from
 * @param url its address before any mirror is applied
 */
public record Pin(
    Kind kind,
    String name,
    String version,
    String arch,
    String file,
    String url,
    Digest sha256,
    long size) {

  /** What the file is, and what becomes of it. */
  public enum Kind {
    DEB,
    RPM,
    /** A deb or rpm that is unpacked rather than installed. */
    UNPACKED,
    PIP,
    DEBIAN_SOURCE,
    /**
     * A repository's signing key: {@code name} is the repository, {@code version} the fingerprints.
     */
    KEY
  }

  public Descriptor blob() {
    return Descriptor.of(MediaTypes.BYTES, sha256, size);
  }
}
