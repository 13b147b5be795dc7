package dev.varve.builder.repack;

import static java.util.Objects.requireNonNull;

import com.google.common.io.Closer;
import dev.varve.VarveException;
import dev.varve.format.compress.Codec;
import dev.varve.format.oci.BlobSource;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Image;
import dev.varve.format.tar.BodySpool;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.TarCursor;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Reads files out of an image's layers, side by side and each layer once.
 *
 * <p>Builders write a layer in the order of its names, so asking in that order needs no copy on
 * disk. Only a file that is passed before its turn is spooled.
 */
final class LayerBodies implements Closeable {
  /** A zstd stream commonly holds a window of 8 MiB. Smaller layers than these are spooled. */
  private static final int MOST_OPEN = 12;

  private final BodySpool spool;
  private final List<Reader> readers = new ArrayList<>();

  /** {@code wanted} has, for each layer, the numbers of the entries that will be asked for. */
  LayerBodies(Image image, List<BitSet> wanted, Path scratch) {
    spool = new BodySpool(scratch);
    for (Descriptor blob : image.manifest().layers()) {
      readers.add(new Reader(image.blobs(), blob, wanted.get(readers.size())));
    }
    readers.stream()
        .filter(reader -> !reader.wanted.isEmpty())
        .sorted(Comparator.comparingLong(reader -> -reader.blob.size()))
        .limit(MOST_OPEN)
        .forEach(reader -> reader.staysOpen = true);
  }

  /** The result is good until the next call. */
  InputStream open(MergedLayers.Origin origin) throws IOException {
    return readers.get(origin.layer()).open(origin.index());
  }

  /** Reads each blob to its end, which alone shows that it was undamaged. */
  void finish() throws IOException {
    for (Reader reader : readers) {
      reader.finish();
    }
  }

  @Override
  public void close() throws IOException {
    try (Closer closer = Closer.create()) {
      closer.register(spool);
      readers.forEach(closer::register);
    }
  }

  private final class Reader implements Closeable {
    private final BlobSource blobs;
    private final Descriptor blob;
    private final BitSet wanted;
    private final Map<Integer, BodySpool.Stored> passed = new HashMap<>();
    private boolean staysOpen;
    private @Nullable InputStream stored;
    private @Nullable InputStream tar;
    private @Nullable TarCursor cursor;
    private int position = -1;

    Reader(BlobSource blobs, Descriptor blob, BitSet wanted) {
      this.blobs = blobs;
      this.blob = blob;
      this.wanted = wanted;
    }

    InputStream open(int index) throws IOException {
      if (position < 0) {
        stored = blobs.open(blob);
        tar = Codec.decompressLayer(stored);
        cursor = new TarCursor(tar, TarCursor.Kind.VERIFIED_LAYER);
        if (!staysOpen) {
          advanceTo(wanted.length() - 1);
          finish();
        }
      }
      if (index <= position) {
        return spool.open(requireNonNull(passed.remove(index)));
      }
      wanted.clear(index);
      advanceTo(index);
      return requireNonNull(cursor).body();
    }

    private void advanceTo(int index) throws IOException {
      TarCursor entries = requireNonNull(cursor);
      while (position < index) {
        Entry entry = entries.next();
        if (entry == null) {
          throw new VarveException("the layer " + blob.digest() + " has changed while it was read");
        }
        if (wanted.get(++position)) {
          passed.put(position, spool.store(entry, entries.body()));
        }
      }
    }

    void finish() throws IOException {
      if (stored != null) {
        stored.transferTo(OutputStream.nullOutputStream());
        close();
      }
    }

    @Override
    public void close() throws IOException {
      if (tar != null) {
        tar.close();
        stored = null;
        tar = null;
        cursor = null;
      }
    }
  }
}
