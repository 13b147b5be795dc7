package dev.varve.gpu.elf;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** The table of tags through which the loader finds everything else in a program or a library. */
final class DynamicSection {
  private static final int PT_DYNAMIC = 2;
  private static final long DT_NULL = 0;
  private static final long DT_STRTAB = 5;
  private static final int MAX_TAGS = 2048;

  private final ElfFile file;
  private final List<ElfFile.Segment> segments;
  private final ListMultimap<Long, Long> tags = ArrayListMultimap.create();

  private DynamicSection(ElfFile file) throws IOException {
    this.file = file;
    this.segments = file.segments();
  }

  /** Empty unless the file is dynamically linked code for a CPU. */
  static Optional<DynamicSection> of(ElfFile file) throws IOException {
    DynamicSection section = new DynamicSection(file);
    Optional<Region> table = file.isForGpu() ? Optional.empty() : section.segment(PT_DYNAMIC);
    if (table.isPresent()) {
      section.readTags(table.get());
    }
    return Optional.of(section).filter(read -> read.has(DT_STRTAB));
  }

  private void readTags(Region table) throws IOException {
    long words = table.size() / file.wordSize();
    for (long i = 0; i + 1 < words && file.word(table, i) != DT_NULL; i += 2) {
      if (tags.size() == MAX_TAGS) {
        throw new MalformedException("the dynamic section has over " + MAX_TAGS + " entries");
      }
      tags.put(file.word(table, i), file.word(table, i + 1));
    }
  }

  /** A file of detached debug information keeps its segments, but with no bytes in them. */
  Optional<Region> segment(int type) throws MalformedException {
    for (ElfFile.Segment segment : segments) {
      if (segment.type() == type && segment.size() != 0) {
        return Optional.of(file.contents(segment));
      }
    }
    return Optional.empty();
  }

  boolean has(long tag) {
    return tags.containsKey(tag);
  }

  List<Long> values(long tag) {
    return tags.get(tag);
  }

  Region strings() throws MalformedException {
    return table(DT_STRTAB, "string table");
  }

  /** From the address that a tag holds to the end of its segment. The tag must be present. */
  Region table(long tag, String name) throws MalformedException {
    for (ElfFile.Segment segment : segments) {
      long offset = values(tag).get(0) - segment.address();
      if (segment.type() == ElfFile.PT_LOAD && offset >= 0 && offset < segment.size()) {
        return file.contents(segment).from(offset, "the " + name);
      }
    }
    throw new MalformedException("the dynamic " + name + " lies in no loaded segment");
  }
}
