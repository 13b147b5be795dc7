package dev.varve.rocm;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * The tables of an ELF file of either width and byte order.
 *
 * @see <a href="https://refspecs.linuxfoundation.org/elf/gabi4+/contents.html">System V ABI</a>
 */
final class ElfFile {
  static final String MAGIC = "\177ELF";

  private static final int EM_AMDGPU = 224;
  private static final int SHT_NOBITS = 8;
  private static final int SHN_XINDEX = 0xffff;
  private static final int MAX_NAME = 200;
  private static final int MAX_WANTED_SECTIONS = 1024;

  /** A section; one that is not {@code present} takes room in memory only. */
  record Section(String name, boolean present, long offset, long size) {}

  record Segment(int type, long offset, long address, long size) {}

  private final Region file;
  private final ByteOrder order;

  /** Bytes in an address. Both widths lay out their tables alike, in units of this. */
  private final int word;

  private final ByteBuffer header;

  ElfFile(Region file) throws IOException {
    ByteBuffer ident = file.read(0, 16);
    int width = ident.get(4);
    int encoding = ident.get(5);
    if (width < 1 || width > 2 || encoding < 1 || encoding > 2) {
      throw new MalformedException("the ELF header states an unknown class or byte order");
    }
    this.file = file;
    this.order = encoding == 1 ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN;
    this.word = 4 * width;
    this.header = file.read(0, 40 + 3 * word).order(order);
  }

  int machine() {
    return half(18);
  }

  int wordSize() {
    return word;
  }

  boolean isForGpu() {
    return machine() == EM_AMDGPU;
  }

  boolean hasSections() {
    return word(header, 24 + 2 * word) != 0;
  }

  /** The sections whose names are wanted. The rest can number millions, and are not kept. */
  List<Section> sections(Predicate<String> wanted) throws IOException {
    List<Section> sections = new ArrayList<>();
    Region table = file.from(word(header, 24 + 2 * word), "the section table");
    int entrySize = 16 + 6 * word;
    long count = half(36 + 3 * word);
    long namesIndex = half(38 + 3 * word);
    // Numbers that overflow the header's 16 bits are kept in the first section's entry.
    ByteBuffer first = table.read(0, entrySize).order(order);
    if (count == 0) {
      count = word(first, 8 + 3 * word);
    }
    if (namesIndex == SHN_XINDEX) {
      namesIndex = Integer.toUnsignedLong(first.getInt(8 + 4 * word));
    }
    if (namesIndex == 0 || namesIndex >= count) {
      throw new MalformedException("the ELF file's sections have no names");
    }
    Region names =
        contents(section("of names", table.read(namesIndex * entrySize, entrySize).order(order)));
    for (long i = 1; i < count; i++) {
      ByteBuffer entry = table.read(i * entrySize, entrySize).order(order);
      String name = names.string(Integer.toUnsignedLong(entry.getInt(0)), MAX_NAME);
      if (wanted.test(name)) {
        sections.add(section(name, entry));
      }
      if (sections.size() > MAX_WANTED_SECTIONS) {
        throw new MalformedException("the ELF file has too many sections of device code");
      }
    }
    return sections;
  }

  private Section section(String name, ByteBuffer entry) {
    return new Section(
        name, entry.getInt(4) != SHT_NOBITS, word(entry, 8 + 2 * word), word(entry, 8 + 3 * word));
  }

  List<Segment> segments() throws IOException {
    List<Segment> segments = new ArrayList<>();
    Region table = file.from(word(header, 24 + word), "the program header table");
    int entrySize = 8 + 6 * word;
    for (long i = 0; i < half(32 + 3 * word); i++) {
      ByteBuffer entry = table.read(i * entrySize, entrySize).order(order);
      segments.add(
          new Segment(
              entry.getInt(0), word(entry, word), word(entry, 2 * word), word(entry, 4 * word)));
    }
    return segments;
  }

  Region contents(Section section) throws MalformedException {
    return file.part(section.offset(), section.size(), "the section " + section.name());
  }

  Region contents(Segment segment) throws MalformedException {
    return file.part(segment.offset(), segment.size(), "a segment");
  }

  /** The address-sized number at {@code index} in a table of them. */
  long word(Region table, long index) throws IOException {
    return word(table.read(index * word, word).order(order), 0);
  }

  private long word(ByteBuffer bytes, int offset) {
    return word == 8 ? bytes.getLong(offset) : Integer.toUnsignedLong(bytes.getInt(offset));
  }

  private int half(int offset) {
    return Short.toUnsignedInt(header.getShort(offset));
  }
}
