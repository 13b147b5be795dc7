package dev.varve.gpu.elf;

import static dev.varve.gpu.elf.ReadBack.require;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import dev.varve.gpu.elf.BundlePointers.Word;
import dev.varve.gpu.elf.ElfFile.Section;
import dev.varve.gpu.elf.ElfFile.Segment;
import java.io.IOException;
import java.util.List;

/** The part of {@link ReadBack} that finds all but the bundles unchanged, and at its address. */
final class LayoutCheck {
  private final FatBinary old;
  private final FatBinary cut;
  private final List<Segment> oldSegments;
  private final List<Segment> cutSegments;

  /** The offsets in the original whose bytes may differ. */
  private final RangeSet<Long> mayDiffer = TreeRangeSet.create();

  /** Sections and segments each cover a file about once. This bounds the work on one that lies. */
  private long budget;

  LayoutCheck(FatBinary old, FatBinary cut) throws IOException {
    this.old = old;
    this.cut = cut;
    this.oldSegments = old.elf().segments();
    this.cutSegments = cut.elf().segments();
    this.budget = 4 * old.elf().whole().size();
  }

  void run() throws IOException {
    excuse(old.section().offset(), old.section().size());
    excuse(32, 2L * Long.BYTES);
    excuse(old.elf().segmentTable(), (long) oldSegments.size() * ElfGap.SEGMENT_ROW);
    pointers();
    compare(0, 0, ElfGap.HEADER_SIZE, "the ELF header");
    sections();
    // patchelf may leave the section table inside a segment.
    excuse(old.elf().sectionTable(), (old.sections().size() + 1L) * ElfGap.SECTION_ROW);
    segments();
  }

  private void excuse(long offset, long length) {
    mayDiffer.add(Range.closedOpen(offset, offset + length));
  }

  private void pointers() throws IOException {
    BundlePointers was = new BundlePointers(old);
    BundlePointers is = new BundlePointers(cut);
    require(
        Lists.transform(was.addresses(), Word::bundle)
            .equals(Lists.transform(is.addresses(), Word::bundle)),
        "where a pointer leads");
    for (int i = 0; i < old.bundles().size(); i++) {
      require(
          was.bundlesMayMove() || old.bundles().get(i).offset() == cut.bundles().get(i).offset(),
          "a bundle's address");
    }
    Iterables.concat(was.addresses(), was.sizes())
        .forEach(word -> excuse(word.offset(), Long.BYTES));
  }

  private void sections() throws IOException {
    require(old.sections().size() == cut.sections().size(), "the list of sections");
    for (int i = 0; i < old.sections().size(); i++) {
      Section was = old.sections().get(i);
      Section is = cut.sections().get(i);
      String what = "the section " + was.name();
      require(was.name().equals(is.name()) && was.address() == is.address(), what);
      if (was.equals(old.section())) {
        require(oldSegments.isEmpty() || offsetOf(is.address(), is.size()) == is.offset(), what);
        continue;
      }
      require(was.size() == is.size(), what);
      if (was.present() && was.size() != 0) {
        require(
            was.offset() >= old.end() || was.offset() + was.size() <= old.section().offset(), what);
        compare(was.offset(), is.offset(), was.size(), what);
      }
    }
  }

  private void segments() throws IOException {
    long end = 0;
    for (Segment is : cutSegments) {
      if (is.type() == ElfFile.PT_LOAD) {
        require(is.address() >= end, "the order of segments");
        require(
            (is.address() - is.offset()) % Math.max(1, is.alignment()) == 0,
            "a segment's alignment");
        end = is.address() + is.memorySize();
      }
    }
    for (Segment was : oldSegments) {
      if (was.loads(old.section().address(), old.section().size())) {
        long front = old.section().address() - was.address();
        long back = front + old.section().size();
        mapped(was, 0, front);
        mapped(was, back, was.size() - back);
      } else if (!ElfGap.isSpare(was)) {
        Segment is =
            cutSegments.stream()
                .filter(one -> one.equals(was.at(one.offset())))
                .findFirst()
                .orElseThrow(() -> ReadBack.differs("the list of segments"));
        compare(was.offset(), is.offset(), was.size(), "a segment");
      }
    }
  }

  /** Compares a part of the segment that was split with what is now mapped at its address. */
  private void mapped(Segment was, long from, long length) throws IOException {
    if (length > 0) {
      require(
          loading(was.address() + from, length).flags() == was.flags(), "a segment's permissions");
      compare(was.offset() + from, offsetOf(was.address() + from, length), length, "a segment");
    }
  }

  private long offsetOf(long address, long length) throws MalformedException {
    Segment load = loading(address, length);
    return load.offset() + address - load.address();
  }

  private Segment loading(long address, long length) throws MalformedException {
    return cutSegments.stream()
        .filter(one -> one.loads(address, length))
        .findFirst()
        .orElseThrow(() -> ReadBack.differs("what is mapped"));
  }

  private void compare(long oldOffset, long cutOffset, long length, String what)
      throws IOException {
    if (length == 0) {
      return;
    }
    Region was = old.elf().whole().part(oldOffset, length, what);
    Region is = cut.elf().whole().part(cutOffset, length, what);
    budget -= length;
    if (budget < 0) {
      throw new MalformedException("its sections or segments overlap");
    }
    Range<Long> all = Range.closedOpen(oldOffset, oldOffset + length);
    for (Range<Long> range : mayDiffer.complement().subRangeSet(all).asRanges()) {
      long from = range.lowerEndpoint() - oldOffset;
      long count = range.upperEndpoint() - range.lowerEndpoint();
      ReadBack.same(was.part(from, count, what), is.part(from, count, what), what);
    }
  }
}
