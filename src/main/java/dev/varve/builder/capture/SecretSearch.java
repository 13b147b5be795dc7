package dev.varve.builder.capture;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.BulkInputStream;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Looks for secrets in a tar entry's name, link target, attributes and body. */
public final class SecretSearch {
  /** Anything shorter would be found by chance. */
  private static final int SHORTEST_SOUGHT = 8;

  private final Map<String, String> sought = new TreeMap<>();
  private final String remedy;

  public SecretSearch(Map<String, byte[]> secrets, String remedy) {
    secrets.forEach((name, value) -> sought.put(name, new String(value, ISO_8859_1).strip()));
    sought.values().removeIf(text -> text.length() < SHORTEST_SOUGHT);
    this.remedy = remedy;
  }

  public boolean isEmpty() {
    return sought.isEmpty();
  }

  /** Passes entries on to {@code sink}, and fails at the first that holds a secret. */
  public EntrySink guard(EntrySink sink) {
    return isEmpty()
        ? sink
        : (entry, body) -> {
          // The message must not repeat the secret, so it names only the top folder.
          Name top =
              Stream.iterate(entry.name(), Name::parent)
                  .filter(name -> name.parent().isRoot())
                  .findFirst()
                  .orElseThrow();
          search(top.bytes(), "the name of a file");
          search(("/" + entry.name().text()).getBytes(UTF_8), "the name of a file below " + top);
          search(entry.linkTarget(), "the target of the link " + entry.name());
          entry
              .xattrs()
              .forEach(
                  (name, value) -> {
                    search(name.getBytes(ISO_8859_1), "an attribute of " + entry.name());
                    search(value.toArray(), "an attribute of " + entry.name());
                  });
          sink.add(entry, new Watched(body, entry.name()));
        };
  }

  private void search(byte[] bytes, String where) {
    search(new String(bytes, ISO_8859_1), where);
  }

  private void search(String latin1, String where) {
    sought.forEach(
        (name, text) -> {
          if (latin1.contains(text)) {
            throw new SecretLeakException(
                "it wrote the secret '" + name + "' into " + where + "; " + remedy);
          }
        });
  }

  private final class Watched extends BulkInputStream {
    private final InputStream in;
    private final String file;
    private final int overlap =
        sought.values().stream().mapToInt(String::length).max().orElseThrow();
    private String recent = "";

    Watched(InputStream in, Name file) {
      this.in = in;
      this.file = file.toString();
    }

    @Override
    protected int readSome(byte[] buffer, int offset, int length) throws IOException {
      int count = in.read(buffer, offset, length);
      if (count > 0) {
        String window = recent + new String(buffer, offset, count, ISO_8859_1);
        search(window, file);
        recent = window.substring(Math.max(0, window.length() - overlap));
      }
      return count;
    }
  }
}
