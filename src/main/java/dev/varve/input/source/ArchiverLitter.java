package dev.varve.input.source;

import dev.varve.format.tar.EntrySink;
import java.io.ByteArrayInputStream;
import java.io.SequenceInputStream;
import java.util.Arrays;
import java.util.Locale;
import java.util.Set;
import org.apache.commons.io.input.CloseShieldInputStream;

/** What archivers and file managers add to an archive, and its author never meant to send. */
final class ArchiverLitter {
  private static final byte[] APPLE_DOUBLE = {0, 5, 0x16, 7};

  private static final Set<String> AT_THE_TOP =
      Set.of("__macosx", "desktop.ini", "pax_global_header", "thumbs.db");

  private ArchiverLitter() {}

  static EntrySink droppedBefore(EntrySink next) {
    return (entry, body) -> {
      String name = entry.name().fileName();
      String top = entry.name().text().replaceFirst("(?s)/.*", "").toLowerCase(Locale.ROOT);
      if (name.equals(".DS_Store") || AT_THE_TOP.contains(top)) {
        return;
      }
      // macOS keeps a file's attributes beside it, under its name with this prefix.
      byte[] start = body.readNBytes(name.startsWith("._") ? APPLE_DOUBLE.length : 0);
      if (start.length == 0) {
        next.add(entry, body);
      } else if (!Arrays.equals(start, APPLE_DOUBLE)) {
        next.add(
            entry,
            new SequenceInputStream(
                new ByteArrayInputStream(start), CloseShieldInputStream.wrap(body)));
      }
    };
  }
}
