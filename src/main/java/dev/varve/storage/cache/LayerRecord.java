package dev.varve.storage.cache;

import static java.util.Objects.requireNonNullElse;

import dev.varve.format.layer.Grouping;
import dev.varve.format.layer.PackedLayer;
import dev.varve.format.layer.Packing;
import dev.varve.format.layer.Part;
import dev.varve.format.oci.BlobSink;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Json;
import dev.varve.gpu.rocm.KernelFiles;
import dev.varve.inspect.FileFacts;
import dev.varve.recipe.Pin;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the cache knows of a finished layer.
 *
 * @param content the digest of its unsplit tar, which is what other keys depend on
 * @param packaging the rules that cut it into {@code parts}
 * @param pins the files that its names resolved to
 * @param facts for the check of an image; absent in records of the first release
 * @param unmatched those of its {@code include} and {@code exclude} patterns that matched nothing
 * @param noDeviceCode whether it is a {@code hip} layer that made none
 * @param rules the version of the rules for steps that it was made under
 */
public record LayerRecord(
    Digest content,
    String packaging,
    List<Part> parts,
    Descriptor listing,
    @Nullable Descriptor exports,
    List<Pin> pins,
    LinkerEffect linking,
    boolean changesDatabase,
    List<String> warnings,
    @Nullable Descriptor facts,
    List<String> unmatched,
    boolean noDeviceCode,
    int rules) {
  /** Those of today. A layer that was made under earlier ones is looked at before it is used. */
  public static final int RULES = 1;

  public LayerRecord {
    unmatched = requireNonNullElse(unmatched, List.of());
    noDeviceCode |= warnings.contains(CacheFormatV1.NO_DEVICE_CODE);
    warnings =
        warnings.stream().filter(warning -> !warning.equals(CacheFormatV1.NO_DEVICE_CODE)).toList();
  }

  public static String packaging(Packing packing) {
    return ungrouped(packing, KernelFiles.RULES) + ", package rules " + Grouping.RULES;
  }

  static String ungrouped(Packing packing, int rules) {
    return "%s, at most %d bytes, slicing rules %d"
        .formatted(packing.codec().identity(), packing.maxSize(), rules);
  }

  /** A layer that brings no pins and no exports. */
  public static LayerRecord of(
      PackedLayer packed,
      FileFacts facts,
      Packing packing,
      BlobSink blobs,
      LinkerEffect linking,
      boolean changesDatabase,
      List<String> warnings)
      throws IOException {
    return new LayerRecord(
        packed.content(),
        packaging(packing),
        packed.parts(),
        packed.listing().save(blobs),
        null,
        List.of(),
        linking,
        changesDatabase,
        warnings,
        facts.save(blobs),
        List.of(),
        false,
        RULES);
  }

  /** The same layer with some files left out. Its blobs are then all that identifies it. */
  LayerRecord reducedTo(List<Part> kept) {
    return with(
        Digest.of(Json.bytes(kept.stream().map(Part::diffId).toList())), packaging, kept, listing);
  }

  LayerRecord with(Digest content, String packaging, List<Part> parts, Descriptor listing) {
    return copy(content, packaging, parts, listing, warnings);
  }

  public LayerRecord withWarnings(List<String> all) {
    return copy(content, packaging, parts, listing, all);
  }

  private LayerRecord copy(
      Digest content,
      String packaging,
      List<Part> parts,
      Descriptor listing,
      List<String> warnings) {
    return new LayerRecord(
        content,
        packaging,
        parts,
        listing,
        exports,
        pins,
        linking,
        changesDatabase,
        warnings,
        facts,
        unmatched,
        noDeviceCode,
        rules);
  }

  public List<Descriptor> blobs() {
    Stream<Descriptor> others = Stream.of(listing, exports, facts).filter(Objects::nonNull);
    return Stream.concat(parts.stream().map(Part::blob), others).toList();
  }

  public long size() {
    return parts.stream().mapToLong(Part::tarSize).sum();
  }
}
