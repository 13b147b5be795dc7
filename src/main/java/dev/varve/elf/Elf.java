package dev.varve.elf;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import java.io.IOException;
import java.nio.channels.SeekableByteChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * What the dynamic loader reads of a program or a shared library. Like the loader, this goes by
 * segments, which outlive any stripping.
 */
public record Elf(
    Abi abi,
    Optional<String> interpreter,
    Optional<String> soname,
    List<String> needed,
    List<String> rpath,
    List<String> runpath) {
  /** The loader passes over a library whose machine or width differs from the program's. */
  public record Abi(int machine, int bits) {}

  private static final int PT_DYNAMIC = 2;

  private static final long DT_NULL = 0;
  private static final long DT_NEEDED = 1;
  private static final long DT_STRTAB = 5;
  private static final long DT_SONAME = 14;
  private static final long DT_RPATH = 15;
  private static final long DT_RUNPATH = 29;

  private static final int MAX_TAGS = 2048;
  private static final int MAX_PATH = 4096;
  private static final int MAX_SEARCH_PATH = 1 << 16;

  /**
   * Reads a file's linkage; empty unless it is dynamically linked code for a CPU.
   *
   * @throws MalformedException if the file starts like ELF but is damaged
   */
  public static Optional<Elf> read(SeekableByteChannel channel) throws IOException {
    Region file = Region.of(channel);
    return file.startsWith(ElfFile.MAGIC) ? read(new ElfFile(file)) : Optional.empty();
  }

  static Optional<Elf> read(ElfFile file) throws IOException {
    List<ElfFile.Segment> segments = file.segments();
    Optional<ElfFile.Segment> dynamic = find(segments, PT_DYNAMIC);
    if (dynamic.isEmpty() || file.isForGpu()) {
      return Optional.empty();
    }
    ListMultimap<Long, Long> tags = tags(file, file.contents(dynamic.get()));
    if (!tags.containsKey(DT_STRTAB)) {
      return Optional.empty();
    }
    Region strings = at(tags.get(DT_STRTAB).get(0), file, segments);
    List<String> needed = new ArrayList<>();
    for (long name : tags.get(DT_NEEDED)) {
      needed.add(strings.string(name, MAX_PATH));
    }
    Optional<ElfFile.Segment> interpreter = find(segments, ElfFile.PT_INTERP);
    return Optional.of(
        new Elf(
            new Abi(file.machine(), 8 * file.wordSize()),
            interpreter.isPresent()
                ? Optional.of(file.contents(interpreter.get()).string(0, MAX_PATH))
                : Optional.empty(),
            last(tags.get(DT_SONAME), strings),
            List.copyOf(needed),
            folders(last(tags.get(DT_RPATH), strings)),
            folders(last(tags.get(DT_RUNPATH), strings))));
  }

  /** A file of detached debug information keeps its segments, but with no bytes in them. */
  private static Optional<ElfFile.Segment> find(List<ElfFile.Segment> segments, int type) {
    return segments.stream().filter(one -> one.type() == type && one.size() != 0).findFirst();
  }

  private static ListMultimap<Long, Long> tags(ElfFile file, Region table) throws IOException {
    ListMultimap<Long, Long> tags = ArrayListMultimap.create();
    long words = table.size() / file.wordSize();
    for (long i = 0; i + 1 < words && file.word(table, i) != DT_NULL; i += 2) {
      if (tags.size() == MAX_TAGS) {
        throw new MalformedException("the dynamic section has over " + MAX_TAGS + " entries");
      }
      tags.put(file.word(table, i), file.word(table, i + 1));
    }
    return tags;
  }

  private static Region at(long address, ElfFile file, List<ElfFile.Segment> segments)
      throws MalformedException {
    for (ElfFile.Segment segment : segments) {
      long offset = address - segment.address();
      if (segment.type() == ElfFile.PT_LOAD && offset >= 0 && offset < segment.size()) {
        return file.contents(segment).from(offset, "the string table");
      }
    }
    throw new MalformedException("the dynamic string table lies in no loaded segment");
  }

  private static Optional<String> last(List<Long> offsets, Region strings) throws IOException {
    return offsets.isEmpty()
        ? Optional.empty()
        : Optional.of(strings.string(offsets.get(offsets.size() - 1), MAX_SEARCH_PATH));
  }

  private static List<String> folders(Optional<String> path) {
    return path.map(text -> List.of(text.split(":", -1))).orElse(List.of());
  }
}
