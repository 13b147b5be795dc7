package dev.varve.gpu.elf;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.varve.gpu.rocm.Target;
import dev.varve.gpu.rocm.Targets;
import java.io.IOException;
import java.nio.channels.SeekableByteChannel;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Finds which GPUs a program, library or object file was compiled for. Time is linear in the size
 * of the file and memory is fixed, whatever the file claims.
 */
public final class DeviceCode {
  /** How many of a file's first bytes {@link #mayHold} needs. */
  public static final int PREFIX = Bundle.MAGIC.length();

  static final String FAT_BINARY = ".hip_fatbin";
  private static final String KPACK_REFERENCE = ".rocm_kpack_ref";
  private static final String TEXT = ".text";
  private static final String BITCODE_MAGIC = "BC\300\336";
  private static final int MAX_KINDS = 512;
  private static final int MAX_SECTIONS = 1024;

  /** What a file holds. */
  public sealed interface Finding {}

  /** No code for an AMD GPU. */
  public record None() implements Finding {}

  /**
   * A code object or bundle in a file of its own, which a program picks by name and loads. Its
   * targets are none if they cannot be told.
   */
  public record Standalone(Targets targets) implements Finding {}

  /** The file may hold device code that cannot be read. */
  public record Unknown(String reason) implements Finding {}

  /**
   * Device code that is embedded in code for the host.
   *
   * @param bundles how many bundles, one for each translation unit, have each list of targets
   * @param bytes the room that each target's code takes
   */
  public record Found(Map<Targets, Integer> bundles, SortedMap<Target, Long> bytes)
      implements Finding {

    /** This code and that of another file, as an archive holds both. */
    public Found plus(Found other) {
      Map<Targets, Integer> kinds = new LinkedHashMap<>(bundles);
      other.bundles.forEach((targets, count) -> kinds.merge(targets, count, Integer::sum));
      SortedMap<Target, Long> sizes = new TreeMap<>(bytes);
      other.bytes.forEach((target, size) -> sizes.merge(target, size, Long::sum));
      return new Found(kinds, sizes);
    }

    /** Every target that some bundle has. */
    public Targets targets() {
      return new Targets(List.copyOf(bytes.keySet()));
    }

    public int bundleCount() {
      return bundles.values().stream().mapToInt(Integer::intValue).sum();
    }

    /** How many bundles have no code that runs on {@code wanted}. */
    public int lacking(Target wanted) {
      return bundles.entrySet().stream()
          .filter(kind -> !kind.getKey().cover(wanted))
          .mapToInt(Map.Entry::getValue)
          .sum();
    }
  }

  private final Map<Targets, Integer> bundles = new LinkedHashMap<>();
  private final SortedMap<Target, Long> bytes = new TreeMap<>();

  private DeviceCode() {}

  /** Whether a file that starts with these bytes is worth reading. */
  public static boolean mayHold(byte[] prefix) {
    String start = new String(prefix, ISO_8859_1);
    return Stream.of(ElfFile.MAGIC, StaticLibrary.MAGIC, StaticLibrary.THIN_MAGIC)
            .anyMatch(start::startsWith)
        || Stream.of(Bundle.MAGIC, CompressedBundle.MAGIC).anyMatch(start::startsWith);
  }

  /** Reads any file. Damage is a finding; only a failure to read the channel is thrown. */
  public static Finding read(SeekableByteChannel channel) throws IOException {
    try {
      return new DeviceCode().file(Region.of(channel));
    } catch (MalformedException e) {
      return new Unknown(String.valueOf(e.getMessage()));
    }
  }

  private Finding file(Region file) throws IOException {
    if (file.startsWith(StaticLibrary.THIN_MAGIC)) {
      return new Unknown("it is a thin archive, whose members are other files");
    }
    if (file.startsWith(StaticLibrary.MAGIC)) {
      StaticLibrary.forEachMember(file, this::member);
    } else if (file.startsWith(ElfFile.MAGIC)) {
      ElfFile elf = new ElfFile(file);
      if (elf.isForGpu()) {
        return new Standalone(CodeObject.targets(elf));
      }
      elf(elf, file.size());
    } else if (Bundle.starts(file)) {
      return new Standalone(Bundle.read(file).targets());
    }
    return bundles.isEmpty()
        ? new None()
        : new Found(Collections.unmodifiableMap(bundles), Collections.unmodifiableSortedMap(bytes));
  }

  private void member(StaticLibrary.Member entry) throws IOException {
    if (entry.isTable()) {
      return;
    }
    Region member = entry.contents();
    if (member.startsWith(ElfFile.MAGIC)) {
      elf(new ElfFile(member), member.size());
    } else if (Bundle.starts(member)) {
      fatBinary(member);
    } else if (member.startsWith(BITCODE_MAGIC) && member.contains("__hipRegisterFatBinary")) {
      throw new MalformedException("a member is LLVM bitcode (-flto), which hides its device code");
    }
  }

  private void elf(ElfFile elf, long fileSize) throws IOException {
    if (!elf.hasSections()) {
      if (Elf.read(elf).filter(DeviceCode::usesHip).isPresent()) {
        throw new MalformedException("it uses HIP, but its section table has been stripped");
      }
      return;
    }
    List<ElfFile.Section> sections = elf.sections(DeviceCode::isTelling, MAX_SECTIONS);
    if (sections.stream().anyMatch(one -> one.name().equals(TEXT) && !one.present())) {
      return; // Detached debug information, which keeps the names of sections but no code.
    }
    if (sections.stream().anyMatch(one -> one.name().equals(KPACK_REFERENCE))) {
      throw new MalformedException("its device code has been moved into .kpack archives");
    }
    Map<Target, Long> unlinked = new TreeMap<>();
    long unread = fileSize;
    for (ElfFile.Section section : sections) {
      if (section.name().equals(TEXT)) {
        continue;
      }
      if (!section.present()) {
        throw new MalformedException("the section " + section.name() + " has been emptied");
      }
      Region contents = elf.contents(section);
      unread -= contents.size();
      if (unread < 0) {
        throw new MalformedException("sections of device code overlap");
      }
      switch (section.name()) {
        case FAT_BINARY -> fatBinary(contents);
        case OffloadBinaries.SECTION -> unlinked.putAll(OffloadBinaries.read(contents));
        default -> {
          // With -fgpu-rdc an object file has a section for each entry, named after it.
          Optional<Target> target = Bundle.target(section.name().substring(Bundle.MAGIC.length()));
          target.ifPresent(one -> unlinked.put(one, contents.size()));
        }
      }
    }
    if (!unlinked.isEmpty()) {
      add(unlinked);
    }
  }

  private void fatBinary(Region section) throws IOException {
    Bundle.forEach(section, (offset, bundle) -> add(bundle.bytes()));
  }

  private void add(Map<Target, Long> bundle) throws MalformedException {
    bundles.merge(new Targets(List.copyOf(bundle.keySet())), 1, Integer::sum);
    bundle.forEach((target, size) -> bytes.merge(target, size, Long::sum));
    requireFew(Math.max(bundles.size(), bytes.size()));
  }

  static void requireFew(int kinds) throws MalformedException {
    if (kinds > MAX_KINDS) {
      throw new MalformedException("it names over " + MAX_KINDS + " targets or lists of targets");
    }
  }

  private static boolean isTelling(String section) {
    return switch (section) {
      case FAT_BINARY, OffloadBinaries.SECTION, KPACK_REFERENCE, TEXT -> true;
      default -> section.startsWith(Bundle.MAGIC);
    };
  }

  private static boolean usesHip(Elf elf) {
    return elf.needed().stream().anyMatch(library -> library.startsWith("libamdhip64"));
  }
}
