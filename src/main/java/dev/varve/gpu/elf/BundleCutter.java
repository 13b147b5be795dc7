package dev.varve.gpu.elf;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.hash.HashingOutputStream;
import com.google.common.io.LittleEndianDataOutputStream;
import dev.varve.gpu.elf.Splice.Piece;
import dev.varve.gpu.rocm.Targets;
import dev.varve.gpu.rocm.Wanted;
import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.output.CloseShieldOutputStream;

/**
 * Writes an offload bundle again with fewer entries. They leave its table too: the runtime would
 * take an entry that is only zeroed for code.
 *
 * @param scratch takes the bundles that are compressed anew, one after the other
 */
record BundleCutter(Wanted wanted, SeekableByteChannel scratch) {
  static final int PAGE = 4096;

  private static final int BUFFER_SIZE = 64 << 10;

  /** An entry that stays, and its new offset. */
  private record Kept(Bundle.Item item, long offset) {}

  /** The first offset from {@code free} on that is as well aligned as {@code old}, up to a page. */
  static long align(long free, long old) {
    long unit = Long.lowestOneBit(old | PAGE);
    return (free + unit - 1) / unit * unit;
  }

  /** The bundle that takes the place of the one in {@code region}, unless that is best left. */
  Optional<List<Piece>> cut(Region region, Bundle bundle) throws IOException {
    Targets staying = wanted.keptOf(bundle.targets());
    List<Bundle.Item> items =
        bundle.entries().stream()
            .filter(item -> item.target().map(staying.list()::contains).orElse(true))
            .toList();
    if (items.size() == bundle.entries().size()) {
      return Optional.empty();
    }
    List<Kept> kept = place(items);
    List<Piece> pieces =
        region.startsWith(CompressedBundle.MAGIC)
            ? compressed(CompressedBundle.at(region), kept)
            : plain(region, kept);
    return Optional.of(pieces).filter(smaller -> Piece.total(smaller) <= region.size());
  }

  private static List<Kept> place(List<Bundle.Item> items) throws MalformedException {
    long free = (long) Bundle.MAGIC.length() + Long.BYTES;
    free += items.stream().mapToLong(item -> 3L * Long.BYTES + item.id().length()).sum();
    long oldEnd = free;
    List<Kept> kept = new ArrayList<>();
    for (Bundle.Item item : items) {
      long offset = align(free, item.offset());
      kept.add(new Kept(item, offset));
      if (item.size() > 0) {
        if (item.offset() < oldEnd) {
          throw new MalformedException("an offload bundle's entries overlap or are out of order");
        }
        oldEnd = item.offset() + item.size();
        free = offset + item.size();
      }
    }
    long end = free;
    return kept.stream().map(one -> new Kept(one.item, Math.min(one.offset, end))).toList();
  }

  private static byte[] table(List<Kept> kept) throws IOException {
    ByteArrayOutputStream table = new ByteArrayOutputStream();
    LittleEndianDataOutputStream out = new LittleEndianDataOutputStream(table);
    out.write(Bundle.MAGIC.getBytes(ISO_8859_1));
    out.writeLong(kept.size());
    for (Kept entry : kept) {
      out.writeLong(entry.offset);
      out.writeLong(entry.item.size());
      out.writeLong(entry.item.id().length());
      out.write(entry.item.id().getBytes(ISO_8859_1));
    }
    return table.toByteArray();
  }

  private static List<Kept> withCode(List<Kept> kept) {
    return kept.stream().filter(entry -> entry.item.size() > 0).toList();
  }

  private static List<Piece> plain(Region region, List<Kept> kept) throws IOException {
    List<Piece> pieces = new ArrayList<>(List.of(Piece.of(table(kept))));
    for (Kept entry : withCode(kept)) {
      pieces.add(Piece.zeros(entry.offset - Piece.total(pieces)));
      pieces.add(Piece.of(region.part(entry.item.offset(), entry.item.size(), "a code object")));
    }
    return pieces;
  }

  private List<Piece> compressed(CompressedBundle old, List<Kept> kept) throws IOException {
    byte[] table = table(kept);
    long size = kept.stream().mapToLong(entry -> entry.offset + entry.item.size()).max().orElse(0);
    long start = scratch.size();
    OutputStream tail =
        CloseShieldOutputStream.wrap(Channels.newOutputStream(scratch.position(start)));
    HashingOutputStream out =
        CompressedBundle.hashing(old.compress(new BufferedOutputStream(tail, BUFFER_SIZE), size));
    try (out;
        InputStream in = old.open()) {
      out.write(table);
      long read = 0;
      long written = table.length;
      byte[] buffer = new byte[BUFFER_SIZE];
      for (Kept entry : withCode(kept)) {
        out.write(new byte[(int) (entry.offset - written)]);
        if (IOUtils.copyLarge(in, out, entry.item.offset() - read, entry.item.size(), buffer)
            < entry.item.size()) {
          throw new EOFException();
        }
        read = entry.item.offset() + entry.item.size();
        written = entry.offset + entry.item.size();
      }
    } catch (EOFException e) {
      throw new MalformedException("a compressed bundle is shorter than its table says", e);
    }
    Region packed = Region.of(scratch).from(start, "a compressed bundle");
    var made = new CompressedBundle(old.version(), old.method(), size, out.hash().asLong(), packed);
    return List.of(Piece.of(made.header()), Piece.of(packed));
  }
}
