package dev.varve.storage.cache;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Splitter;
import com.google.common.collect.Lists;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Json;
import dev.varve.format.oci.Manifest;
import dev.varve.format.oci.MediaTypes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A cache record as a registry holds it. GitLab.com takes only the media types that it lists, and
 * 200 blobs to a manifest; Quay checks an image's config against OCI's schema. So a record becomes
 * an image for no platform, as BuildKit's attestations do, with its document as the first layer.
 *
 * @param head the manifest under the key's tag
 * @param overflow manifests for the blobs that {@code head} has no room for
 * @param configs the bytes of their configs
 */
record RecordImage(Manifest head, List<Manifest> overflow, List<byte[]> configs) {
  private static final int MAX_LAYERS = 150;
  private static final String MEDIA_TYPE = "dev.varve.media-type";
  private static final String OVERFLOW = "dev.varve.overflow";
  private static final Set<String> LAYER_TYPES =
      Set.of(MediaTypes.LAYER, MediaTypes.LAYER_GZIP, MediaTypes.LAYER_ZSTD);

  static RecordImage of(Manifest record) {
    List<Descriptor> layers =
        record.blobs().stream()
            .filter(blob -> !blob.mediaType().equals(MediaTypes.EMPTY))
            .map(RecordImage::asLayer)
            .toList();
    List<List<Descriptor>> pages = Lists.partition(layers, MAX_LAYERS);
    List<Manifest> overflow = pages.stream().skip(1).map(RecordImage::image).toList();
    List<Descriptor> first = new ArrayList<>(pages.get(0));
    if (!overflow.isEmpty()) {
      String digests =
          overflow.stream().map(page -> page.digest().toString()).collect(joining(" "));
      first.set(0, first.get(0).annotated(OVERFLOW, digests));
    }
    return new RecordImage(
        image(first), overflow, pages.stream().map(RecordImage::config).toList());
  }

  /** The digests of the manifests that continue {@code head}. */
  static List<Digest> overflowOf(Manifest head) {
    return head.layers().stream()
        .limit(1)
        .map(document -> document.annotations().getOrDefault(OVERFLOW, ""))
        .flatMap(Splitter.on(' ').omitEmptyStrings()::splitToStream)
        .map(Digest::parse)
        .toList();
  }

  /** The record that a head and its overflow stand for; empty if they have no document. */
  static Optional<Manifest> record(List<Manifest> pages) {
    List<Descriptor> blobs =
        pages.stream().flatMap(page -> page.layers().stream()).map(RecordImage::asBlob).toList();
    return blobs.stream()
        .findFirst()
        .map(document -> Manifest.image(document, blobs.subList(1, blobs.size())));
  }

  private static Manifest image(List<Descriptor> layers) {
    return Manifest.image(Descriptor.of(MediaTypes.CONFIG, config(layers)), layers);
  }

  private static byte[] config(List<Descriptor> layers) {
    ObjectNode config = Json.object().put("architecture", "unknown").put("os", "unknown");
    config.putObject("config");
    ArrayNode diffIds = config.putObject("rootfs").put("type", "layers").putArray("diff_ids");
    layers.forEach(layer -> diffIds.add(layer.digest().toString()));
    return Json.bytes(config);
  }

  private static Descriptor asLayer(Descriptor blob) {
    return LAYER_TYPES.contains(blob.mediaType())
        ? blob
        : retyped(blob, MediaTypes.LAYER, blob.annotations())
            .annotated(MEDIA_TYPE, blob.mediaType());
  }

  private static Descriptor asBlob(Descriptor layer) {
    Map<String, String> annotations = new HashMap<>(layer.annotations());
    annotations.remove(OVERFLOW);
    String type = requireNonNullElse(annotations.remove(MEDIA_TYPE), layer.mediaType());
    return retyped(layer, type, annotations);
  }

  private static Descriptor retyped(Descriptor blob, String type, Map<String, String> annotations) {
    return new Descriptor(type, blob.digest(), blob.size(), null, null, annotations);
  }
}
