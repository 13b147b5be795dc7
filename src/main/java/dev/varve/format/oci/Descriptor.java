package dev.varve.format.oci;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An OCI descriptor: the media type, digest and size of a blob or a manifest. */
public record Descriptor(
    String mediaType,
    Digest digest,
    long size,
    @Nullable String artifactType,
    @Nullable Platform platform,
    @JsonInclude(JsonInclude.Include.NON_EMPTY) Map<String, String> annotations) {
  public Descriptor {
    requireNonNull(mediaType, "a descriptor has no mediaType");
    requireNonNull(digest, "a descriptor has no digest");
    annotations = annotations == null ? Map.of() : Map.copyOf(annotations);
  }

  public static Descriptor of(String mediaType, Digest digest, long size) {
    return new Descriptor(mediaType, digest, size, null, null, Map.of());
  }

  public static Descriptor of(String mediaType, byte[] bytes) {
    return of(mediaType, Digest.of(bytes), bytes.length);
  }

  public Descriptor annotated(String key, String value) {
    Map<String, String> more = new HashMap<>(annotations);
    more.put(key, value);
    return new Descriptor(mediaType, digest, size, artifactType, platform, more);
  }

  /** This layer under OCI's media type for it, and with no annotations. */
  public Descriptor asOciLayer() {
    return of(MediaTypes.ociLayer(mediaType), digest, size);
  }
}
