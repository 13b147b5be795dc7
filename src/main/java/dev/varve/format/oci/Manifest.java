package dev.varve.format.oci;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.google.common.collect.Maps;
import dev.varve.VarveException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An image manifest, an artifact's manifest or an index, with the exact bytes that name it. */
public final class Manifest {
  /** What the distribution specification lets a registry refuse; nothing larger is read. */
  public static final int MAX_SIZE = 4 << 20;

  private record Fields(
      int schemaVersion,
      @Nullable String mediaType,
      @Nullable String artifactType,
      @Nullable Descriptor config,
      @Nullable List<Descriptor> layers,
      @Nullable List<Descriptor> manifests,
      @Nullable Descriptor subject,
      @JsonInclude(JsonInclude.Include.NON_EMPTY) @Nullable Map<String, String> annotations) {}

  private final byte[] bytes;
  private final Digest digest;
  private final Fields fields;

  private Manifest(byte[] bytes, Fields fields) {
    this.bytes = bytes;
    this.digest = Digest.of(bytes);
    this.fields = fields;
  }

  private Manifest(Fields fields) {
    this(Json.bytes(fields), fields);
  }

  /** Parses a manifest or an index; {@code what} names it in the error. */
  public static Manifest parse(byte[] bytes, String what) {
    Fields fields = Json.read(bytes, Fields.class, what);
    if (fields.schemaVersion != 2 || (fields.config == null) == (fields.manifests == null)) {
      throw new VarveException(what + " is neither an OCI nor a Docker schema 2 manifest or index");
    }
    return new Manifest(bytes.clone(), fields);
  }

  public static Manifest image(Descriptor config, List<Descriptor> layers) {
    return new Manifest(
        new Fields(2, MediaTypes.MANIFEST, null, config, List.copyOf(layers), null, null, null));
  }

  /** An OCI image with the annotations of this one. */
  public Manifest withBlobs(Descriptor config, List<Descriptor> layers) {
    List<Descriptor> all = List.copyOf(layers);
    return new Manifest(
        new Fields(2, MediaTypes.MANIFEST, null, config, all, null, null, fields.annotations));
  }

  /** This image without the annotations that say whose layers its lowest ones are. */
  public Manifest withoutBase() {
    Map<String, String> others =
        Maps.filterKeys(
            Objects.requireNonNullElse(fields.annotations, Map.of()),
            key -> !key.startsWith("org.opencontainers.image.base."));
    return new Manifest(
        new Fields(2, MediaTypes.MANIFEST, null, fields.config, fields.layers, null, null, others));
  }

  /** An artifact that is attached to {@code subject}. */
  public static Manifest referrer(
      String artifactType, Descriptor config, List<Descriptor> layers, Descriptor subject) {
    List<Descriptor> blobs = List.copyOf(layers);
    return new Manifest(
        new Fields(2, MediaTypes.MANIFEST, artifactType, config, blobs, null, subject, null));
  }

  public static Manifest index(List<Descriptor> manifests) {
    return new Manifest(
        new Fields(2, MediaTypes.INDEX, null, null, null, List.copyOf(manifests), null, null));
  }

  public byte[] bytes() {
    return bytes.clone();
  }

  public Digest digest() {
    return digest;
  }

  public boolean isIndex() {
    return fields.manifests != null;
  }

  public String mediaType() {
    return Objects.requireNonNullElse(
        fields.mediaType, isIndex() ? MediaTypes.INDEX : MediaTypes.MANIFEST);
  }

  /** How an index or a referrers list points to this manifest. */
  public Descriptor descriptor() {
    Map<String, String> annotations = Objects.requireNonNullElse(fields.annotations, Map.of());
    return new Descriptor(
        mediaType(), digest, bytes.length, fields.artifactType, null, annotations);
  }

  public Descriptor config() {
    return requireNonNull(fields.config, "an index has no config");
  }

  public List<Descriptor> layers() {
    return Objects.requireNonNullElse(fields.layers, List.of());
  }

  /** The config and the layers; nothing for an index. */
  public List<Descriptor> blobs() {
    return Stream.concat(Stream.ofNullable(fields.config), layers().stream()).toList();
  }

  public List<Descriptor> manifests() {
    return Objects.requireNonNullElse(fields.manifests, List.of());
  }

  public Optional<Descriptor> subject() {
    return Optional.ofNullable(fields.subject);
  }

  /** The entry of this index for a platform; {@code what} names the index in the error. */
  public Descriptor select(Platform wanted, String what) {
    List<String> found = new ArrayList<>();
    for (Descriptor entry : manifests()) {
      Platform platform = entry.platform();
      if (platform == null ? manifests().size() == 1 : platform.matches(wanted)) {
        return entry;
      }
      // BuildKit lists its attestations as images for the platform unknown/unknown.
      if (platform != null && !platform.os().equals("unknown")) {
        found.add(platform.toString());
      }
    }
    String others = found.isEmpty() ? "none for any platform" : String.join(", ", found);
    throw new VarveException(what + " has no image for " + wanted + "; it has " + others);
  }
}
