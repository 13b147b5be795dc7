package dev.varve.input.image;

import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.Manifest;
import dev.varve.recipe.source.Base;
import dev.varve.storage.cache.BlobFetcher;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** An image in an OCI layout. */
public record LayoutSource(Base.Layout layout) implements ImageSource {
  /** The layout that {@code [oci:]DIR[:TAG]} names on a command line, if that folder exists. */
  public static Optional<LayoutSource> find(String text) {
    return Base.Layout.find(text.replaceFirst("^oci:", ""), Path.of("")).map(LayoutSource::new);
  }

  @Override
  public Image open() throws IOException {
    return OciLayout.read(layout.folder(), layout.tag());
  }

  /** The manifests that are attached to one of its images, such as an SBOM. */
  public List<Manifest> referrers(Image image) throws IOException {
    return OciLayout.referrers(layout.folder(), image.manifest().digest());
  }

  @Override
  public String kind() {
    return "Layout";
  }

  @Override
  public Digest identify(Optional<Digest> last) throws IOException {
    return open().manifest().digest();
  }

  @Override
  public boolean keepsBlobs() {
    return true;
  }

  @Override
  public void offer(List<Descriptor> layers, BlobFetcher fetcher) {
    fetcher.locate(layers, OciLayout.blobs(layout.folder()));
  }

  @Override
  public boolean isAtHand() {
    return true;
  }
}
