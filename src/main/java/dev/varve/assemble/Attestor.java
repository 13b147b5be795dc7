package dev.varve.assemble;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.varve.attest.Attestations;
import dev.varve.attest.BuildFacts;
import dev.varve.attest.LayerFacts;
import dev.varve.cache.Cache;
import dev.varve.cache.LayerResult;
import dev.varve.inspect.InstalledPackages;
import dev.varve.inspect.database.DistInfo;
import dev.varve.inspect.database.InstalledPackage;
import dev.varve.layer.Listing;
import dev.varve.lock.LockFile;
import dev.varve.oci.BlobSource;
import dev.varve.oci.Digest;
import dev.varve.oci.Image;
import dev.varve.oci.Json;
import dev.varve.oci.Manifest;
import dev.varve.plan.Node;
import dev.varve.resolve.ResolvedImage;
import dev.varve.store.Store;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Gathers what went into an image, for its SBOM and provenance. */
public record Attestor(ResolvedImage resolved, Store store, Cache cache, BlobSource blobs) {
  private record InstalledList(@JsonProperty("installed") List<InstalledPackage> installed) {}

  /** The manifests to attach to {@code image}. Their blobs are in the store. */
  public List<Manifest> attest(Map<String, LayerResult> done, Thinning thinning, Image image)
      throws IOException {
    List<InstalledPackage> installed = installed(done, thinning, image);
    Set<String> names =
        installed.stream().map(one -> DistInfo.normalise(one.name())).collect(toSet());
    List<LayerFacts> layers = new ArrayList<>();
    for (Node node : resolved.graph().nodes()) {
      LayerResult layer = requireNonNull(done.get(node.name()));
      layers.add(
          new LayerFacts(
              node.name(),
              node.shipped(),
              layer.key(),
              layer.record().content(),
              node.layer().parameters(),
              node.work().sources(),
              layer.record().pins(),
              layer.record().pins().stream()
                  .filter(
                      pin ->
                          thinning.patterns(layer).isPresent()
                              && !names.contains(DistInfo.normalise(pin.name())))
                  .collect(toSet())));
    }
    LockFile.BaseLock base = resolved.base().lock();
    BuildFacts facts =
        new BuildFacts(
            resolved.recipe().name(),
            image.manifest().descriptor(),
            base.source(),
            base.digest(),
            base.system(),
            base.pins(),
            resolved.recipe().targets(),
            layers);
    return Attestations.attach(facts, installed, store);
  }

  /** The image's own databases know what scripts installed, and each package's source. */
  private List<InstalledPackage> installed(
      Map<String, LayerResult> done, Thinning thinning, Image image) throws IOException {
    List<Digest> installing = new ArrayList<>();
    for (LayerResult layer : resolved.shipped(done)) {
      if (layer.record().changesDatabase() || installsPython(layer)) {
        installing.add(layer.record().content());
        thinning.patterns(layer).ifPresent(kept -> installing.add(Digest.of(Json.bytes(kept))));
      }
    }
    Digest key = Cache.key("installed packages and sources", resolved.base().content(), installing);
    Cache.Computation<InstalledList> read = () -> new InstalledList(InstalledPackages.read(image));
    return cache.computeIfAbsent(key, InstalledList.class, read, list -> List.of()).installed();
  }

  private boolean installsPython(LayerResult layer) throws IOException {
    return Listing.load(layer.record().listing(), blobs).names().stream()
        .anyMatch(name -> name.text().contains(".dist-info"));
  }
}
