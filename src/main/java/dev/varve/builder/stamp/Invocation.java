package dev.varve.builder.stamp;

import dev.varve.Varve;
import dev.varve.format.oci.Digest;
import dev.varve.storage.store.Store;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * A command line with its environment. A stamp serves only the very same one, in the same folder
 * and with the same Java, so every option and variable counts without being known here.
 */
public record Invocation(List<String> arguments, Map<String, String> environment) {
  /** What a shell changes by itself from one command to the next. */
  private static final Set<String> VOLATILE = Set.of("_", "OLDPWD", "SHLVL");

  /** Names its stamp. Only this hash is stored, since arguments and variables may hold secrets. */
  String key() {
    StringBuilder text = new StringBuilder(Varve.version());
    for (String property :
        List.of("java.class.path", "java.home", "java.version", "user.dir", "user.name")) {
      text.append('\0').append(System.getProperty(property));
    }
    text.append('\0').append(arguments.size());
    for (String argument : arguments) {
      text.append('\0').append(argument);
    }
    for (Map.Entry<String, String> variable : new TreeMap<>(environment).entrySet()) {
      if (!VOLATILE.contains(variable.getKey())) {
        text.append('\0').append(variable.getKey()).append('=').append(variable.getValue());
      }
    }
    return Digest.of(text.toString()).hex();
  }

  Path store() {
    List<String> named = values("--store");
    return named.isEmpty() ? Store.defaultRoot(environment) : Path.of(named.get(0));
  }

  /** An option's values, with no parser: only a command line that it took has a stamp. */
  List<String> values(String option) {
    List<String> values = new ArrayList<>();
    for (int i = 0; i < arguments.size(); i++) {
      if (arguments.get(i).startsWith(option + "=")) {
        values.add(arguments.get(i).substring(option.length() + 1));
      } else if (arguments.get(i).equals(option) && i + 1 < arguments.size()) {
        values.add(arguments.get(i + 1));
      }
    }
    return values;
  }
}
