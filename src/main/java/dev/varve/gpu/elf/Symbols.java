package dev.varve.gpu.elf;

import dev.varve.format.tar.Bytes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.nio.channels.SeekableByteChannel;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntPredicate;

/**
 * What a program or a library offers to the others in its process, and what it asks of them. An
 * image has millions of exports, so only their hashes are kept. A collision hides a fault, and
 * invents none.
 *
 * @param exports the sorted hashes of the names, four bytes each
 * @param imports the names that must be found, but for those that {@code neededVersions} vouches
 *     for
 * @param versions those that it defines, such as {@code GLIBCXX_3.4.32}
 * @param neededVersions the versions that it asks of each library
 */
public record Symbols(
    Bytes exports,
    List<String> imports,
    List<String> versions,
    Map<String, List<String>> neededVersions) {
  /** Empty unless the file is dynamically linked, 64 bits wide, and has tables that can be read. */
  public static Optional<Symbols> read(SeekableByteChannel channel) throws IOException {
    try {
      ElfFile file = new ElfFile(Region.of(channel));
      Optional<DynamicSection> dynamic =
          file.isLittleEndian64() ? DynamicSection.of(file) : Optional.empty();
      return dynamic.isPresent() ? new SymbolReader(dynamic.get()).read() : Optional.empty();
    } catch (MalformedException e) {
      return Optional.empty();
    }
  }

  /** The hash of {@code exports}, for a name with one character for each byte. */
  public static int hash(String name) {
    return name.hashCode();
  }

  /** A test of hashes against the exports. Making it takes a copy of them. */
  public IntPredicate exported() {
    IntBuffer stored = ByteBuffer.wrap(exports.toArray()).asIntBuffer();
    int[] hashes = new int[stored.remaining()];
    stored.get(hashes);
    return hash -> Arrays.binarySearch(hashes, hash) >= 0;
  }
}
