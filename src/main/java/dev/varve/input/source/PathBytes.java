package dev.varve.input.source;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.common.base.CharMatcher;
import dev.varve.format.url.Url;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * The bytes of a host's path. {@code toString} decodes them by the locale and loses what does not
 * fit, which under {@code LANG=C} is all but ASCII; only {@code toUri} gives them as they are.
 */
final class PathBytes {
  private static final Path ROOT = Path.of("/");

  private PathBytes() {}

  static byte[] of(Path path) {
    String text = path.toString();
    if (CharMatcher.ascii().matchesAllOf(text)) {
      return text.getBytes(US_ASCII);
    }
    byte[] bytes = Url.decodeBytes(ROOT.resolve(path).toUri().getRawPath());
    // A URI is absolute, and gains a slash if it happens to name a folder.
    boolean gainedSlash = bytes[bytes.length - 1] == '/' && !text.endsWith("/");
    return Arrays.copyOfRange(
        bytes, path.isAbsolute() ? 0 : 1, bytes.length - (gainedSlash ? 1 : 0));
  }
}
