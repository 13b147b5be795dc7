package dev.varve.gpu.elf;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import dev.varve.Varve;
import dev.varve.gpu.rocm.Target;
import dev.varve.gpu.rocm.Targets;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;

/**
 * Tells which GPU a code object is for, from the flags in its ELF header.
 *
 * @see <a href="https://llvm.org/docs/AMDGPUUsage.html#header">AMDGPU ELF header</a>
 */
final class CodeObject {
  private static final Map<String, String> PROCESSORS =
      Splitter.on(CharMatcher.whitespace())
          .omitEmptyStrings()
          .withKeyValueSeparator('=')
          .split(Varve.resource(CodeObject.class, "machines.txt").replaceAll("#.*", ""));

  /** From this ABI version on, two bits say of each feature whether it is off (2) or on (3). */
  private static final int FEATURE_BITS = 2;

  private CodeObject() {}

  /** None if the file cannot be loaded as it is, or is for a processor that Varve does not know. */
  static Targets targets(ElfFile file) throws IOException {
    if (!file.isLittleEndian64() || file.isRelocatable()) {
      return Targets.NONE;
    }
    ByteBuffer header = file.whole().read(0, 52);
    int flags = header.getInt(48);
    String processor = PROCESSORS.get(Integer.toHexString(flags & 0xff));
    if (processor == null) {
      return Targets.NONE;
    }
    String features =
        header.get(8) >= FEATURE_BITS
            ? feature("sramecc", flags >> 10) + feature("xnack", flags >> 8)
            : "";
    return new Targets(List.of(Target.parse(processor + features)));
  }

  private static String feature(String name, int bits) {
    return (bits & 2) == 0 ? "" : ":" + name + ((bits & 1) == 0 ? "-" : "+");
  }
}
