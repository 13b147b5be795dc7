package dev.varve.gpu.elf;

import com.google.common.collect.Lists;
import dev.varve.gpu.elf.ElfFile.Section;
import dev.varve.gpu.elf.ElfFile.Segment;
import dev.varve.gpu.elf.Splice.Edit;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Whole pages at the end of {@code .hip_fatbin} that leave the file while no address moves: the
 * segment that held them is split in two around a hole.
 *
 * <p>The second half takes the program header of a {@code PT_NOTE}, whose notes stay in their
 * section. A longer table would have to move, which breaks programs on kernels before 5.18.
 *
 * @param used the new size of the section
 * @param end the offset at which the pages end. All that lies from there on moves up by {@code
 *     size}
 * @param segments the new program headers, still with the old offsets
 */
record ElfGap(FatBinary fat, long used, long end, long size, List<Segment> segments) {
  static final int HEADER_SIZE = 64;
  static final int SEGMENT_ROW = 56;
  static final int SECTION_ROW = 64;

  private static final int PT_NULL = 0;
  private static final int PT_NOTE = 4;
  private static final int PT_GNU_PROPERTY = 0x6474e553;

  /** The gap after the section's first {@code used} bytes, if the file's layout allows one. */
  static Optional<ElfGap> after(FatBinary fat, long used) throws IOException {
    List<Segment> old = fat.elf().segments();
    if (used >= fat.section().size() || !mayShift(fat, old)) {
      return Optional.empty();
    }
    Optional<List<Segment>> segments = old.isEmpty() ? Optional.of(old) : split(fat, old, used);
    if (segments.isEmpty()) {
      return Optional.empty();
    }
    // A segment's offset and address must stay congruent.
    long unit = old.stream().mapToLong(Segment::alignment).reduce(BundleCutter.PAGE, Math::max);
    long end = endOfPadding(fat, segments.get());
    long size = (end - fat.section().offset() - used) / unit * unit;
    return size > 0 && Long.bitCount(unit) == 1
        ? Optional.of(new ElfGap(fat, used, end, size, segments.get()))
        : Optional.empty();
  }

  /**
   * Data that is appended to a file may be found by its offset. So may a program's headers: old
   * kernels take their offset for their address.
   */
  private static boolean mayShift(FatBinary fat, List<Segment> segments) {
    ElfFile elf = fat.elf();
    boolean isProgram = segments.stream().anyMatch(one -> one.type() == ElfFile.PT_INTERP);
    long described =
        Stream.of(
                Stream.of(elf.sectionTable() + (fat.sections().size() + 1L) * SECTION_ROW),
                segments.stream().map(one -> one.offset() + one.size()),
                fat.sections().stream()
                    .filter(Section::present)
                    .map(one -> one.offset() + one.size()))
            .flatMap(ends -> ends)
            .reduce(0L, Math::max);
    // patchelf pads what it appends.
    return elf.whole().size() - described < Long.BYTES
        && !(isProgram && elf.segmentTable() > fat.section().offset());
  }

  private static Optional<List<Segment>> split(FatBinary fat, List<Segment> old, long used) {
    Section section = fat.section();
    List<Segment> holders =
        old.stream()
            .filter(one -> one.offset() < fat.end() && one.offset() + one.size() > section.offset())
            .toList();
    if (holders.size() != 1 || !holders.get(0).loads(section.address(), section.size())) {
      return Optional.empty();
    }
    Segment load = holders.get(0);
    List<Segment> segments = new ArrayList<>(old);
    long front = section.address() - load.address() + used;
    long back = section.address() - load.address() + section.size();
    int index = segments.indexOf(load);
    segments.set(index, part(load, 0, front, front));
    if (back < load.memorySize()) {
      Optional<Segment> spare = spare(old);
      if (spare.isEmpty()) {
        return Optional.empty();
      }
      segments.add(index + 1, part(load, back, load.size() - back, load.memorySize() - back));
      segments.remove(spare.get());
    }
    return Optional.of(segments);
  }

  private static Segment part(Segment load, long from, long size, long memorySize) {
    long offset = load.offset() + from;
    long address = load.address() + from;
    return new Segment(
        load.type(), load.flags(), offset, address, size, memorySize, load.alignment());
  }

  /** Whether a program loads as well without this header. */
  static boolean isSpare(Segment segment) {
    return segment.type() == PT_NULL || segment.type() == PT_NOTE;
  }

  /** An unused header, or else the note that another header repeats, or else the last note. */
  private static Optional<Segment> spare(List<Segment> segments) {
    List<Segment> notes = segments.stream().filter(one -> one.type() == PT_NOTE).toList();
    List<Segment> properties =
        segments.stream().filter(one -> one.type() == PT_GNU_PROPERTY).toList();
    Predicate<Segment> isRepeated =
        note ->
            properties.stream()
                .anyMatch(one -> one.offset() == note.offset() && one.size() == note.size());
    return Stream.of(
            segments.stream().filter(one -> one.type() == PT_NULL),
            notes.stream().filter(isRepeated),
            Lists.reverse(notes).stream())
        .flatMap(candidates -> candidates)
        .findFirst();
  }

  /** Where the next thing after the section begins, if there are only zeros up to it. */
  private static long endOfPadding(FatBinary fat, List<Segment> segments) throws IOException {
    ElfFile elf = fat.elf();
    long next =
        Stream.of(
                Stream.of(elf.sectionTable(), elf.segmentTable(), elf.whole().size()),
                segments.stream().map(Segment::offset),
                fat.sections().stream().map(Section::offset))
            .flatMap(starts -> starts)
            .filter(start -> start >= fat.end())
            .reduce(Long.MAX_VALUE, Math::min);
    return Math.min(next, elf.whole().skipZeros(fat.end()));
  }

  /** Brings the ELF header and both tables in line with the gap. */
  List<Edit> headerEdits() {
    ElfFile elf = fat.elf();
    long file = elf.whole().start();
    List<Edit> edits = new ArrayList<>();
    edits.add(Edit.word(file + 32, shifted(elf.segmentTable())));
    edits.add(Edit.word(file + 40, shifted(elf.sectionTable())));
    if (!segments.isEmpty()) {
      edits.add(Edit.overwrite(file + elf.segmentTable(), segmentTable()));
    }
    for (Section section : fat.sections()) {
      long row = file + elf.sectionTable() + section.index() * SECTION_ROW;
      if (section.equals(fat.section())) {
        edits.add(Edit.word(row + 32, used));
      } else if (section.offset() >= end) {
        edits.add(Edit.word(row + 24, shifted(section.offset())));
      }
    }
    return edits;
  }

  private byte[] segmentTable() {
    ByteBuffer table =
        ByteBuffer.allocate(segments.size() * SEGMENT_ROW).order(ByteOrder.LITTLE_ENDIAN);
    for (Segment one : segments) {
      table.putInt(one.type()).putInt(one.flags()).putLong(shifted(one.offset()));
      table.putLong(one.address()).putLong(one.address());
      table.putLong(one.size()).putLong(one.memorySize()).putLong(one.alignment());
    }
    return table.array();
  }

  private long shifted(long offset) {
    return offset >= end ? offset - size : offset;
  }
}
