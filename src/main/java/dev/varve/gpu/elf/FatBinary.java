package dev.varve.gpu.elf;

import dev.varve.gpu.elf.ElfFile.Section;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.commons.io.function.IOBiConsumer;

/**
 * The {@code .hip_fatbin} section of a 64-bit, little-endian ELF file, and its bundles.
 *
 * @param sections all of the file's
 */
record FatBinary(ElfFile elf, List<Section> sections, Section section, List<Placed> bundles) {
  private static final int MAX_SECTIONS = 200_000;
  private static final int MAX_ENTRIES = 200_000;

  /** A bundle at an offset in the section. */
  record Placed(long offset, Bundle bundle) {}

  static Optional<FatBinary> in(Region file) throws IOException {
    if (!file.startsWith(ElfFile.MAGIC)) {
      return Optional.empty();
    }
    ElfFile elf = new ElfFile(file);
    List<Section> found =
        elf.hasSections() ? elf.sections(DeviceCode.FAT_BINARY::equals, MAX_SECTIONS) : List.of();
    if (found.isEmpty()) {
      return Optional.empty();
    }
    if (found.size() > 1 || !elf.isLittleEndian64()) {
      throw new MalformedException(
          "Varve cuts only 64-bit little-endian files with one " + DeviceCode.FAT_BINARY);
    }
    List<Placed> bundles = new ArrayList<>();
    int[] entries = {0};
    IOBiConsumer<Long, Bundle> place =
        (offset, bundle) -> {
          entries[0] += 1 + bundle.entries().size();
          if (entries[0] > MAX_ENTRIES) {
            throw new MalformedException("it has over " + MAX_ENTRIES + " code objects");
          }
          bundles.add(new Placed(offset, bundle));
        };
    Bundle.forEach(elf.contents(found.get(0)), place);
    return Optional.of(
        new FatBinary(elf, elf.sections(name -> true, MAX_SECTIONS), found.get(0), bundles));
  }

  Region contents() throws MalformedException {
    return elf.contents(section);
  }

  Region contents(Placed placed) throws MalformedException {
    return contents().part(placed.offset, placed.bundle.length(), "an offload bundle");
  }

  /** The offset in the file at which the section ends. */
  long end() {
    return section.offset() + section.size();
  }
}
