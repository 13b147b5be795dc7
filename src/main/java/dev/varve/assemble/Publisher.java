package dev.varve.assemble;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.varve.VarveException;
import dev.varve.attest.Attestations;
import dev.varve.attest.BuildFacts;
import dev.varve.attest.LayerFacts;
import dev.varve.cache.BlobFetcher;
import dev.varve.cache.Cache;
import dev.varve.cache.LayerResult;
import dev.varve.image.OciLayout;
import dev.varve.inspect.InstalledPackage;
import dev.varve.inspect.InstalledPackages;
import dev.varve.lock.LockFile;
import dev.varve.oci.Descriptor;
import dev.varve.oci.Digest;
import dev.varve.oci.DigestMismatchException;
import dev.varve.oci.Image;
import dev.varve.oci.Manifest;
import dev.varve.pipeline.Options;
import dev.varve.pipeline.Outputs;
import dev.varve.pipeline.Services;
import dev.varve.plan.Node;
import dev.varve.registry.Pusher;
import dev.varve.registry.Reference;
import dev.varve.registry.Repository;
import dev.varve.resolve.ResolvedImage;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Sends an image where it was asked to go. Uploads begin while later layers are still building. */
public final class Publisher {
  private final Services services;
  private final Outputs outputs;
  private final Pusher pusher;
  private final BlobFetcher blobs;
  private final Cache cache;

  private record Packages(@JsonProperty("installed") List<InstalledPackage> installed) {}

  public Publisher(
      Services services, Outputs outputs, Pusher pusher, BlobFetcher blobs, Cache cache) {
    this.services = services;
    this.outputs = outputs;
    this.pusher = pusher;
    this.blobs = blobs;
    this.cache = cache;
  }

  /**
   * Starts on blobs that the image will hold, unless they will be there to mount from {@code
   * cached}.
   */
  public void begin(List<Descriptor> ready, Optional<Options.Shared> cached) {
    for (Reference to : outputs.push()) {
      if (cached
          .filter(
              shared -> !shared.readOnly() && shared.repository().registry().equals(to.registry()))
          .isEmpty()) {
        ready.forEach(blob -> pusher.start(to, blob, blobs, blobs.repositoryOf(blob)));
      }
    }
  }

  public void publish(ResolvedImage project, Map<String, LayerResult> done, Image image)
      throws IOException {
    List<Manifest> attached = outputs.attest() ? attest(project, done, image) : List.of();
    if (outputs.layout().isPresent()) {
      Outputs.Folder layout = outputs.layout().get();
      OciLayout.write(layout.path(), layout.tags(), image.manifest(), attached, image.blobs());
    }
    if (!outputs.push().isEmpty()) {
      for (Descriptor blob : image.manifest().layers()) {
        if (blobs.isDamagedInRegistry(blob)) {
          pushAndReadBack(blob);
        }
      }
      pusher.push(image.manifest(), outputs.push(), blobs, blobs::repositoryOf);
      for (Manifest referrer : attached) {
        pusher.push(referrer, outputs.push(), blobs, blobs::repositoryOf);
      }
    }
    if (!outputs.load().isEmpty()) {
      services.engines().get().load(image, outputs.load());
    }
  }

  /**
   * A registry may keep one copy of a blob for all its repositories, and so serve the damaged one
   * for the image too.
   */
  private void pushAndReadBack(Descriptor blob) throws IOException {
    for (Reference to : outputs.push()) {
      Repository repository = services.registries().open(to);
      repository.push(blob, blobs, Optional.empty(), sent -> {});
      try (InputStream in = repository.open(blob)) {
        in.transferTo(OutputStream.nullOutputStream());
      } catch (DigestMismatchException e) {
        throw new VarveException(
            "%s keeps a damaged copy of the blob %s, so the image could not be pulled; have it removed from the registry's storage, or pass another --compression"
                .formatted(to.registry(), blob.digest()),
            e);
      }
    }
  }

  private List<Manifest> attest(ResolvedImage project, Map<String, LayerResult> done, Image image)
      throws IOException {
    List<LayerFacts> layers = new ArrayList<>();
    for (Node node : project.graph().nodes()) {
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
    LockFile.BaseLock base = project.base().lock();
    BuildFacts facts =
        new BuildFacts(
            project.recipe().name(),
            image.manifest().descriptor(),
            base.source(),
            base.digest(),
            base.system(),
            base.pins(),
            project.recipe().targets(),
            layers);
    return Attestations.attach(facts, unpinnedPackages(project, done, image), services.store());
  }

  /** Packages that Varve did not install itself are read from the image's own database. */
  private List<InstalledPackage> unpinnedPackages(
      ResolvedImage project, Map<String, LayerResult> done, Image image) throws IOException {
    List<LayerResult> installing =
        project.shipped(done).stream().filter(layer -> layer.record().changesDatabase()).toList();
    if (!project.base().lock().pins().isEmpty()
        && installing.stream().allMatch(layer -> layer.node().work().steps().isEmpty())) {
      return List.of();
    }
    Digest key =
        Cache.key(
            "installed packages",
            project.base().content(),
            installing.stream().map(layer -> layer.record().content()).toList());
    Optional<Packages> known = cache.find(key, Packages.class);
    if (known.isPresent()) {
      return known.get().installed();
    }
    List<InstalledPackage> installed = InstalledPackages.read(image);
    cache.save(key, new Packages(installed), List.of());
    return installed;
  }
}
