package dev.varve.inspect;

import dev.varve.format.oci.Image;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a second image differs from a first.
 *
 * @param identical whether they have one configuration, and so the same layers, however compressed
 * @param layers the layers whose bytes differ, by their diff IDs; this alone shows a difference in
 *     times or in files that a later layer hides
 */
public record ImageDiff(
    boolean identical,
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

  public static ImageDiff of(Image a, Image b) throws IOException {
    return of(a, b, LayerScanner.temporaryFolder());
  }

  /** Compares two images; {@code scratch} holds their package databases meanwhile. */
  public static ImageDiff of(Image a, Image b, Path scratch) throws IOException {
    List<Change> configuration = Differences.configuration(a.config(), b.config());
    if (a.config().diffIds().equals(b.config().diffIds())) {
      return new ImageDiff(configuration.isEmpty(), configuration, List.of(), List.of(), List.of());
    }
    try (LayerScanner scanner = new LayerScanner(scratch, LayerScanner.Depth.FILES)) {
      int shared = Arrays.mismatch(a.config().diffIds().toArray(), b.config().diffIds().toArray());
      // Layers that cover the same paths hide the same of what is below, so that need not be read.
      int first = shared > 0 && coverAlike(scanner, a, b, shared) ? shared : 0;
      EntryLimit limit = new EntryLimit();
      List<LayerScanner.Scan> layersBefore = limit.admit(scanner.scan(a, first));
      List<LayerScanner.Scan> layersAfter = limit.admit(scanner.scan(b, first));
      Contents before = new Contents(layersBefore, first);
      Contents after = new Contents(layersAfter, first);
      return new ImageDiff(
          false,
          configuration,
          Differences.layers(a, b),
          Differences.packages(new InstalledPackages(before), new InstalledPackages(after)),
          Differences.files(before, NamedLayer.names(a), after, NamedLayer.names(b)));
    }
  }

  private static boolean coverAlike(LayerScanner scanner, Image a, Image b, int first)
      throws IOException {
    EntryLimit limit = new EntryLimit();
    return Differences.coverAlike(
        limit.admit(scanner.scan(a, first)), limit.admit(scanner.scan(b, first)));
  }
}
