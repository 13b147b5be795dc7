package dev.varve.builder.capture;

import dev.varve.BulkInputStream;
import dev.varve.Sizes;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/**
 * Notices big files of zeros. Most are sparse where they are written, such as the {@code lastlog}
 * that {@code useradd} extends for a high uid, but an engine unpacks them whole.
 */
public record ZeroFiles(Consumer<String> warnings) {
  private static final long WORTH_A_WARNING = 10_000_000;
  private static final byte[] BLOCK = new byte[4096];

  /** A sink that warns of them once {@code next} has read them. */
  public EntrySink passingTo(EntrySink next) {
    return (entry, body) -> {
      if (entry.size() < WORTH_A_WARNING) {
        next.add(entry, body);
        return;
      }
      Counter counter = new Counter(body);
      next.add(entry, counter);
      if (counter.zeros >= entry.size() - entry.size() / 100) {
        warnings.accept(
            "%s is %s of zeros, which the image holds in full; %s"
                .formatted(entry.name(), Sizes.format(entry.size()), remedy(entry.name())));
      }
    };
  }

  private static String remedy(Name name) {
    return List.of("lastlog", "faillog").contains(name.fileName())
        ? "give useradd --no-log-init"
        : "remove it, or list it under 'exclude'";
  }

  /** Counts the bytes in blocks that hold only zeros. Other blocks cost it a byte or two. */
  private static final class Counter extends BulkInputStream {
    private final InputStream in;
    private long zeros;

    Counter(InputStream in) {
      this.in = in;
    }

    @Override
    protected int readSome(byte[] buffer, int offset, int length) throws IOException {
      int count = in.read(buffer, offset, length);
      for (int at = offset; at < offset + count; at += BLOCK.length) {
        int size = Math.min(BLOCK.length, offset + count - at);
        if (Arrays.equals(buffer, at, at + size, BLOCK, 0, size)) {
          zeros += size;
        }
      }
      return count;
    }
  }
}
