package dev.varve.input.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import java.io.ByteArrayInputStream;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.io.function.IOBiConsumer;

/**
 * The small text that git holds in place of a large file; see <a
 * href="https://github.com/git-lfs/git-lfs/blob/main/docs/spec.md">the format</a>.
 */
public record LfsPointer(String text, String sha256) {
  private static final int MIN_SIZE = 120;
  private static final int MAX_SIZE = 1024;
  private static final Pattern FORMAT =
      Pattern.compile(
          "version https://(?:git-lfs|hawser)\\.github\\.com/spec/v1\\R(?:ext-.*\\R)*oid sha256:(\\p{XDigit}{64})\\Rsize \\d+\\R?");

  /** A sink that gives pointers to {@code handler}, and all else to {@code sink}. */
  public static EntrySink intercepting(EntrySink sink, IOBiConsumer<Entry, LfsPointer> handler) {
    return (entry, body) -> {
      if (entry.size() < MIN_SIZE || entry.size() >= MAX_SIZE) {
        sink.add(entry, body);
        return;
      }
      byte[] bytes = body.readAllBytes();
      Matcher pointer = FORMAT.matcher(new String(bytes, ISO_8859_1));
      if (pointer.matches()) {
        handler.accept(entry, new LfsPointer(pointer.group(), pointer.group(1)));
      } else {
        sink.add(entry, new ByteArrayInputStream(bytes));
      }
    };
  }
}
