package dev.varve.gpu.elf;

import dev.varve.gpu.rocm.Target;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.TreeMap;

/**
 * The {@code .llvm.offloading} section, where OpenMP and Clang's newer driver keep device code: one
 * binary for each target, each with a small table of strings that describes it.
 *
 * @see <a href="https://clang.llvm.org/docs/ClangOffloadPackager.html">Clang Offload Packager</a>
 */
final class OffloadBinaries {
  static final String SECTION = ".llvm.offloading";

  private static final String MAGIC = "\020\377\020\255";
  private static final int MAX_STRINGS = 64;
  private static final int MAX_STRING = 160;

  private OffloadBinaries() {}

  /** The bytes of code for each AMD GPU. */
  static Map<Target, Long> read(Region section) throws IOException {
    Map<Target, Long> bytes = new TreeMap<>();
    for (long at = section.skipZeros(0); at < section.size(); ) {
      Region rest = section.from(at, "an offload binary");
      ByteBuffer header = rest.read(0, 32);
      if (!rest.startsWith(MAGIC) || header.getInt(4) != 1) {
        throw new MalformedException(SECTION + " holds something other than format version 1");
      }
      Region binary = rest.part(0, header.getLong(8), "an offload binary");
      ByteBuffer entry = binary.read(header.getLong(16), 40);
      Region code = binary.part(entry.getLong(24), entry.getLong(32), "a device image");
      Map<String, String> strings = strings(binary, entry.getLong(8), entry.getLong(16));
      Bundle.target("-" + strings.get("triple") + "-" + strings.get("arch"))
          .ifPresent(target -> bytes.merge(target, code.size(), Long::sum));
      DeviceCode.requireFew(bytes.size());
      at = section.skipZeros(at + binary.size());
    }
    return bytes;
  }

  private static Map<String, String> strings(Region binary, long offset, long count)
      throws IOException {
    if (count < 0 || count > MAX_STRINGS) {
      throw new MalformedException("an offload binary has over " + MAX_STRINGS + " properties");
    }
    Map<String, String> strings = new TreeMap<>();
    ByteBuffer table = binary.read(offset, 16 * (int) count);
    while (table.hasRemaining()) {
      strings.put(
          binary.string(table.getLong(), MAX_STRING), binary.string(table.getLong(), MAX_STRING));
    }
    return strings;
  }
}
