package dev.varve.inspect;

import static java.util.stream.Collectors.toCollection;

import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How a second image differs from a first.
 *
 * @param identical whether they have one configuration, and so the same layers, however compressed
 * @param size the bytes of the second image's blobs
 * @param pull those of them that a user of the first image must download
 * @param layers the layers whose bytes differ, by their diff IDs; this alone shows a difference in
 *     times or in files that a later layer hides
 */
public record ImageDiff(
    boolean identical,
    long size,
    long pull,
    List<Change> configuration,
    List<Change> layers,
    List<Change> packages,
    List<FileChange> files) {
  /** A named value; a side that lacks it is null. */
  public record Change(String name, @Nullable String before, @Nullable String after) {}

  /** What happened to a path. */
  public enum Kind {
    ADDED,
    REMOVED,
    CHANGED
  }

  /**
   * One path.
   *
   * @param layer the layer that supplies it in the second image, or else in the first
   * @param aspects what changed: type, content, target, mode, owner, xattrs or device
   */
  public record FileChange(
      String path, Kind kind, String layer, List<Change> aspects, long sizeChange) {}

  /** Compares two images; {@code scratch} holds their package databases meanwhile. */
  public static ImageDiff of(Image a, Image b, Path scratch) throws IOException {
    List<Change> configuration = Differences.configuration(a.config(), b.config());
    long size = bytesOf(b, List.of());
    long pull = bytesOf(b, a.manifest().layers());
    if (a.config().diffIds().equals(b.config().diffIds())) {
      return new ImageDiff(
          configuration.isEmpty(), size, pull, configuration, List.of(), List.of(), List.of());
    }
    LayerScanner scanner = new LayerScanner(scratch, LayerScanner.Depth.CONTENTS);
    int shared = Arrays.mismatch(a.config().diffIds().toArray(), b.config().diffIds().toArray());
    // Layers that cover the same paths hide the same of what is below, so that need not be read.
    boolean alike =
        shared > 0 && Differences.coverAlike(scanner.scan(a, shared), scanner.scan(b, shared));
    int first = alike ? shared : 0;
    Contents before = new Contents(scanner.scan(a, first), first);
    Contents after = new Contents(scanner.scan(b, first), first);
    return new ImageDiff(
        false,
        size,
        pull,
        configuration,
        Differences.layers(a, b),
        Differences.packages(new InstalledPackages(before), new InstalledPackages(after)),
        Differences.files(before, NamedLayer.names(a), after, NamedLayer.names(b)));
  }

  /** A blob that an image lists twice is pulled once. */
  private static long bytesOf(Image image, List<Descriptor> present) {
    Set<Digest> seen = present.stream().map(Descriptor::digest).collect(toCollection(HashSet::new));
    return image.manifest().layers().stream()
        .filter(blob -> seen.add(blob.digest()))
        .mapToLong(Descriptor::size)
        .sum();
  }
}
