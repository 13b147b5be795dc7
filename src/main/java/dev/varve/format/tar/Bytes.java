package dev.varve.format.tar;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.HexFormat;

/**
 * An immutable string of bytes that may or may not be text, such as a link's target.
 *
 * @param latin1 one character for each byte, which loses nothing and costs a byte each in the heap
 */
public record Bytes(String latin1) {
  public static final Bytes EMPTY = new Bytes("");

  public static Bytes of(byte[] bytes) {
    return ofLatin1(new String(bytes, ISO_8859_1));
  }

  static Bytes ofLatin1(String latin1) {
    return latin1.isEmpty() ? EMPTY : new Bytes(latin1);
  }

  public byte[] toArray() {
    return latin1.getBytes(ISO_8859_1);
  }

  /** The text, with {@code \xNN} for control characters and for bytes that are not UTF-8. */
  @Override
  public String toString() {
    String text = new String(toArray(), UTF_8);
    boolean utf8 = Arrays.equals(text.getBytes(UTF_8), toArray());
    StringBuilder shown = new StringBuilder();
    for (int c : (utf8 ? text : latin1).chars().toArray()) {
      if (Character.isISOControl(c) || (!utf8 && c > 0x7f)) {
        shown.append("\\x").append(HexFormat.of().toHexDigits((byte) c));
      } else {
        shown.append((char) c);
      }
    }
    return shown.toString();
  }
}
