package dev.varve.storage.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.format.oci.BlobSource;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.ImageConfig;
import dev.varve.format.oci.Manifest;
import dev.varve.format.oci.MediaTypes;
import dev.varve.format.oci.Platform;
import dev.varve.format.oci.VerifyingInputStream;
import dev.varve.testing.FaultyRegistry;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Stream;

/** A small image, with its blobs in memory. */
record Sample(Manifest manifest, Map<Digest, byte[]> blobs) implements BlobSource {
  static final int LAYER_SIZE = 600_000;
  static final Function<Descriptor, Optional<Reference>> NO_MOUNTS = blob -> Optional.empty();
  static final Pusher.Listener SILENT =
      new Pusher.Listener() {
        @Override
        public void progress(Descriptor blob, long bytesSoFar) {}

        @Override
        public void done(Descriptor blob, Transfer how) {}
      };

  static Sample image() {
    return image(Platform.LINUX_AMD64);
  }

  static Sample image(Platform platform) {
    Map<Digest, byte[]> blobs = new HashMap<>();
    List<Descriptor> layers = new ArrayList<>();
    ImageConfig config = ImageConfig.empty(platform);
    for (int seed = 0; seed < 3; seed++) {
      byte[] bytes = new byte[LAYER_SIZE];
      new Random(seed).nextBytes(bytes);
      blobs.put(Digest.of(bytes), bytes);
      layers.add(Descriptor.of(MediaTypes.LAYER, bytes));
      config = config.withLayer(Digest.of(bytes), "layer " + seed);
    }
    blobs.put(config.descriptor().digest(), config.bytes());
    return new Sample(Manifest.image(config.descriptor(), layers), blobs);
  }

  /** A referrer of this image. */
  Manifest note(String artifactType) {
    byte[] empty = "{}".getBytes(UTF_8);
    blobs.put(Digest.of(empty), empty);
    Descriptor nothing = Descriptor.of(MediaTypes.EMPTY, empty);
    return Manifest.referrer(artifactType, nothing, List.of(nothing), manifest.descriptor());
  }

  Descriptor layer() {
    return manifest.layers().get(0);
  }

  byte[] layerBytes() {
    return blobs.get(layer().digest());
  }

  void storeIn(FaultyRegistry registry, String repository, String tag) {
    blobs.values().forEach(bytes -> registry.put(repository, MediaTypes.BYTES, bytes));
    registry.put(repository, tag, manifest);
  }

  void push(Registries registries, String... references) throws IOException {
    try (Pusher pusher = new Pusher(registries, SILENT)) {
      List<Reference> to = Stream.of(references).map(Reference::parse).toList();
      if (manifest.subject().isPresent()) {
        pusher.attach(List.of(manifest), to, this);
      } else {
        pusher.push(manifest, to, this, NO_MOUNTS);
      }
    }
  }

  @Override
  public InputStream open(Descriptor blob) {
    return new VerifyingInputStream(
        new ByteArrayInputStream(blobs.get(blob.digest())), blob.digest(), "the sample");
  }
}
