package dev.varve.builder.pipeline;

import dev.varve.builder.assemble.Attestor;
import dev.varve.builder.assemble.Thinning;
import dev.varve.builder.step.Exports;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.ImageConfig;
import dev.varve.format.oci.Manifest;
import dev.varve.format.oci.MediaTypes;
import dev.varve.input.image.ImageSink;
import dev.varve.input.source.OwnFiles;
import dev.varve.storage.cache.BlobFetcher;
import dev.varve.storage.cache.Cache;
import dev.varve.storage.cache.LayerResult;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Writes a build's image to each sink, and its exported files to a folder. */
record Publisher(
    List<ImageSink> sinks,
    Optional<Attestor> attestor,
    Optional<Path> exportFolder,
    Optional<Instant> created,
    Store store,
    Cache cache,
    BlobFetcher blobs,
    OwnFiles own) {
  void sendAhead(List<Descriptor> layers) {
    sinks.forEach(sink -> sink.sendAhead(layers));
  }

  /** The date comes last, so that the checks and tests of one commit's image serve the next. */
  Image dated(Image image) throws IOException {
    if (created.isEmpty()) {
      return image;
    }
    ImageConfig config = image.config().createdAt(created.get());
    Descriptor stored = store.put(MediaTypes.CONFIG, config.bytes());
    return new Image(
        image.manifest().withBlobs(stored, image.manifest().layers()), config, image.blobs());
  }

  void publish(Image image, Thinning thinning, Map<String, LayerResult> layers) throws IOException {
    // What the registry cache holds by then, a push can mount. Pipeline reports a failed upload.
    cache.finishUploads();
    List<Manifest> attached =
        attestor.isPresent() ? attestor.get().attest(layers, thinning, image) : List.of();
    for (ImageSink sink : sinks) {
      sink.write(image, attached);
    }
    own.markOutput(
        layers.values().stream().flatMap(layer -> HostInputs.folders(layer.node())).toList());
  }

  /** Returns the files that it wrote. */
  List<Path> export(List<LayerResult> layers) throws IOException {
    return exportFolder.isPresent() ? Exports.write(layers, blobs, exportFolder.get()) : List.of();
  }
}
