package dev.varve.gpu.elf;

import com.google.common.hash.HashingOutputStream;
import com.google.common.io.ByteStreams;
import com.google.common.io.CountingInputStream;
import dev.varve.gpu.elf.StaticLibrary.Member;
import dev.varve.gpu.rocm.Target;
import dev.varve.gpu.rocm.Wanted;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Reads a cut file as a loader, a linker and the runtime would, and compares it with the original.
 * It knows nothing of the edits that made it.
 */
record ReadBack(Wanted wanted) {
  private static final int BUFFER_SIZE = 64 << 10;

  /** Throws {@link MalformedException} at the first difference that the cut does not explain. */
  void check(Region before, Region after) throws IOException {
    if (before.startsWith(StaticLibrary.MAGIC)) {
      archive(StaticLibrary.members(before), StaticLibrary.members(after));
    } else {
      object(before, after);
    }
  }

  private void archive(List<Member> before, List<Member> after) throws IOException {
    require(before.size() == after.size(), "the list of members");
    Map<Long, Long> headers = new HashMap<>();
    for (int i = 0; i < before.size(); i++) {
      headers.put(before.get(i).header(), after.get(i).header());
    }
    for (int i = 0; i < before.size(); i++) {
      Member old = before.get(i);
      Member cut = after.get(i);
      require(old.name().equals(cut.name()), "a member's name");
      if (old.indexWidth() == 0) {
        object(old.contents(), cut.contents());
        continue;
      }
      long[] owners = StaticLibrary.symbolOwners(old);
      Arrays.setAll(owners, symbol -> headers.getOrDefault(owners[symbol], -1L));
      require(Arrays.equals(owners, StaticLibrary.symbolOwners(cut)), "the index of symbols");
      long names = (owners.length + 1L) * old.indexWidth();
      same(
          old.contents().from(names, "names"),
          cut.contents().from(names, "names"),
          "the index of symbols");
    }
  }

  private void object(Region before, Region after) throws IOException {
    Optional<FatBinary> found = FatBinary.in(before);
    if (found.isEmpty()) {
      same(before, after, "a member");
      return;
    }
    FatBinary old = found.get();
    FatBinary cut = FatBinary.in(after).orElseThrow(() -> differs("the device code"));
    require(old.bundles().size() == cut.bundles().size(), "the number of bundles");
    for (int i = 0; i < old.bundles().size(); i++) {
      FatBinary.Placed was = old.bundles().get(i);
      FatBinary.Placed is = cut.bundles().get(i);
      bundle(was.bundle(), old.contents(was), is.bundle(), cut.contents(is));
    }
    new LayoutCheck(old, cut).run();
  }

  private void bundle(Bundle old, Region oldBytes, Bundle cut, Region cutBytes) throws IOException {
    if (old.entries().equals(cut.entries())) {
      same(oldBytes, cutBytes, "a bundle");
      return;
    }
    List<Target> staying = wanted.keptOf(old.targets()).list();
    List<Bundle.Item> expected =
        old.entries().stream()
            .filter(item -> item.target().map(staying::contains).orElse(true))
            .toList();
    require(expected.size() == cut.entries().size(), "a bundle's table");
    try (CountingInputStream was = new CountingInputStream(Bundle.open(oldBytes));
        CountingInputStream is = new CountingInputStream(Bundle.open(cutBytes))) {
      for (int i = 0; i < expected.size(); i++) {
        Bundle.Item from = expected.get(i);
        Bundle.Item to = cut.entries().get(i);
        require(from.id().equals(to.id()) && from.size() == to.size(), "a bundle's table");
        if (from.size() > 0) {
          ByteStreams.skipFully(was, from.offset() - was.getCount());
          ByteStreams.skipFully(is, to.offset() - is.getCount());
          same(
              was,
              is,
              from.size(),
              "the code for " + from.target().map(Target::toString).orElse("the host"));
        }
      }
    }
    if (cutBytes.startsWith(CompressedBundle.MAGIC)) {
      CompressedBundle packed = CompressedBundle.at(cutBytes);
      try (InputStream plain = packed.open();
          HashingOutputStream hashed = CompressedBundle.hashing(OutputStream.nullOutputStream())) {
        require(plain.transferTo(hashed) == packed.plainSize(), "a compressed bundle's size");
        require(hashed.hash().asLong() == packed.hash(), "a compressed bundle's hash");
      }
    }
  }

  static void same(Region before, Region after, String what) throws IOException {
    require(before.size() == after.size(), what);
    same(before.stream(), after.stream(), before.size(), what);
  }

  private static void same(InputStream before, InputStream after, long size, String what)
      throws IOException {
    byte[] was = new byte[(int) Math.min(size, BUFFER_SIZE)];
    byte[] is = new byte[was.length];
    for (long left = size; left > 0; left -= was.length) {
      int count = (int) Math.min(left, was.length);
      require(
          before.readNBytes(was, 0, count) == count
              && after.readNBytes(is, 0, count) == count
              && Arrays.equals(was, 0, count, is, 0, count),
          what);
    }
  }

  static void require(boolean same, String what) throws MalformedException {
    if (!same) {
      throw differs(what);
    }
  }

  static MalformedException differs(String what) {
    return new MalformedException("cutting it would change " + what);
  }
}
