package dev.varve.sandbox.docker;

import com.google.common.primitives.Ints;
import com.google.common.util.concurrent.Futures;
import dev.varve.Background;
import dev.varve.OutputFiles;
import dev.varve.format.compress.Codec;
import dev.varve.format.compress.QuickStreams;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.MediaTypes;
import dev.varve.format.tar.TarWriter;
import dev.varve.sandbox.RootfsLayer;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Future;
import org.apache.commons.io.IOUtils;

/**
 * Copies layers into zstd, which an engine unpacks in 60% of gzip's time. The engine unpacks on one
 * core, so the others work on the next layers meanwhile.
 */
final class ZstdCopies implements AutoCloseable {
  private static final int MOST_THREADS = 4;

  private final Background workers =
      new Background(
          "zstd",
          Ints.constrainToRange(Runtime.getRuntime().availableProcessors() - 1, 1, MOST_THREADS));
  private final Deque<Future<RootfsLayer>> coming = new ArrayDeque<>();

  ZstdCopies(List<RootfsLayer> layers, Path folder) {
    for (RootfsLayer layer : layers) {
      String type = layer.blob().mediaType();
      Path file = folder.resolve(Integer.toString(coming.size()));
      // The engine would only wait for a copy of the first.
      boolean asItIs = type.endsWith("zstd") || (coming.isEmpty() && type.endsWith("gzip"));
      coming.add(asItIs ? Futures.immediateFuture(layer) : workers.start(() -> copy(layer, file)));
    }
  }

  /** The next layer, and all that follow it and are ready. Each can be read once. */
  List<RootfsLayer> nextBatch() throws IOException {
    List<RootfsLayer> batch = new ArrayList<>();
    do {
      batch.add(Background.await(coming.remove()));
    } while (!coming.isEmpty() && coming.element().isDone());
    return batch;
  }

  private static RootfsLayer copy(RootfsLayer layer, Path file) throws IOException {
    MessageDigest hasher = Digest.hasher();
    try (InputStream tar = Codec.decompressLayer(layer.source().open(layer.blob()))) {
      OutputFiles.write(
          file,
          out -> {
            try (OutputStream zstd = QuickStreams.zstd(new DigestOutputStream(out, hasher), 0)) {
              IOUtils.copy(tar, zstd, TarWriter.BUFFER_SIZE);
            }
          });
    }
    return new RootfsLayer(
        Descriptor.of(MediaTypes.LAYER_ZSTD, Digest.finish(hasher), Files.size(file)),
        layer.diffId(),
        blob -> Files.newInputStream(file, StandardOpenOption.DELETE_ON_CLOSE));
  }

  @Override
  public void close() {
    workers.close();
  }
}
