package dev.varve.builder.fleet;

import com.google.cloud.tools.jib.api.CacheDirectoryCreationException;
import com.google.cloud.tools.jib.api.Containerizer;
import com.google.cloud.tools.jib.api.InvalidImageReferenceException;
import com.google.cloud.tools.jib.api.Jib;
import com.google.cloud.tools.jib.api.RegistryException;
import com.google.cloud.tools.jib.api.TarImage;
import com.google.cloud.tools.jib.api.buildplan.AbsoluteUnixPath;
import com.google.cloud.tools.jib.api.buildplan.FileEntriesLayer;
import com.google.common.base.Splitter;
import dev.varve.Background;
import dev.varve.Varve;
import dev.varve.builder.pipeline.Outputs;
import dev.varve.builder.pipeline.Pipeline;
import dev.varve.builder.pipeline.Services;
import dev.varve.format.compress.Codec;
import dev.varve.format.oci.BlobSource;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.ImageConfig;
import dev.varve.format.oci.Manifest;
import dev.varve.format.oci.MediaTypes;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.Name;
import dev.varve.input.image.DockerArchive;
import dev.varve.recipe.yaml.ImageFile;
import dev.varve.recipe.yaml.Overrides;
import dev.varve.storage.registry.Reference;
import dev.varve.storage.store.Store;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;

/** The image that workers run: their programs, this very Varve, and the local files. */
record WorkerImage(Services services, Reference repository) {
  private static final String FOLDER = "/varve-worker/lib";

  /** Where Varve's classes are in it. */
  static String classPath() {
    return FOLDER + "/classes:" + FOLDER + "/*";
  }

  /** Builds the usual base. Once it is in the registry cache, that needs no runner. */
  Image buildBase(Pipeline pipeline) throws IOException {
    Path file =
        Files.writeString(
            services.store().scratch().resolve("varve-worker.yaml"),
            Varve.resource(WorkerImage.class, "worker.yaml"));
    ImageFile recipe =
        ImageFile.read(file, new Overrides(Optional.empty(), Optional.empty(), List.of()));
    return pipeline
        .build(recipe, Outputs.NONE, List.of(), /* strict= */ false)
        .image()
        .orElseThrow();
  }

  /** Pushes it to the cache's repository, and returns its name there. */
  Reference push(Image base, Entries local, byte[] key) throws IOException {
    Store store = services.store();
    Image varve = varve(store);
    Path sealed = store.scratch().resolve("files");
    SealedFiles.seal(local, key, sealed);
    Entries files = sink -> sink.addFile(Name.of(SealedFiles.PATH), 0644, sealed);
    MessageDigest hasher = Digest.hasher();
    Descriptor context =
        Codec.GZIP.store(store, out -> files.writeTar(new DigestOutputStream(out, hasher)));
    ImageConfig config = base.config();
    for (Digest diffId : varve.config().diffIds()) {
      config = config.withLayer(diffId, "varve");
    }
    config = config.withLayer(Digest.finish(hasher), "local files");
    List<Descriptor> layers =
        Stream.of(base.manifest().layers(), varve.manifest().layers(), List.of(context))
            .flatMap(List::stream)
            .map(Descriptor::asOciLayer)
            .toList();
    Manifest manifest = Manifest.image(store.put(MediaTypes.CONFIG, config.bytes()), layers);
    // Tagged, so that no clean-up of untagged manifests takes it during the build.
    Reference tag = repository.withQualifier("varve-worker-" + manifest.digest().hex());
    try (Services.Transfers via = services.transfers()) {
      BlobSource from = blob -> store.has(blob) ? store.open(blob) : base.blobs().open(blob);
      via.pusher().push(manifest, List.of(tag), from, blob -> Optional.empty());
    }
    return repository.withQualifier(manifest.digest().toString());
  }

  /** Jib lays out the class path, with the same bytes for the same files. */
  private static Image varve(Store store) throws IOException {
    FileEntriesLayer.Builder layer = FileEntriesLayer.builder();
    for (String entry :
        Splitter.on(File.pathSeparator)
            .omitEmptyStrings()
            .split(System.getProperty("java.class.path"))) {
      Path path = Path.of(entry);
      layer.addEntryRecursive(
          path,
          AbsoluteUnixPath.get(FOLDER)
              .resolve(Files.isDirectory(path) ? "classes" : path.getFileName().toString()));
    }
    Path scratch = store.scratch();
    Path tar = scratch.resolve("varve.tar");
    try {
      Jib.fromScratch()
          .addFileEntriesLayer(layer.build())
          .containerize(
              Containerizer.to(TarImage.at(tar).named("varve"))
                  .setOfflineMode(true)
                  .setBaseImageLayersCache(scratch.resolve("base"))
                  .setApplicationLayersCache(scratch.resolve("layers")));
    } catch (InterruptedException e) {
      throw Background.interrupted("interrupted");
    } catch (CacheDirectoryCreationException
        | ExecutionException
        | InvalidImageReferenceException
        | RegistryException e) {
      throw new IOException("Varve could not be packed for the workers: " + e.getMessage(), e);
    }
    try (InputStream saved = Files.newInputStream(tar)) {
      return DockerArchive.read(saved, store, store);
    }
  }
}
