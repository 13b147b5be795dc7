package dev.varve.builder.assemble;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.varve.builder.attest.Attestations;
import dev.varve.builder.attest.BuildFacts;
import dev.varve.builder.attest.LayerFacts;
import dev.varve.builder.step.TaskFactory;
import dev.varve.format.layer.Listing;
import dev.varve.format.oci.BlobSource;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.Json;
import dev.varve.format.oci.Manifest;
import dev.varve.input.lock.LockFile;
import dev.varve.input.resolve.ResolvedImage;
import dev.varve.input.source.SourceTree;
import dev.varve.input.source.Sources;
import dev.varve.inspect.InstalledPackages;
import dev.varve.inspect.database.CondaRecord;
import dev.varve.inspect.database.DistInfo;
import dev.varve.inspect.database.InstalledPackage;
import dev.varve.recipe.Pin;
import dev.varve.recipe.Recipe;
import dev.varve.recipe.plan.Node;
import dev.varve.recipe.source.LocalSource;
import dev.varve.recipe.source.Source;
import dev.varve.storage.cache.Cache;
import dev.varve.storage.cache.LayerResult;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/** Gathers what went into an image, for its SBOM and provenance. */
public record Attestor(
    ResolvedImage resolved,
    TaskFactory tasks,
    Sources sources,
    Store store,
    Cache cache,
    BlobSource blobs) {
  private record InstalledList(List<InstalledPackage> installed) {}

  /** The manifests to attach to {@code image}. Their blobs are in the store. */
  public List<Manifest> attest(Map<String, LayerResult> done, Thinning thinning, Image image)
      throws IOException {
    List<InstalledPackage> installed = installed(done, thinning, image);
    Set<String> names =
        installed.stream().map(one -> DistInfo.normalise(one.name())).collect(toSet());
    List<LayerFacts> layers = new ArrayList<>();
    for (Node node : resolved.graph().nodes()) {
      LayerResult layer = requireNonNull(done.get(node.name()));
      List<Pin> pins = layer.record().pins();
      Predicate<Pin> isGone = pin -> !names.contains(DistInfo.normalise(pin.name()));
      Set<Pin> gone =
          thinning.patterns(layer).isEmpty()
              ? Set.of()
              : pins.stream().filter(isGone).collect(toSet());
      layers.add(
          new LayerFacts(
              node.name(),
              node.shipped(),
              layer.key(),
              layer.record().content(),
              node.layer().parameters(),
              resolved.baseOf(node).system(),
              node.work().sources(),
              checkouts(node, done),
              pins,
              gone));
    }
    LockFile.BaseLock base = resolved.base().lock();
    Recipe recipe = resolved.recipe();
    BuildFacts facts =
        new BuildFacts(
            recipe.name(),
            image.manifest().descriptor(),
            base,
            resolved.buildBase().map(build -> build.base().lock()),
            recipe.targets(),
            layers);
    return Attestations.attach(facts, installed, store);
  }

  private Map<Source, LayerFacts.Checkout> checkouts(Node node, Map<String, LayerResult> done)
      throws IOException {
    Map<Source, LayerFacts.Checkout> all = new HashMap<>();
    for (LocalSource source : node.work().localSources()) {
      SourceTree files = requireNonNull(tasks.of(node, done).sources().get(source));
      all.put(
          source,
          new LayerFacts.Checkout(
              Digest.of(Json.bytes(files.identity())), sources.commitOf(source).orElse("")));
    }
    return all;
  }

  /** The image's own databases know what scripts installed, and each package's source. */
  private List<InstalledPackage> installed(
      Map<String, LayerResult> done, Thinning thinning, Image image) throws IOException {
    List<Digest> installing = new ArrayList<>();
    // What is taken from the build's base may hold Python's packages.
    resolved.buildBase().ifPresent(any -> installing.add(image.manifest().digest()));
    for (LayerResult layer : resolved.shipped(done)) {
      if (layer.record().changesDatabase() || installsPython(layer)) {
        installing.add(layer.record().content());
        thinning.patterns(layer).ifPresent(kept -> installing.add(Digest.of(Json.bytes(kept))));
      }
    }
    Digest key = Cache.key("installed packages and sources", resolved.base().content(), installing);
    Cache.Computation<InstalledList> read =
        () -> new InstalledList(InstalledPackages.read(image, store.scratch()));
    return cache.computeIfAbsent(key, InstalledList.class, read, list -> List.of()).installed();
  }

  private boolean installsPython(LayerResult layer) throws IOException {
    return Listing.load(layer.record().listing(), blobs).names().stream()
        .anyMatch(name -> name.text().contains(".dist-info") || CondaRecord.of(name).isPresent());
  }
}
