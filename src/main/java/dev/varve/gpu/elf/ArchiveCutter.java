package dev.varve.gpu.elf;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.common.base.Strings;
import com.google.common.primitives.Longs;
import dev.varve.gpu.elf.Splice.Edit;
import dev.varve.gpu.elf.StaticLibrary.Member;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Cuts the members of a static library, and keeps its headers and its index of symbols right. */
final class ArchiveCutter {
  /** Where a member's header states its size, in ten decimal digits. */
  static final int SIZE_FIELD = 48;

  private ArchiveCutter() {}

  /** None if there is nothing to cut. */
  static List<Edit> edits(Region archive, BundleCutter cutter) throws IOException {
    List<Member> members = StaticLibrary.members(archive);
    List<Edit> edits = new ArrayList<>();
    Map<Long, Long> newHeaders = new HashMap<>();
    long shift = 0;
    for (Member member : members) {
      newHeaders.put(member.header(), member.header() - shift);
      List<Edit> own = member.isTable() ? List.of() : ElfCutter.edits(member.contents(), cutter);
      long saved = own.stream().mapToLong(Edit::shrinkage).sum();
      edits.addAll(own);
      if (saved > 0) {
        String size = Strings.padEnd(Long.toString(member.contents().size() - saved), 10, ' ');
        edits.add(Edit.overwrite(member.header() + SIZE_FIELD, size.getBytes(US_ASCII)));
        shift += saved;
      }
    }
    for (Member member : shift > 0 ? members : List.<Member>of()) {
      if (member.isBsd()) {
        throw new MalformedException("it is an archive in BSD's format");
      }
      if (member.indexWidth() > 0) {
        edits.add(index(member, newHeaders));
      }
    }
    return edits;
  }

  private static Edit index(Member index, Map<Long, Long> newHeaders) throws IOException {
    int width = index.indexWidth();
    long[] owners = StaticLibrary.symbolOwners(index);
    ByteBuffer table = ByteBuffer.allocate(owners.length * width);
    for (long owner : owners) {
      Long moved = newHeaders.get(owner);
      if (moved == null) {
        throw new MalformedException("the archive's index points to no member");
      }
      table.put(Longs.toByteArray(moved), Long.BYTES - width, width);
    }
    return Edit.overwrite(index.contents().start() + width, table.array());
  }
}
