package dev.varve.rocm;

import java.io.IOException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The members of an {@code ar} archive, in GNU's dialect or BSD's. */
final class StaticLibrary {
  static final String MAGIC = "!<arch>\n";
  static final String THIN_MAGIC = "!<thin>\n";

  private static final int HEADER_SIZE = 60;
  private static final Pattern HEADER =
      Pattern.compile("(.{16}).{32}(\\d{1,10}) *`\n", Pattern.DOTALL);

  /** BSD puts a long name before the member's bytes. */
  private static final Pattern BSD_NAME = Pattern.compile("#1/(\\d+) *");

  /** GNU's index of symbols and its table of long names. */
  private static final Pattern TABLE = Pattern.compile("(/|//|/SYM64/) *");

  interface Visitor {
    void visit(Region member) throws IOException;
  }

  private StaticLibrary() {}

  static void forEachMember(Region archive, Visitor visitor) throws IOException {
    for (long at = MAGIC.length(); at < archive.size(); ) {
      Matcher header = HEADER.matcher(archive.text(at, HEADER_SIZE));
      if (!header.matches()) {
        throw new MalformedException("the archive has a damaged member header at offset " + at);
      }
      long size = Long.parseLong(header.group(2));
      Region member = archive.part(at + HEADER_SIZE, size, "an archive member");
      Matcher bsd = BSD_NAME.matcher(header.group(1));
      if (bsd.matches()) {
        visitor.visit(member.from(Long.parseLong(bsd.group(1)), "an archive member"));
      } else if (!TABLE.matcher(header.group(1)).matches()) {
        visitor.visit(member);
      }
      at += HEADER_SIZE + size + size % 2;
    }
  }
}
