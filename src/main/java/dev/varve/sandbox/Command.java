package dev.varve.sandbox;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A program to run as root in a sandbox. Its standard input is empty. */
public record Command(List<String> arguments, Map<String, String> env, String folder) {
  public Command {
    arguments = List.copyOf(arguments);
    env = Collections.unmodifiableMap(new TreeMap<>(env));
  }

  public static Command of(String... arguments) {
    return new Command(List.of(arguments), Map.of(), "/");
  }

  /** This command with more variables, which replace those of the same name. */
  public Command withEnv(Map<String, String> more) {
    Map<String, String> all = new TreeMap<>(env);
    all.putAll(more);
    return new Command(arguments, all, folder);
  }

  public Command in(String folder) {
    return new Command(arguments, env, folder);
  }

  public List<String> assignments() {
    return env.entrySet().stream().map(pair -> pair.getKey() + "=" + pair.getValue()).toList();
  }
}
