package dev.varve.testing;

import dev.varve.format.compress.Codec;
import dev.varve.format.layer.LayerWriter;
import dev.varve.format.layer.PackedLayer;
import dev.varve.format.layer.Packing;
import dev.varve.format.layer.Part;
import dev.varve.format.layer.Slicing;
import dev.varve.format.oci.BlobSink;
import dev.varve.format.oci.BlobSource;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.ImageConfig;
import dev.varve.format.oci.Manifest;
import dev.varve.format.oci.MediaTypes;
import dev.varve.format.oci.Platform;
import dev.varve.format.oci.VerifyingInputStream;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.TarReader;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** Blobs in the heap. */
public final class MemoryBlobs implements BlobSink, BlobSource {
  public final Map<Digest, byte[]> stored = new ConcurrentHashMap<>();
  public final AtomicInteger openUploads = new AtomicInteger();

  public Descriptor put(String mediaType, byte[] bytes) {
    stored.put(Digest.of(bytes), bytes);
    return Descriptor.of(mediaType, bytes);
  }

  @Override
  public InputStream open(Descriptor blob) {
    return new VerifyingInputStream(
        new ByteArrayInputStream(stored.get(blob.digest())), blob.digest(), "a blob");
  }

  @Override
  public Upload begin() {
    openUploads.incrementAndGet();
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    return new Upload() {
      @Override
      public void write(int b) {
        bytes.write(b);
      }

      @Override
      public void write(byte[] buffer, int offset, int length) {
        bytes.write(buffer, offset, length);
      }

      @Override
      public Descriptor commit(String mediaType) {
        return put(mediaType, bytes.toByteArray());
      }

      @Override
      public void close() {
        openUploads.decrementAndGet();
      }
    };
  }

  public PackedLayer pack(Entries entries, Packing packing, Slicing slicing) throws IOException {
    try (LayerWriter writer = new LayerWriter(packing, slicing, this)) {
      entries.into(writer);
      return writer.finish();
    }
  }

  public PackedLayer pack(Entries entries) throws IOException {
    return pack(entries, new Packing(Codec.GZIP, Long.MAX_VALUE), Slicing.NONE);
  }

  /** One part alone, as an engine would meet it. */
  public Entries entries(Part part) {
    return sink -> TarReader.read(Codec.decompress(open(part.blob())), sink);
  }

  public Image image(List<Part> parts) {
    ImageConfig config = ImageConfig.empty(Platform.LINUX_AMD64);
    for (Part part : parts) {
      config = config.withLayer(part.diffId(), "test");
    }
    put(MediaTypes.CONFIG, config.bytes());
    return new Image(
        Manifest.image(config.descriptor(), parts.stream().map(Part::blob).toList()), config, this);
  }
}
