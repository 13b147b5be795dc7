package dev.varve.build;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.varve.engine.Command;
import dev.varve.layer.EntrySink;
import dev.varve.layer.Name;
import dev.varve.plan.Node;
import java.io.IOException;
import java.io.InputStream;
import java.util.Base64;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.commons.io.input.ProxyInputStream;

/**
 * The secrets of one step. They live in memory in its container, and a file that holds one fails
 * it.
 */
final class Secrets {
  /** Anything shorter would be found by chance. */
  private static final int SHORTEST_SOUGHT = 8;

  private final Map<String, byte[]> values = new TreeMap<>();

  Secrets(Node node, Map<String, byte[]> given) {
    for (String name : node.layer().sandbox().secrets()) {
      byte[] value = given.get(name);
      if (value == null) {
        throw node.layer()
            .position()
            .error(
                "%s needs the secret '%s'; pass --secret %s=env:VARIABLE or --secret %s=FILE"
                    .formatted(node.name(), name, name, name));
      }
      values.put(name, value);
    }
  }

  Collection<byte[]> values() {
    return values.values();
  }

  List<String> mounts() {
    return values.isEmpty() ? List.of() : List.of(Workbench.SECRETS);
  }

  void giveTo(Workbench bench) throws IOException {
    for (Map.Entry<String, byte[]> secret : values.entrySet()) {
      Command job = Workbench.job("secret", secret.getKey());
      Map<String, String> env = new HashMap<>(job.env());
      env.put("SECRET", Base64.getEncoder().encodeToString(secret.getValue()));
      bench.container().output(job.withEnv(env));
    }
  }

  /** Passes entries on to {@code sink}, and fails at the first file that holds a secret. */
  EntrySink guard(EntrySink sink) {
    Map<String, String> sought = new TreeMap<>();
    values.forEach((name, value) -> sought.put(name, new String(value, ISO_8859_1).strip()));
    sought.values().removeIf(text -> text.length() < SHORTEST_SOUGHT);
    return sought.isEmpty()
        ? sink
        : (entry, body) -> sink.add(entry, new Watched(body, entry.name(), sought));
  }

  private static final class Watched extends ProxyInputStream {
    private final Name file;
    private final Map<String, String> sought;
    private final int overlap;
    private String recent = "";

    Watched(InputStream in, Name file, Map<String, String> sought) {
      super(in);
      this.file = file;
      this.sought = sought;
      this.overlap = sought.values().stream().mapToInt(String::length).max().orElseThrow();
    }

    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return readNBytes(one, 0, 1) == 0 ? -1 : one[0] & 0xff;
    }

    @Override
    public int read(byte[] buffer) throws IOException {
      return read(buffer, 0, buffer.length);
    }

    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
      int count = super.read(buffer, offset, length);
      if (count > 0) {
        String window = recent + new String(buffer, offset, count, ISO_8859_1);
        sought.forEach(
            (name, text) -> {
              if (window.contains(text)) {
                throw new CheckException(
                    "it wrote the secret '"
                        + name
                        + "' into "
                        + file
                        + "; remove that file before the step ends, or exclude it");
              }
            });
        recent = window.substring(Math.max(0, window.length() - overlap));
      }
      return count;
    }
  }
}
