package dev.varve.recipe;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import dev.varve.net.Url;
import dev.varve.oci.Descriptor;
import dev.varve.oci.Digest;
import dev.varve.oci.MediaTypes;

/**
 * A pinned package or file: its entry in a lock file, with all that is needed to download it again.
 *
 * @param file its name on disk, which pip and apt read meaning from
 * @param url its address before any mirror is applied; credentials are dropped from it
 * @param installed its bytes once installed, for estimates alone; 0 if that is not known
 */
public record Pin(
    @JsonProperty("kind") Kind kind,
    @JsonProperty("name") String name,
    @JsonProperty("version") String version,
    @JsonProperty("arch") String arch,
    @JsonProperty("file") String file,
    @JsonProperty("url") String url,
    @JsonProperty("sha256") Digest sha256,
    @JsonProperty("size") long size,
    @JsonProperty("installed")
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        @JsonSetter(nulls = Nulls.AS_EMPTY)
        long installed) {
  public Pin {
    url = Url.of(url).toString();
  }

  public Pin(
      Kind kind,
      String name,
      String version,
      String arch,
      String file,
      String url,
      Digest sha256,
      long size) {
    this(kind, name, version, arch, file, url, sha256, size, 0);
  }

  /** What the file is, and what becomes of it. */
  public enum Kind {
    @JsonProperty("DEB")
    DEB,
    @JsonProperty("RPM")
    RPM,
    /** A deb or rpm that is unpacked rather than installed. */
    @JsonProperty("UNPACKED")
    UNPACKED,
    @JsonProperty("PIP")
    PIP,
    @JsonProperty("DEBIAN_SOURCE")
    DEBIAN_SOURCE,
    /**
     * A repository's signing key: {@code name} is the repository, {@code version} the fingerprints.
     */
    @JsonProperty("KEY")
    KEY
  }

  public Descriptor blob() {
    return Descriptor.of(MediaTypes.BYTES, sha256, size);
  }

  public Pin withInstalled(long bytes) {
    return new Pin(kind, name, version, arch, file, url, sha256, size, bytes);
  }
}
