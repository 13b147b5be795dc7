package dev.varve.format.layer;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Bytes;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;

/**
 * An item of a listing in one array, which takes a third of the heap that its objects would. The
 * same bytes are the saved form, so a change here needs a new {@link Listing} version.
 */
final class EncodedItem {
  private static final List<Entry.Type> TYPES = List.of(Entry.Type.values());
  private static final int TYPE_MASK = 0x0f;
  private static final int REPLACES = 0x10;

  private final byte[] bytes;

  EncodedItem(byte[] bytes) {
    this.bytes = bytes;
  }

  /** Encodes an item; {@code replaces} says that it hides something in a lower layer. */
  static EncodedItem of(Listing.Item item, boolean replaces) {
    Entry entry = item.entry();
    ByteArrayOutputStream out = new ByteArrayOutputStream(192);
    out.write(TYPES.indexOf(entry.type()) | (replaces ? REPLACES : 0));
    put(out, entry.name().bytes());
    put(out, entry.mode());
    put(out, entry.uid());
    put(out, entry.gid());
    put(out, entry.size());
    put(out, entry.linkTarget());
    put(out, entry.deviceMajor());
    put(out, entry.deviceMinor());
    put(out, entry.xattrs().size());
    for (Map.Entry<String, Bytes> xattr : entry.xattrs().entrySet()) {
      put(out, xattr.getKey().getBytes(ISO_8859_1));
      put(out, xattr.getValue().toArray());
    }
    put(out, entry.mtime());
    Digest content = item.content();
    put(out, HexFormat.of().parseHex(content == null ? "" : content.hex()));
    return new EncodedItem(out.toByteArray());
  }

  byte[] bytes() {
    return bytes;
  }

  Entry.Type type() {
    return TYPES.get(bytes[0] & TYPE_MASK);
  }

  boolean replaces() {
    return (bytes[0] & REPLACES) != 0;
  }

  Name name() {
    return Name.of(array(ByteBuffer.wrap(bytes).position(1)));
  }

  long size() {
    ByteBuffer in = ByteBuffer.wrap(bytes).position(1);
    array(in);
    for (int modeAndOwner = 0; modeAndOwner < 3; modeAndOwner++) {
      number(in);
    }
    return number(in);
  }

  Listing.Item decode() {
    ByteBuffer in = ByteBuffer.wrap(bytes).position(1);
    Entry entry =
        new Entry(
            Name.of(array(in)),
            type(),
            (int) number(in),
            number(in),
            number(in),
            number(in),
            Bytes.of(array(in)),
            (int) number(in),
            (int) number(in),
            xattrs(in),
            number(in));
    byte[] content = array(in);
    return new Listing.Item(
        entry, content.length == 0 ? null : new Digest(HexFormat.of().formatHex(content)));
  }

  private static Map<String, Bytes> xattrs(ByteBuffer in) {
    Map<String, Bytes> xattrs = new HashMap<>();
    for (long left = number(in); left > 0; left--) {
      xattrs.put(new String(array(in), ISO_8859_1), Bytes.of(array(in)));
    }
    return xattrs;
  }

  /** Seven bits to a byte, lowest first; the top bit says that more follow. */
  private static void put(ByteArrayOutputStream out, long number) {
    long rest = number;
    while ((rest & ~0x7fL) != 0) {
      out.write((int) (rest & 0x7f) | 0x80);
      rest >>>= 7;
    }
    out.write((int) rest);
  }

  private static void put(ByteArrayOutputStream out, byte[] array) {
    put(out, array.length);
    out.writeBytes(array);
  }

  private static long number(ByteBuffer in) {
    long number = 0;
    for (int shift = 0; ; shift += 7) {
      byte next = in.get();
      number |= (next & 0x7fL) << shift;
      if (next >= 0) {
        return number;
      }
    }
  }

  private static byte[] array(ByteBuffer in) {
    byte[] array = new byte[(int) number(in)];
    in.get(array);
    return array;
  }
}
