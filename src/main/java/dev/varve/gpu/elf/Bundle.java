package dev.varve.gpu.elf;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.io.LittleEndianDataInputStream;
import dev.varve.InputException;
import dev.varve.gpu.rocm.Target;
import dev.varve.gpu.rocm.Targets;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.io.function.IOBiConsumer;

/**
 * The table of contents of one offload bundle: the device code of one translation unit.
 *
 * @param entries in the order of the table, with offsets into the uncompressed bundle
 * @param bytes the room that each target's code takes in the file
 * @param length the room that the whole bundle takes
 * @see <a href="https://clang.llvm.org/docs/ClangOffloadBundler.html">Clang Offload Bundler</a>
 */
record Bundle(List<Item> entries, Map<Target, Long> bytes, long length) {
  static final String MAGIC = "__CLANG_OFFLOAD_BUNDLE__";

  private static final int MAX_ENTRIES = 256;
  private static final int MAX_ID = 160;

  /** Kind and triple come first; the triple has three fields or four, by compiler version. */
  private static final Pattern TARGET_ID = Pattern.compile("-(gfx.*|amdgcnspirv)$");

  /** A code object, or the host's empty entry. */
  record Item(String id, Optional<Target> target, long offset, long size) {}

  /** The linker joins every translation unit's bundle, with zeros between them. */
  static void forEach(Region section, IOBiConsumer<Long, Bundle> visitor) throws IOException {
    long at = section.skipZeros(0);
    if (at == section.size()) {
      throw new MalformedException("the section " + DeviceCode.FAT_BINARY + " holds no bundle");
    }
    while (at < section.size()) {
      Bundle bundle = read(section.from(at, "an offload bundle"));
      visitor.accept(at, bundle);
      at = section.skipZeros(at + bundle.length());
    }
  }

  /** The uncompressed bytes of the bundle that fills {@code region}. */
  static InputStream open(Region region) throws IOException {
    return region.startsWith(CompressedBundle.MAGIC)
        ? CompressedBundle.at(region).open()
        : region.stream();
  }

  Targets targets() {
    return new Targets(List.copyOf(bytes.keySet()));
  }

  static boolean starts(Region region) throws IOException {
    return region.startsWith(MAGIC) || region.startsWith(CompressedBundle.MAGIC);
  }

  /** Reads the bundle, plain or compressed, at the start of {@code region}. */
  static Bundle read(Region region) throws IOException {
    return region.startsWith(CompressedBundle.MAGIC)
        ? CompressedBundle.at(region).table()
        : read(region.stream(), region.size());
  }

  /** Reads a plain bundle's table, whose entries must lie within {@code room} bytes. */
  static Bundle read(InputStream plain, long room) throws IOException {
    try {
      return table(new LittleEndianDataInputStream(plain), room);
    } catch (EOFException e) {
      throw new MalformedException("an offload bundle ends inside its table of contents", e);
    }
  }

  private static Bundle table(LittleEndianDataInputStream in, long room) throws IOException {
    if (!text(in, MAGIC.length()).equals(MAGIC)) {
      throw new MalformedException("expected an offload bundle but found other data");
    }
    long entries = within(in.readLong(), MAX_ENTRIES, "number of entries");
    List<Item> items = new ArrayList<>();
    Map<Target, Long> bytes = new TreeMap<>();
    long tableEnd = (long) MAGIC.length() + Long.BYTES;
    long codeEnd = 0;
    for (long i = 0; i < entries; i++) {
      long offset = within(in.readLong(), room, "entry offset");
      long size = within(in.readLong(), room - offset, "entry size");
      String id = text(in, (int) within(in.readLong(), MAX_ID, "entry name length"));
      Optional<Target> target = size > 0 ? target(id) : Optional.empty();
      items.add(new Item(id, target, offset, size));
      if (size > 0) {
        target.ifPresent(gpu -> bytes.put(gpu, size));
        codeEnd = Math.max(codeEnd, offset + size);
      }
      tableEnd += 3L * Long.BYTES + id.length();
    }
    return new Bundle(items, bytes, Math.max(tableEnd, codeEnd));
  }

  /** The GPU of an entry such as hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+; empty if not AMD's. */
  static Optional<Target> target(String id) throws MalformedException {
    if (id.startsWith("host-") || !id.contains("-amd")) {
      return Optional.empty();
    }
    Matcher targetId = TARGET_ID.matcher(id);
    try {
      return Optional.of(Target.parse(targetId.find() ? targetId.group(1) : id));
    } catch (InputException e) {
      throw new MalformedException(
          "the bundle entry '" + id.replaceAll("[^ -~]", "?") + "' names no GPU target", e);
    }
  }

  private static String text(LittleEndianDataInputStream in, int length) throws IOException {
    byte[] bytes = new byte[length];
    in.readFully(bytes);
    return new String(bytes, ISO_8859_1);
  }

  private static long within(long value, long limit, String what) throws MalformedException {
    if (value < 0 || value > limit) {
      throw new MalformedException(
          "an offload bundle's %s is %s, but can be at most %d"
              .formatted(what, Long.toUnsignedString(value), limit));
    }
    return value;
  }
}
