package dev.varve.gpu.elf;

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

  private static final long DT_NEEDED = 1;
  private static final long DT_SONAME = 14;
  private static final long DT_RPATH = 15;
  private static final long DT_RUNPATH = 29;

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
    Optional<DynamicSection> found = DynamicSection.of(file);
    if (found.isEmpty()) {
      return Optional.empty();
    }
    DynamicSection dynamic = found.get();
    Region strings = dynamic.strings();
    List<String> needed = new ArrayList<>();
    for (long name : dynamic.values(DT_NEEDED)) {
      needed.add(strings.string(name, MAX_PATH));
    }
    Optional<Region> interpreter = dynamic.segment(ElfFile.PT_INTERP);
    return Optional.of(
        new Elf(
            new Abi(file.machine(), 8 * file.wordSize()),
            interpreter.isPresent()
                ? Optional.of(interpreter.get().string(0, MAX_PATH))
                : Optional.empty(),
            last(dynamic.values(DT_SONAME), strings),
            List.copyOf(needed),
            folders(last(dynamic.values(DT_RPATH), strings)),
            folders(last(dynamic.values(DT_RUNPATH), strings))));
  }

  /** Some libraries can be started too, such as libc. */
  public boolean isProgram() {
    return interpreter.isPresent() && soname.isEmpty();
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
