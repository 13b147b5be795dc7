package dev.varve.format.oci;

import com.google.common.base.Splitter;
import dev.varve.VarveException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Who a container's first program runs as.
 *
 * @param spec as the image's configuration has it, such as {@code app} or {@code 1000:video}
 * @param groups besides {@code gid}
 */
public record Account(String spec, long uid, long gid, List<Long> groups, String home) {
  public static final Account ROOT = new Account("0:0", 0, 0, List.of(), "/root");

  private static final Pattern NUMBER = Pattern.compile("\\d{1,10}");

  /**
   * Looks a user up as runc does.
   *
   * @throws VarveException if the image has no user or group of a name
   */
  public static Account of(String spec, List<String> passwd, List<String> group) {
    String[] given = spec.split(":", 2);
    String user = given[0].isEmpty() ? "0" : given[0];
    Optional<List<String>> row = find(passwd, user, 7);
    long uid = id(row, user, "no user '%s' in /etc/passwd");
    String home = row.map(fields -> fields.get(5)).orElse("/");
    if (given.length == 2 && !given[1].isEmpty()) {
      long gid = id(find(group, given[1], 4), given[1], "no group '%s' in /etc/group");
      return new Account(spec, uid, gid, List.of(), home);
    }
    List<Long> groups =
        rows(group, 4)
            .filter(fields -> row.filter(own -> members(fields).contains(own.get(0))).isPresent())
            .map(fields -> Long.valueOf(fields.get(2)))
            .toList();
    long gid =
        row.map(fields -> fields.get(3))
            .filter(NUMBER.asMatchPredicate())
            .map(Long::valueOf)
            .orElse(0L);
    return new Account(spec, uid, gid, groups, home);
  }

  private static List<String> members(List<String> group) {
    return Splitter.on(',').splitToList(group.get(3));
  }

  private static long id(Optional<List<String>> row, String given, String missing) {
    String number = row.map(fields -> fields.get(2)).orElse(given);
    if (!NUMBER.matcher(number).matches() || Long.parseLong(number) > Integer.MAX_VALUE) {
      throw new VarveException("there is " + missing.formatted(given));
    }
    return Long.parseLong(number);
  }

  private static Optional<List<String>> find(List<String> lines, String nameOrId, int width) {
    int field = NUMBER.matcher(nameOrId).matches() ? 2 : 0;
    return rows(lines, width).filter(fields -> fields.get(field).equals(nameOrId)).findFirst();
  }

  /** Fields may be missing at the end of a line. */
  private static Stream<List<String>> rows(List<String> lines, int width) {
    return lines.stream()
        .map(line -> Splitter.on(':').splitToList(line.strip() + ":".repeat(width)))
        .filter(fields -> NUMBER.matcher(fields.get(2)).matches());
  }

  public boolean isIn(long group) {
    return gid == group || groups.contains(group);
  }
}
