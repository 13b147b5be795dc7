package dev.varve.step;

import dev.varve.plan.Node;
import dev.varve.sandbox.Command;
import dev.varve.tar.EntrySink;
import java.io.IOException;
import java.util.Base64;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The secrets of one step. They live in memory in its container, and a file that holds one fails
 * it.
 */
public final class Secrets {

  private final Map<String, byte[]> values = new TreeMap<>();

  public Secrets(Node node, Map<String, byte[]> given) {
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

  public Collection<byte[]> values() {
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

  /** Passes entries on to {@code sink}, and fails at the first that holds a secret. */
  EntrySink guard(EntrySink sink) {
    return new SecretSearch(values, "remove that file before the step ends, or exclude it")
        .guard(sink);
  }
}
