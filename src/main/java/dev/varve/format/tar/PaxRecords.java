package dev.varve.format.tar;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.varve.VarveException;
import dev.varve.format.compress.DamagedArchiveException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The records of a PAX extended header, each {@code LENGTH KEY=VALUE\n}.
 *
 * <p>Commons Compress decodes their values as UTF-8, which corrupts file capabilities and names in
 * other encodings. Here keys and values hold one character for each byte.
 */
final class PaxRecords {
  private static final String XATTR = "SCHILY.xattr.";

  private record Field(String key, String value) {}

  // A list, since the oldest sparse format repeats its keys.
  private final List<Field> fields = new ArrayList<>();

  static PaxRecords parse(String text) throws DamagedArchiveException {
    PaxRecords records = new PaxRecords();
    int at = 0;
    while (at < text.length() && text.charAt(at) != '\0') {
      int space = text.indexOf(' ', at);
      int equals = text.indexOf('=', at);
      if (space < 0 || equals <= space + 1) {
        throw new DamagedArchiveException("a PAX record is not of the form LENGTH KEY=VALUE");
      }
      long length = number(text.substring(at, space), "the length of a PAX record");
      int end = (int) (at + Math.min(length, text.length()));
      if (length > text.length() - at || end <= equals + 1 || text.charAt(end - 1) != '\n') {
        throw new DamagedArchiveException("a PAX record does not end where its length says");
      }
      records.put(text.substring(space + 1, equals), text.substring(equals + 1, end - 1));
      at = end;
    }
    return records;
  }

  /** Reads a decimal number that is not negative; {@code what} names it in the error. */
  static long number(String text, String what) throws DamagedArchiveException {
    if (text.isEmpty() || text.length() > 18 || !text.chars().allMatch(c -> c >= '0' && c <= '9')) {
      Bytes found = Bytes.ofLatin1(text.substring(0, Math.min(text.length(), 40)));
      throw new DamagedArchiveException(what + " should be a number but is '" + found + "'");
    }
    return Long.parseLong(text);
  }

  long number(String key, long otherwise) throws DamagedArchiveException {
    Optional<String> text = get(key);
    return text.isPresent() ? number(text.get(), "the PAX record " + key) : otherwise;
  }

  /** The last value of a key. An empty one counts as none, as POSIX has it. */
  Optional<String> get(String key) {
    for (int i = fields.size() - 1; i >= 0; i--) {
      if (fields.get(i).key.equals(key)) {
        return Optional.of(fields.get(i).value).filter(value -> !value.isEmpty());
      }
    }
    return Optional.empty();
  }

  /** The values of any of these keys, in the order written. */
  List<String> all(Set<String> keys) {
    return fields.stream().filter(field -> keys.contains(field.key)).map(Field::value).toList();
  }

  Map<String, Bytes> xattrs() {
    Map<String, Bytes> xattrs = new HashMap<>();
    for (Field field : fields) {
      if (field.key.startsWith(XATTR)) {
        xattrs.put(field.key.substring(XATTR.length()), Bytes.ofLatin1(field.value));
      }
    }
    return xattrs;
  }

  void put(String key, String value) {
    fields.add(new Field(key, value));
  }

  void putXattr(String name, Bytes value) {
    if (name.contains("=")) {
      throw new VarveException(
          "no image can hold the attribute " + name + ", since its name has an '='");
    }
    put(XATTR + name, value.latin1());
  }

  byte[] encode() {
    StringBuilder text = new StringBuilder();
    for (Field field : fields) {
      String rest = " " + field.key + "=" + field.value + "\n";
      // The length counts its own digits, and adding them can add one more.
      int length = rest.length() + digits(rest.length() + digits(rest.length()));
      text.append(length).append(rest);
    }
    return text.toString().getBytes(ISO_8859_1);
  }

  private static int digits(int number) {
    return Integer.toString(number).length();
  }
}
