package dev.varve.assemble;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.varve.attest.Attestations;
import dev.varve.attest.BuildFacts;
import dev.varve.attest.LayerFacts;
import dev.varve.cache.Cache;
import dev.varve.cache.LayerResult;
import dev.varve.inspect.InstalledPackage;
import dev.varve.inspect.InstalledPackages;
import dev.varve.lock.LockFile;
import dev.varve.oci.Digest;
import dev.varve.oci.Image;
import dev.varve.oci.Manifest;
import dev.varve.plan.Node;
import dev.varve.resolve.ResolvedImage;
import dev.varve.store.Store;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Gathers what went into an image, for its SBOM and provenance. */
public record Attestor(ResolvedImage resolved, Store store, Cache cache) {
  private record InstalledList(@JsonProperty("installed") List<InstalledPackage> installed) {}

  /** The manifests to attach to {@code image}. Their blobs are in the store. */
  public List<Manifest> attest(Map<String, LayerResult> done, Image image) throws IOException {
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
              layer.record().pins()));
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
    return Attestations.attach(facts, unpinnedPackages(done, image), store);
  }

  /** Packages that Varve did not install itself are read from the image's own database. */
  private List<InstalledPackage> unpinnedPackages(Map<String, LayerResult> done, Image image)
      throws IOException {
    List<LayerResult> installing =
        resolved.shipped(done).stream().filter(layer -> layer.record().changesDatabase()).toList();
    if (!resolved.base().lock().pins().isEmpty()
        && installing.stream().allMatch(layer -> layer.node().work().steps().isEmpty())) {
      return List.of();
    }
    Digest key =
        Cache.key(
            "installed packages",
            resolved.base().content(),
            installing.stream().map(layer -> layer.record().content()).toList());
    Cache.Computation<InstalledList> read = () -> new InstalledList(InstalledPackages.read(image));
    return cache.computeIfAbsent(key, InstalledList.class, read, list -> List.of()).installed();
  }
}
