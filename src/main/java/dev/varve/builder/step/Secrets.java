package dev.varve.builder.step;

import dev.varve.builder.capture.SecretSearch;
import dev.varve.format.tar.EntrySink;
import dev.varve.recipe.plan.Node;
import dev.varve.sandbox.Sandbox;
import java.io.IOException;
import java.util.Base64;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The secrets of one step. They live in memory, and a file that holds one fails it. */
final class Secrets {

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
    return values.isEmpty() ? List.of() : List.of("/run/secrets");
  }

  void giveTo(Sandbox sandbox) throws IOException {
    for (Map.Entry<String, byte[]> secret : values.entrySet()) {
      String encoded = Base64.getEncoder().encodeToString(secret.getValue());
      sandbox.output(
          StepScripts.helper("secret", secret.getKey()).withEnv(Map.of("SECRET", encoded)));
    }
  }

  /** Passes entries on to {@code sink}, and fails at the first that holds a secret. */
  EntrySink guard(EntrySink sink) {
    return new SecretSearch(values, "remove that file before the step ends, or exclude it")
        .guard(sink);
  }
}
