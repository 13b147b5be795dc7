package dev.varve.input.resolve;

import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.ImageConfig;
import dev.varve.format.oci.Platform;
import dev.varve.input.lock.LockFile;
import dev.varve.recipe.Os;
import dev.varve.storage.cache.BlobFetcher;
import java.util.List;

/**
 * A base that is ready to build on. Its layers may still be in a registry.
 *
 * @param content what keys depend on: its files, however they are packed
 * @param lock what pins it
 */
public record ResolvedBase(
    ImageConfig config, List<Descriptor> layers, Digest content, LockFile.BaseLock lock) {
  private static final Digest UNKNOWN = Digest.of("");

  /** That of {@code FROM scratch}. */
  public static final ResolvedBase SCRATCH =
      new ResolvedBase(
          ImageConfig.empty(Platform.LINUX_AMD64),
          List.of(),
          Digest.of("[]"),
          LockFile.BaseLock.of("scratch", null, Os.parse("")));

  /** Stands in, while planning, for a base that is in no cache. */
  public static ResolvedBase unknown(LockFile.BaseLock lock) {
    return new ResolvedBase(ImageConfig.empty(Platform.LINUX_AMD64), List.of(), UNKNOWN, lock);
  }

  public Os system() {
    return lock.system();
  }

  /** False for the stand-in of a plan. */
  public boolean isKnown() {
    return !content.equals(UNKNOWN);
  }

  /** The base as an image, for reading its layers in order. */
  public Image image(BlobFetcher blobs) {
    return Image.of(config, layers, blobs.readingAhead(layers));
  }
}
