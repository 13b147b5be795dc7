package dev.varve.gpu.elf;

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

  static final int PT_LOAD = 1;
  static final int PT_INTERP = 3;

  private static final int ET_REL = 1;
  private static final int EM_AMDGPU = 224;
  private static final int SHT_NOBITS = 8;
  private static final int SHN_XINDEX = 0xffff;
  private static final int MAX_NAME = 200;

  record Section(
      long index, String name, int type, long flags, long address, long offset, long size) {
    /** One that is not present takes room in memory only. */
    boolean present() {
      return type != SHT_NOBITS;
    }
  }

  record Segment(
      int type, int flags, long offset, long address, long size, long memorySize, long alignment) {
    Segment at(long newOffset) {
      return new Segment(type, flags, newOffset, address, size, memorySize, alignment);
    }

    /** Whether it maps all of {@code length} bytes at an address from the file. */
    boolean loads(long from, long length) {
      return type == PT_LOAD
          && from >= address
          && length <= size
          && from - address <= size - length;
    }
  }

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

  /** Whether it is an object file, in which nothing has an address yet. */
  boolean isRelocatable() {
    return half(16) == ET_REL;
  }

  boolean isLittleEndian64() {
    return word == 8 && order.equals(ByteOrder.LITTLE_ENDIAN);
  }

  Region whole() {
    return file;
  }

  long segmentTable() {
    return word(header, 24 + word);
  }

  long sectionTable() {
    return word(header, 24 + 2 * word);
  }

  boolean hasSections() {
    return sectionTable() != 0;
  }

  /** The sections whose names are wanted. The rest can number millions, and are not kept. */
  List<Section> sections(Predicate<String> wanted, int most) throws IOException {
    List<Section> sections = new ArrayList<>();
    Region table = file.from(sectionTable(), "the section table");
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
        contents(
            section(
                namesIndex,
                "of names",
                table.read(namesIndex * entrySize, entrySize).order(order)));
    for (long i = 1; i < count; i++) {
      ByteBuffer entry = table.read(i * entrySize, entrySize).order(order);
      String name = names.string(Integer.toUnsignedLong(entry.getInt(0)), MAX_NAME);
      if (wanted.test(name)) {
        sections.add(section(i, name, entry));
      }
      if (sections.size() > most) {
        throw new MalformedException("the ELF file has too many sections");
      }
    }
    return sections;
  }

  private Section section(long index, String name, ByteBuffer entry) {
    long flags = word(entry, 8);
    long address = word(entry, 8 + word);
    long offset = word(entry, 8 + 2 * word);
    return new Section(
        index, name, entry.getInt(4), flags, address, offset, word(entry, 8 + 3 * word));
  }

  List<Segment> segments() throws IOException {
    List<Segment> segments = new ArrayList<>();
    Region table = file.from(segmentTable(), "the program header table");
    int entrySize = 8 + 6 * word;
    for (long i = 0; i < half(32 + 3 * word); i++) {
      ByteBuffer entry = table.read(i * entrySize, entrySize).order(order);
      segments.add(
          new Segment(
              entry.getInt(0),
              entry.getInt(word == 8 ? 4 : 24),
              word(entry, word),
              word(entry, 2 * word),
              word(entry, 4 * word),
              word(entry, 5 * word),
              word(entry, word == 8 ? 48 : 28)));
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
