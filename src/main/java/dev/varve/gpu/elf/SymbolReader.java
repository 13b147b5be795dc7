package dev.varve.gpu.elf;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.varve.format.tar.Bytes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Reads the dynamic symbols of a little-endian, 64-bit file.
 *
 * @see <a
 *     href="https://refspecs.linuxfoundation.org/LSB_5.0.0/LSB-Core-generic/LSB-Core-generic/symversion.html">Symbol
 *     versioning</a>
 */
final class SymbolReader {
  private static final long DT_HASH = 4;
  private static final long DT_SYMTAB = 6;
  private static final long DT_STRSZ = 10;
  private static final long DT_GNU_HASH = 0x6ffffef5;
  private static final long DT_VERSYM = 0x6ffffff0;
  private static final long DT_VERDEF = 0x6ffffffc;
  private static final long DT_VERNEED = 0x6ffffffe;

  private static final int SYMBOL_SIZE = 24;
  private static final int LOCAL = 0;
  private static final int GLOBAL = 1;
  private static final int WEAK_VERSION = 2;

  /** The largest libraries have a tenth of this. */
  private static final int MAX_TABLE = 64 << 20;

  private static final int MAX_VERSIONS = 4096;
  private static final int MAX_NAME = 8192;

  /** These libraries never change what a version holds, and most imports are theirs. */
  private static final Pattern FROZEN = Pattern.compile("(GLIBC|GLIBCXX|CXXABI|GCC)_.*");

  private final DynamicSection dynamic;
  private final Set<Integer> frozenVersions = new HashSet<>();
  private String strings = "";

  /** Names may share their bytes, but not without end. */
  private long unread = 4L * MAX_TABLE;

  SymbolReader(DynamicSection dynamic) {
    this.dynamic = dynamic;
  }

  Optional<Symbols> read() throws IOException {
    if (!dynamic.has(DT_SYMTAB) || !dynamic.has(DT_STRSZ)) {
      return Optional.empty();
    }
    ByteBuffer names = whole(dynamic.strings(), dynamic.values(DT_STRSZ).get(0));
    strings = ISO_8859_1.decode(names).toString();
    Map<String, List<String>> needed = neededVersions();

    long count = count();
    ByteBuffer table = whole(dynamic.table(DT_SYMTAB, "symbol table"), count * SYMBOL_SIZE);
    ByteBuffer versions =
        dynamic.has(DT_VERSYM)
            ? whole(dynamic.table(DT_VERSYM, "table of versions"), count * 2)
            : ByteBuffer.allocate((int) count * 2);
    IntStream.Builder exports = IntStream.builder();
    List<String> imports = new ArrayList<>();
    for (int i = 1; i < count; i++) {
      int binding = (table.get(i * SYMBOL_SIZE + 4) & 0xff) >> 4;
      boolean defined = table.getShort(i * SYMBOL_SIZE + 6) != 0;
      if (defined && binding != LOCAL) {
        exports.add(Symbols.hash(string(table.getInt(i * SYMBOL_SIZE))));
      } else if (binding == GLOBAL && !frozenVersions.contains(versions.getShort(2 * i) & 0x7fff)) {
        imports.add(string(table.getInt(i * SYMBOL_SIZE)));
      }
    }
    int[] hashes = exports.build().sorted().toArray();
    ByteBuffer packed = ByteBuffer.allocate(Integer.BYTES * hashes.length);
    packed.asIntBuffer().put(hashes);
    return Optional.of(new Symbols(Bytes.of(packed.array()), imports, definedVersions(), needed));
  }

  /** The table does not state its length. Its last symbol ends the last chain of the hash table. */
  private long count() throws IOException {
    if (dynamic.has(DT_HASH)) {
      return unsigned(dynamic.table(DT_HASH, "hash table"), 4);
    }
    if (!dynamic.has(DT_GNU_HASH)) {
      throw new MalformedException("the dynamic symbols have no hash table");
    }
    Region table = dynamic.table(DT_GNU_HASH, "hash table");
    long firstHashed = unsigned(table, 4);
    Region buckets = table.from(16 + 8 * unsigned(table, 8), "the buckets");
    IntBuffer starts = whole(buckets, 4 * unsigned(table, 0)).asIntBuffer();
    long last = IntStream.range(0, starts.limit()).map(starts::get).max().orElse(0);
    if (last < firstHashed) {
      return firstHashed;
    }
    Region chains = buckets.from(4L * starts.limit(), "the chains");
    while (unsigned(chains, 4 * (last - firstHashed)) % 2 == 0) {
      last++;
    }
    return last + 1;
  }

  private List<String> definedVersions() throws IOException {
    List<String> versions = new ArrayList<>();
    if (dynamic.has(DT_VERDEF)) {
      for (Region entry : chain(dynamic.table(DT_VERDEF, "list of versions"), 16)) {
        versions.add(string(entry.read(unsigned(entry, 12), 4).getInt()));
      }
    }
    return versions;
  }

  private Map<String, List<String>> neededVersions() throws IOException {
    Map<String, List<String>> needed = new TreeMap<>();
    if (!dynamic.has(DT_VERNEED)) {
      return needed;
    }
    for (Region library : chain(dynamic.table(DT_VERNEED, "list of needed versions"), 12)) {
      List<String> versions = new ArrayList<>();
      for (Region entry : chain(library.from(unsigned(library, 8), "a needed version"), 12)) {
        ByteBuffer fields = entry.read(0, 12);
        String version = string(fields.getInt(8));
        if ((fields.getShort(4) & WEAK_VERSION) == 0) {
          versions.add(version);
        }
        if (FROZEN.matcher(version).matches()) {
          frozenVersions.add(fields.getShort(6) & 0x7fff);
        }
      }
      needed.put(string(library.read(4, 4).getInt()), versions);
    }
    return needed;
  }

  /** Entries that each say, at the offset {@code link}, how far off the next one is. */
  private List<Region> chain(Region first, int link) throws IOException {
    List<Region> entries = new ArrayList<>(List.of(first));
    for (Region at = first; unsigned(at, link) != 0; entries.add(at)) {
      spend(MAX_TABLE / MAX_VERSIONS);
      at = at.from(unsigned(at, link), "a version");
    }
    return entries;
  }

  private String string(int offset) throws MalformedException {
    int end = offset < 0 ? -1 : strings.indexOf('\0', offset);
    if (end < 0) {
      throw new MalformedException("a symbol's name lies outside the string table");
    }
    spend(end - offset);
    return strings.substring(offset, Math.min(end, offset + MAX_NAME));
  }

  private void spend(long bytes) throws MalformedException {
    unread -= bytes;
    if (unread < 0) {
      throw new MalformedException("the dynamic symbols have too many names");
    }
  }

  private static long unsigned(Region region, long offset) throws IOException {
    return Integer.toUnsignedLong(region.read(offset, 4).getInt());
  }

  private static ByteBuffer whole(Region table, long size) throws IOException {
    if (size < 0 || size > MAX_TABLE) {
      throw new MalformedException("a table of dynamic symbols is too large");
    }
    return table.read(0, (int) size);
  }
}
