package dev.varve.sandbox.docker;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.format.compress.Codec;
import dev.varve.format.oci.BlobSource;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.ImageConfig;
import dev.varve.format.oci.Manifest;
import dev.varve.format.oci.MediaTypes;
import dev.varve.format.oci.Platform;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.format.tar.TarWriter;
import dev.varve.sandbox.Command;
import dev.varve.sandbox.RootfsLayer;
import dev.varve.testing.TestBase;
import dev.varve.testing.TestEngine;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;

/** Small layers, and short ways to ask a container something. */
final class EngineFixtures {
  private EngineFixtures() {}

  /** A layer of one file with a content of its own, which counts how often it is opened. */
  static RootfsLayer layer(String file, Codec codec, AtomicInteger opened) throws IOException {
    ByteArrayOutputStream tar = new ByteArrayOutputStream();
    try (TarWriter writer = new TarWriter(tar)) {
      file(file, UUID.randomUUID().toString()).into(writer);
    }
    ByteArrayOutputStream blob = new ByteArrayOutputStream();
    try (OutputStream out = codec.compress(blob)) {
      tar.writeTo(out);
    }
    return new RootfsLayer(
        Descriptor.of(codec.mediaType(), blob.toByteArray()),
        Digest.of(tar.toByteArray()),
        ignored -> {
          opened.incrementAndGet();
          return new ByteArrayInputStream(blob.toByteArray());
        });
  }

  static RootfsLayer layer(String file) throws IOException {
    return layer(file, Codec.GZIP, new AtomicInteger());
  }

  /** The layer of {@link TestBase#image}, which the engine holds and so must never read. */
  static RootfsLayer base() throws IOException {
    String diffId =
        TestEngine.docker("inspect", "--format={{index .RootFS.Layers 0}}", TestBase.image());
    Digest digest = Digest.parse(diffId);
    return new RootfsLayer(
        Descriptor.of(MediaTypes.LAYER, digest, Files.size(TestBase.rootfs())),
        digest,
        blob -> {
          throw new AssertionError("the engine has the base already");
        });
  }

  static Image image(RootfsLayer... layers) {
    ImageConfig config = ImageConfig.empty(Platform.LINUX_AMD64);
    Map<Descriptor, BlobSource> sources = new HashMap<>();
    for (RootfsLayer layer : layers) {
      config = config.withLayer(layer.diffId(), "test");
      sources.put(layer.blob(), layer.source());
    }
    List<Descriptor> blobs = Arrays.stream(layers).map(RootfsLayer::blob).toList();
    return new Image(
        Manifest.image(config.descriptor(), blobs), config, blob -> sources.get(blob).open(blob));
  }

  static Entries file(String name, String text) {
    byte[] bytes = text.getBytes(UTF_8);
    return sink ->
        sink.add(Entry.file(Name.of(name), 0644, bytes.length), new ByteArrayInputStream(bytes));
  }

  static String sh(Container container, String script) throws IOException {
    return new String(container.output(Command.of("sh", "-c", script)), UTF_8).strip();
  }

  static Owner owner(String store, String session) {
    return new Owner(store, session, any -> true);
  }

  static boolean exists(Container container) {
    return TestEngine.docker("ps", "--all", "--quiet", "--no-trunc").contains(container.id());
  }
}
