package dev.varve.builder.repack;

import dev.varve.BulkInputStream;
import dev.varve.OutputFiles;
import dev.varve.format.compress.Codec;
import dev.varve.format.oci.BlobSource;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.inspect.ReadAhead;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Gives layers as tars, and keeps those that were gzip on disk while there is room. Inflating a
 * layer a second time costs as much as compressing it with zstd.
 *
 * <p>A copy is made while its layer is first read, and serves once that has reached its end.
 */
final class InflatedCopies implements BlobSource {
  private final BlobSource blobs;
  private final Path folder;
  private final AtomicLong room;
  private final Set<Digest> tried = ConcurrentHashMap.newKeySet();
  private final Map<Digest, Path> copies = new ConcurrentHashMap<>();

  InflatedCopies(BlobSource blobs, Path folder, long room) {
    this.blobs = blobs;
    this.folder = folder;
    this.room = new AtomicLong(room);
  }

  @Override
  public InputStream open(Descriptor blob) throws IOException {
    Path copy = copies.get(blob.digest());
    if (copy != null) {
      return Files.newInputStream(copy);
    }
    return tried.add(blob.digest()) && room.get() > blob.size() && blob.mediaType().endsWith("gzip")
        ? new Copying(blob)
        : blobs.open(blob);
  }

  private final class Copying extends BulkInputStream {
    private final Descriptor blob;
    private final InputStream tar;
    private final Path file;
    private final OutputStream out;
    private long size;
    private boolean ended;

    Copying(Descriptor blob) throws IOException {
      this.blob = blob;
      tar = new ReadAhead(Codec.decompressLayer(blobs.open(blob)));
      file = Files.createTempFile(folder, "layer", ".tar");
      out = OutputFiles.naming(folder, Files.newOutputStream(file, StandardOpenOption.WRITE));
    }

    @Override
    protected int readSome(byte[] bytes, int offset, int length) throws IOException {
      int count = tar.read(bytes, offset, length);
      if (!ended) {
        copy(bytes, offset, count);
      }
      return count;
    }

    private void copy(byte[] bytes, int offset, int count) throws IOException {
      if (count < 0) {
        ended = true;
        out.close();
        copies.put(blob.digest(), file);
        return;
      }
      size += count;
      if (room.addAndGet(-count) < 0) {
        giveUp();
      } else {
        out.write(bytes, offset, count);
      }
    }

    private void giveUp() throws IOException {
      ended = true;
      out.close();
      Files.delete(file);
      room.addAndGet(size);
    }

    @Override
    public void close() throws IOException {
      try (tar) {
        if (!ended) {
          giveUp();
        }
      }
    }
  }
}
