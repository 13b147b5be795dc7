package dev.varve.pipeline;

import static java.util.Objects.requireNonNull;

import dev.varve.image.OciLayout;
import dev.varve.oci.Descriptor;
import dev.varve.oci.Manifest;
import dev.varve.recipe.Base;
import dev.varve.recipe.Layer;
import dev.varve.recipe.Packages;
import dev.varve.recipe.Work;
import dev.varve.recipe.yaml.ImageFile;
import dev.varve.registry.Reference;
import dev.varve.resolve.ResolvedImage;
import dev.varve.sandbox.docker.Engines;
import dev.varve.stamp.Dependencies;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * Notes for a stamp what a build reads and writes. Local sources note themselves as they are
 * scanned.
 */
record BuildDependencies(Dependencies seen, Options options, boolean offline) {
  /** Before the lock and the base are read. */
  void ofFile(ImageFile file) throws IOException {
    for (Path path : file.files()) {
      seen.input(path);
    }
    seen.input(file.lockPath());
    if (file.base() instanceof Base.Layout layout) {
      for (Path path : OciLayout.files(layout.folder(), List.of())) {
        seen.input(path);
      }
    } else if (file.base() instanceof Base.Archive archive) {
      seen.input(archive.file());
    } else if (file.base() instanceof Base.Rootfs rootfs) {
      seen.input(rootfs.file());
    }
    // Such a build has work to do even if nothing has changed.
    if (options.noCache() || options.cache().filter(cache -> !cache.readOnly()).isPresent()) {
      seen.unknown();
    }
  }

  /** Before any step's key is made. */
  void ofImage(ImageFile file, ResolvedImage image, boolean baseIsLocked) throws IOException {
    if (file.base() instanceof Base.Registry base && !baseIsLocked && !offline) {
      seen.tag(Reference.parse(base.reference()), requireNonNull(image.base().lock().digest()));
    } else if (file.base() instanceof Base.Daemon || (offline && !options.locked())) {
      seen.unknown();
    }
    for (Layer layer : image.recipe().layers()) {
      for (Work.Patch patch : layer.work().patches()) {
        seen.input(patch.file());
      }
      for (Packages.Repository repository :
          layer.work().packages().map(Packages::repositories).orElse(List.of())) {
        if (repository.key().url().startsWith("file:")) {
          seen.input(Path.of(URI.create(repository.key().url())));
        }
      }
    }
  }

  /** After everything has been written. */
  void ofOutputs(Outputs outputs, BuildResult result, Engines engines) throws IOException {
    if (outputs.attest() || result.refused()) {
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
