package dev.varve.gpu.elf;

import dev.varve.gpu.rocm.Target;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.TreeMap;

/**
 * The {@code .llvm.offloading} section, where OpenMP and Clang's newer driver keep device code: an
 * entry for each target, with a small table of strings that describes it. A binary of version 1 has
 * one entry, and one of version 2 any number.
 *
 * @see <a href="https://clang.llvm.org/docs/ClangOffloadPackager.html">Clang Offload Packager</a>
 */
final class OffloadBinaries {
  static final String SECTION = ".llvm.offloading";

  private static final String MAGIC = "\020\377\020\255";
  private static final int ENTRY = 40;
  private static final int MAX_ENTRIES = 256;
  private static final int MAX_STRINGS = 64;
  private static final int MAX_STRING = 160;

  private OffloadBinaries() {}

  /** The bytes of code for each AMD GPU. */
  static Map<Target, Long> read(Region section) throws IOException {
    Map<Target, Long> bytes = new TreeMap<>();
    for (long at = section.skipZeros(0); at < section.size(); ) {
      Region rest = section.from(at, "an offload binary");
      ByteBuffer header = rest.read(0, 32);
      int version = header.getInt(4);
      if (!rest.startsWith(MAGIC) || version < 1 || version > 2) {
        throw new MalformedException(SECTION + " holds something other than format version 1 or 2");
      }
      Region binary = rest.part(0, header.getLong(8), "an offload binary");
      long entries = version == 1 ? 1 : header.getLong(24);
      if (entries < 1 || entries > MAX_ENTRIES || entries * ENTRY > binary.size()) {
        throw new MalformedException("an offload binary has a wrong number of entries");
      }
      Region table = binary.from(header.getLong(16), "an offload binary's entries");
      for (int i = 0; i < entries; i++) {
        ByteBuffer entry = table.read((long) i * ENTRY, ENTRY);
        Region code = binary.part(entry.getLong(24), entry.getLong(32), "a device image");
        Map<String, String> strings = strings(binary, entry.getLong(8), entry.getLong(16), version);
        Bundle.target("-" + strings.get("triple") + "-" + strings.get("arch"))
            .ifPresent(target -> bytes.merge(target, code.size(), Long::sum));
        DeviceCode.requireFew(bytes.size());
      }
      at = section.skipZeros(at + binary.size());
    }
    return bytes;
  }

  private static Map<String, String> strings(Region binary, long offset, long count, int version)
      throws IOException {
    if (count < 0 || count > MAX_STRINGS) {
      throw new MalformedException("an offload binary has over " + MAX_STRINGS + " properties");
    }
    Map<String, String> strings = new TreeMap<>();
    ByteBuffer table = binary.read(offset, (version == 1 ? 16 : 24) * (int) count);
    while (table.hasRemaining()) {
      String key = binary.string(table.getLong(), MAX_STRING);
      long value = table.getLong();
      // Version 2 states a value's length.
      long length = version == 1 ? MAX_STRING : table.getLong();
      String text = length == 0 ? "" : binary.string(value, MAX_STRING);
      strings.put(
          key, length > 0 && length < text.length() ? text.substring(0, (int) length) : text);
    }
    return strings;
  }
}
