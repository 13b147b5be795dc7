package dev.varve.input.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.varve.Programs;
import dev.varve.VarveException;
import dev.varve.storage.net.Network;
import dev.varve.storage.store.HostCommands;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * The host's git, bound to one repository.
 *
 * <p>Files are read as raw objects and never checked out, so no setting, filter or attribute can
 * alter or omit one. That is why the user's configuration may stay in force for its credentials.
 */
final class HostGit {
  private static final List<String> SETTINGS =
      List.of(
          "core.hooksPath=/dev/null",
          "core.fsmonitor=",
          "gc.auto=0",
          "maintenance.auto=false",
          "http.lowSpeedLimit=1",
          "http.lowSpeedTime=120");

  /** Git's variables point it at other repositories, as in a hook; these say how to connect. */
  private static final Pattern DROPPED =
      Pattern.compile("GIT_(?!SSH|SSL_|ASKPASS|CONFIG_|EXEC_PATH).*|(?i:(https?|all|no)_proxy)");

  private final HostCommands workspace;
  private final Map<String, String> environment;

  /** {@code place} holds the options that name the repository. */
  private final List<String> place;

  HostGit(
      HostCommands workspace,
      Network network,
      Map<String, String> hostEnvironment,
      List<String> place)
      throws IOException {
    if (new Programs(hostEnvironment).find("git").isEmpty()) {
      throw new VarveException("a git source, and keep-git, needs git; install the package git");
    }
    this.workspace = workspace;
    this.place = place;
    this.environment = new HashMap<>(hostEnvironment);
    environment.keySet().removeIf(DROPPED.asMatchPredicate());
    environment.putAll(network.proxyEnvironment());
    environment.put("GIT_TERMINAL_PROMPT", "0");
    environment.put("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh");
    environment.put("GIT_NO_REPLACE_OBJECTS", "1");
    environment.put("GIT_OPTIONAL_LOCKS", "0");
    environment.put("LC_ALL", "C");
    workspace
        .certificates(network)
        .ifPresent(bundle -> environment.put("GIT_SSL_CAINFO", bundle.toString()));
  }

  HostCommands workspace() {
    return workspace;
  }

  HostCommands.Outcome run(String... arguments) throws IOException {
    return feed("", arguments);
  }

  HostCommands.Outcome feed(String input, String... arguments) throws IOException {
    List<String> command = new ArrayList<>(List.of("git"));
    SETTINGS.forEach(setting -> command.addAll(List.of("-c", setting)));
    command.addAll(place);
    command.addAll(List.of(arguments));
    return workspace.run(
        command, environment, workspace.write("input", out -> out.write(input.getBytes(UTF_8))));
  }

  /** The output of a command that must succeed. */
  Path file(String input, String... arguments) throws IOException {
    HostCommands.Outcome outcome = feed(input, arguments);
    if (!outcome.succeeded()) {
      throw new VarveException(
          "git " + arguments[0] + " failed with exit code " + outcome.exitCode() + outcome.cause());
    }
    return outcome.output();
  }

  byte[] bytes(String... arguments) throws IOException {
    return Files.readAllBytes(file("", arguments));
  }

  List<String> lines(String... arguments) throws IOException {
    return new String(bytes(arguments), UTF_8).lines().toList();
  }

  /** The hash of the commit that a name leads to. */
  Optional<String> commit(String name) throws IOException {
    HostCommands.Outcome found = run("rev-parse", "--quiet", "--verify", name + "^{commit}");
    return found.succeeded()
        ? Optional.of(Files.readString(found.output()).strip())
        : Optional.empty();
  }

  List<GitTree.Item> list(String commit) throws IOException {
    return GitTree.items(bytes("ls-tree", "-r", "-t", "-z", commit));
  }

  GitObjects objects(Collection<String> hashes) throws IOException {
    return new GitObjects(
        file(hashes.stream().map(hash -> hash + "\n").collect(joining()), "cat-file", "--batch"));
  }

  /** The object of each tag in a commit's history. */
  SortedMap<String, String> tags(String commit) throws IOException {
    String format = "--format=%(objectname)%09%(refname:strip=2)";
    return refs(lines("for-each-ref", "--merged", commit, format, "refs/tags"));
  }

  /** Reads lines of a hash, a tab and a name. */
  static SortedMap<String, String> refs(List<String> lines) {
    SortedMap<String, String> refs = new TreeMap<>();
    lines.stream().map(line -> line.split("\t", 2)).forEach(ref -> refs.put(ref[1], ref[0]));
    return refs;
  }
}
