package dev.varve.sandbox;

import dev.varve.format.oci.Account;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A program to run in a sandbox. Its standard input is empty. */
public record Command(
    List<String> arguments, Map<String, String> env, String folder, Account user) {
  public Command {
    arguments = List.copyOf(arguments);
    env = Collections.unmodifiableMap(new TreeMap<>(env));
  }

  /** One that runs as root. */
  public Command(List<String> arguments, Map<String, String> env, String folder) {
    this(arguments, env, folder, Account.ROOT);
  }

  public static Command of(String... arguments) {
    return new Command(List.of(arguments), Map.of(), "/");
  }

  /** This command with more variables, which replace those of the same name. */
  public Command withEnv(Map<String, String> more) {
    Map<String, String> all = new TreeMap<>(env);
    all.putAll(more);
    return new Command(arguments, all, folder, user);
  }

  public Command in(String folder) {
    return new Command(arguments, env, folder, user);
  }

  public List<String> assignments() {
    return env.entrySet().stream().map(pair -> pair.getKey() + "=" + pair.getValue()).toList();
  }
}
