package dev.varve.inspect;

import com.fasterxml.jackson.annotation.JsonIgnore;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An image's size breakdown, as {@code varve inspect} reports it. Sizes are those of files, with
 * hard links counted once, unless they are called compressed. Layers are in the image's order and
 * other lists have the largest first.
 *
 * @param size the files that a container sees
 * @param unpackagedSize the part of {@code size} that no package owns
 * @param targets in the order of their names
 * @param problems a sentence for each package database that could not be read
 */
public record Inspection(
    String digest,
    long size,
    long compressedSize,
    int files,
    List<LayerSize> layers,
    List<PackageSize> packages,
    long unpackagedSize,
    List<TargetSize> targets,
    List<FileSize> largestFiles,
    List<Library> libraries,
    List<String> problems,
    @JsonIgnore SizeMap map) {
  /**
   * One layer.
   *
   * @param hiddenSize the part of {@code size} that later layers replace or delete
   */
  public record LayerSize(
      String name,
      List<String> needs,
      String origin,
      int blobs,
      List<String> slices,
      long size,
      long hiddenSize,
      long compressedSize) {}

  /** One package, by the files of it that are really there. */
  public record PackageSize(String type, String name, String version, String arch, long size) {}

  /**
   * One processor, or a family of them.
   *
   * @param kernelFiles files that an image for other targets leaves out
   * @param embedded code inside libraries
   * @param slimSaves about how much smaller {@code varve slim} makes the image for this alone
   */
  public record TargetSize(String target, long kernelFiles, long embedded, long slimSaves) {}

  /** One file. */
  public record FileSize(String path, long size, String layer, @Nullable String owner) {}

  /**
   * A library or program with device code.
   *
   * @param targets what it was compiled for
   * @param partial those of the targets that some of its sources were not compiled for
   * @param bytes the room that each target's code takes
   * @param unknown why its device code cannot be read
   */
  public record Library(
      String path,
      long size,
      String layer,
      List<String> targets,
      List<String> partial,
      Map<String, Long> bytes,
      @Nullable String unknown) {}
}
