package dev.varve.builder.attest;

import com.fasterxml.jackson.databind.JsonNode;
import dev.varve.format.oci.BlobSink;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Json;
import dev.varve.format.oci.Manifest;
import dev.varve.format.oci.MediaTypes;
import dev.varve.inspect.database.InstalledPackage;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/** Attaches the SBOM and provenance to an image as OCI referrers, which keep its digest. */
public final class Attestations {
  /** Gives the file its name in {@code oras pull}. */
  private static final String TITLE = "org.opencontainers.image.title";

  private Attestations() {}

  /**
   * Stores the SBOM and the provenance, and returns their manifests in that order.
   *
   * @param packages those that the image's own databases list
   */
  public static List<Manifest> attach(
      BuildFacts facts, List<InstalledPackage> packages, BlobSink blobs) throws IOException {
    Descriptor sbom =
        store(Sbom.of(facts, packages), Sbom.MEDIA_TYPE, blobs).annotated(TITLE, "sbom.cdx.json");
    Descriptor provenance =
        store(Provenance.of(facts), Provenance.MEDIA_TYPE, blobs)
            .annotated(TITLE, "provenance.json")
            .annotated("in-toto.io/predicate-type", Provenance.PREDICATE_TYPE);
    Descriptor config = store(Json.object(), MediaTypes.EMPTY, blobs);
    Descriptor image = facts.image();
    Descriptor subject = Descriptor.of(image.mediaType(), image.digest(), image.size());
    return Stream.of(sbom, provenance)
        .map(
            document -> Manifest.referrer(document.mediaType(), config, List.of(document), subject))
        .toList();
  }

  private static Descriptor store(JsonNode document, String mediaType, BlobSink blobs)
      throws IOException {
    return blobs.put(mediaType, out -> out.write(Json.bytes(document)));
  }
}
