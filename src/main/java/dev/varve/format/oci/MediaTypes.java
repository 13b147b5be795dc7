package dev.varve.format.oci;

import dev.varve.VarveException;

/** The media types that Varve reads and writes. It writes only OCI's. */
public final class MediaTypes {
  public static final String INDEX = "application/vnd.oci.image.index.v1+json";
  public static final String MANIFEST = "application/vnd.oci.image.manifest.v1+json";
  public static final String CONFIG = "application/vnd.oci.image.config.v1+json";
  public static final String EMPTY = "application/vnd.oci.empty.v1+json";
  public static final String LAYER = "application/vnd.oci.image.layer.v1.tar";
  public static final String LAYER_GZIP = LAYER + "+gzip";
  public static final String LAYER_ZSTD = LAYER + "+zstd";
  public static final String BYTES = "application/octet-stream";

  public static final String DOCKER_INDEX =
      "application/vnd.docker.distribution.manifest.list.v2+json";
  public static final String DOCKER_MANIFEST =
      "application/vnd.docker.distribution.manifest.v2+json";
  private static final String DOCKER_LAYER = "application/vnd.docker.image.rootfs.diff.tar";

  private MediaTypes() {}

  /** OCI's name for the type of a layer, whose bytes are the same in both formats. */
  public static String ociLayer(String type) {
    return switch (type) {
      case LAYER, DOCKER_LAYER -> LAYER;
      case LAYER_GZIP, DOCKER_LAYER + ".gzip" -> LAYER_GZIP;
      case LAYER_ZSTD, DOCKER_LAYER + ".zstd" -> LAYER_ZSTD;
      default ->
          throw new VarveException(
              "the image has a layer of type " + type + "; Varve reads tar, gzip and zstd layers");
    };
  }
}
