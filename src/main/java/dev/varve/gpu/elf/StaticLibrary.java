package dev.varve.gpu.elf;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.io.function.IOConsumer;

/** The members of an {@code ar} archive, in GNU's dialect or BSD's. */
final class StaticLibrary {
  static final String MAGIC = "!<arch>\n";
  static final String THIN_MAGIC = "!<thin>\n";

  private static final int HEADER_SIZE = 60;
  private static final int MAX_MEMBERS = 10_000;
  private static final int MAX_SYMBOLS = 4_000_000;
  private static final Pattern HEADER =
      Pattern.compile("(.{16}).{32}(\\d{1,10}) *`\n", Pattern.DOTALL);

  /** BSD puts a long name before the member's bytes. */
  private static final Pattern BSD_NAME = Pattern.compile("#1/(\\d+) *");

  /** GNU's index of symbols and its table of long names. */
  private static final Pattern TABLE = Pattern.compile("/|//|/SYM64/");

  /**
   * A member.
   *
   * @param name as its header has it
   * @param header the offset of that header in the archive
   */
  record Member(String name, long header, Region contents) {
    boolean isTable() {
      return TABLE.matcher(name).matches();
    }

    boolean isBsd() {
      return name.startsWith("#1/") || name.startsWith("__.SYMDEF");
    }

    /** The bytes in each number of GNU's index of symbols; 0 for any other member. */
    int indexWidth() {
      return switch (name) {
        case "/" -> Integer.BYTES;
        case "/SYM64/" -> Long.BYTES;
        default -> 0;
      };
    }
  }

  private StaticLibrary() {}

  static void forEachMember(Region archive, IOConsumer<Member> visitor) throws IOException {
    for (long at = MAGIC.length(); at < archive.size(); ) {
      Matcher header = HEADER.matcher(archive.text(at, HEADER_SIZE));
      if (!header.matches()) {
        throw new MalformedException("the archive has a damaged member header at offset " + at);
      }
      long size = Long.parseLong(header.group(2));
      Region member = archive.part(at + HEADER_SIZE, size, "an archive member");
      Matcher bsd = BSD_NAME.matcher(header.group(1));
      long nameLength = bsd.matches() ? Long.parseLong(bsd.group(1)) : 0;
      visitor.accept(
          new Member(
              header.group(1).stripTrailing(), at, member.from(nameLength, "an archive member")));
      at += HEADER_SIZE + size + size % 2;
    }
  }

  static List<Member> members(Region archive) throws IOException {
    List<Member> members = new ArrayList<>();
    forEachMember(
        archive,
        member -> {
          if (members.size() == MAX_MEMBERS) {
            throw new MalformedException("the archive has over " + MAX_MEMBERS + " members");
          }
          members.add(member);
        });
    return members;
  }

  /** For each symbol of an index, the offset of the header of the member that defines it. */
  static long[] symbolOwners(Member index) throws IOException {
    long count = number(index, 0);
    if (count < 0 || count > MAX_SYMBOLS || count >= index.contents.size() / index.indexWidth()) {
      throw new MalformedException("the archive's index states too many symbols");
    }
    long[] owners = new long[(int) count];
    for (int i = 0; i < count; i++) {
      owners[i] = number(index, i + 1L);
    }
    return owners;
  }

  private static long number(Member index, long position) throws IOException {
    int width = index.indexWidth();
    ByteBuffer bytes = index.contents.read(position * width, width).order(ByteOrder.BIG_ENDIAN);
    return width == Long.BYTES ? bytes.getLong() : Integer.toUnsignedLong(bytes.getInt());
  }
}
