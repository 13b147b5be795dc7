package dev.varve.builder.pipeline;

import static dev.varve.builder.pipeline.Options.Flag.LOCKED;
import static dev.varve.builder.pipeline.Options.Flag.NO_CACHE;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Manifest;
import dev.varve.input.image.OciLayout;
import dev.varve.input.resolve.ImageResolver;
import dev.varve.input.resolve.ResolvedBase;
import dev.varve.input.resolve.ResolvedImage;
import dev.varve.input.resolve.Resolver;
import dev.varve.input.seen.Dependencies;
import dev.varve.recipe.BuildFile;
import dev.varve.recipe.source.Base;
import dev.varve.recipe.stage.Dockerfile;
import dev.varve.recipe.yaml.ImageFile;
import dev.varve.sandbox.docker.Engines;
import dev.varve.storage.registry.Reference;
import dev.varve.storage.registry.Registries;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Notes for a stamp what a build reads and writes. */
record BuildDependencies(Dependencies seen, Options options, boolean offline) {
  /** Before the lock and the base are read. */
  void ofFile(BuildFile file) throws IOException {
    HostInputs.of(file).noteIn(seen);
    // Such a build has work to do even if nothing has changed.
    boolean uncached =
        file instanceof Dockerfile dockerfile && !dockerfile.options().uncached().isEmpty();
    if (uncached
        || options.has(NO_CACHE)
        || options.cache().filter(cache -> !cache.readOnly()).isPresent()) {
      seen.unknown();
    }
  }

  /** Before any step's key is made. */
  void ofImage(BuildFile file, ResolvedImage image, Resolver resolver) throws IOException {
    if (file instanceof ImageFile recipe && resolver instanceof ImageResolver bases) {
      ofBase(
          recipe.base(),
          requireNonNull(Iterables.getLast(image.bases())),
          bases.lockedBase().isPresent());
      if (image.buildBase().isPresent()) {
        ofBase(
            recipe.runtimeBase().orElseThrow(),
            image.base(),
            bases.lockedRuntimeBase().isPresent());
      }
    }
    HostInputs.of(file, image).noteIn(seen);
  }

  private void ofBase(Base named, ResolvedBase found, boolean baseIsLocked) {
    if (named instanceof Base.Registry base && !baseIsLocked && !offline) {
      seen.tag(Reference.parse(base.reference()), requireNonNull(found.lock().digest()));
    } else if (named instanceof Base.Daemon || (offline && !options.has(LOCKED))) {
      seen.unknown();
    }
  }

  /** After everything has been written. */
  void ofOutputs(Outputs outputs, BuildResult result, Registries registries, Engines engines)
      throws IOException {
    // A mirror may still show a tag that has since moved.
    if (outputs.attest()
        || !outputs.files().isEmpty()
        || result.refused()
        || outputs.push().stream().anyMatch(registries::isMirrored)) {
      seen.unknown();
      return;
    }
    for (Path file : result.exported()) {
      seen.output(file);
    }
    if (result.image().isEmpty()) {
      return;
    }
    Manifest manifest = result.image().get().manifest();
    if (outputs.layout().isPresent()) {
      List<Descriptor> blobs =
          Stream.concat(Stream.of(manifest.descriptor()), manifest.blobs().stream()).toList();
      for (Path file : OciLayout.files(outputs.layout().get().path(), blobs)) {
        seen.output(file);
      }
    }
    for (Reference reference : outputs.push()) {
      seen.tag(reference, manifest.digest());
      manifest.blobs().forEach(blob -> seen.blob(reference, blob));
    }
    for (String name : outputs.load()) {
      engines.get().imageId(name).ifPresentOrElse(id -> seen.loaded(name, id), seen::unknown);
    }
  }
}
