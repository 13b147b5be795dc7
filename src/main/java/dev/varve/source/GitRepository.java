package dev.varve.source;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.varve.InputException;
import dev.varve.VarveException;
import dev.varve.net.Network;
import dev.varve.net.Url;
import dev.varve.tar.EntrySink;
import dev.varve.tar.Name;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A bare repository that lives for one fetch, worked by the host's git.
 *
 * <p>Files are read as raw objects and never checked out, so no setting, filter or attribute can
 * alter or omit one. That is why the user's configuration may stay in force for its credentials.
 */
final class GitRepository {
  private static final String FOLDER = "repository.git";
  private static final List<String> SETTINGS =
      List.of(
          "core.hooksPath=/dev/null",
          "gc.auto=0",
          "maintenance.auto=false",
          "http.lowSpeedLimit=1",
          "http.lowSpeedTime=120");

  /** Git's variables point it at other repositories, as in a hook; these say how to connect. */
  private static final Pattern DROPPED =
      Pattern.compile("GIT_(?!SSH|SSL_|ASKPASS|CONFIG_|EXEC_PATH).*|(?i:(https?|all|no)_proxy)");

  private static final Pattern SUBMODULE_SETTING =
      Pattern.compile("submodule\\.([^\\n\\x00]+)\\.(path|url|update)\\n([^\\x00]*)\\x00");
  private static final Pattern HASH = Pattern.compile("[0-9a-f]{40}|[0-9a-f]{64}");
  private static final int SHA1_DIGITS = 40;

  record Submodule(Name path, String url, String commit) {}

  private final HostCommands workspace;
  private final Network network;
  private final Map<String, String> environment;

  GitRepository(HostCommands workspace, Network network, Map<String, String> hostEnvironment)
      throws IOException {
    this.workspace = workspace;
    this.network = network;
    this.environment = new HashMap<>(hostEnvironment);
    environment.keySet().removeIf(DROPPED.asMatchPredicate());
    environment.putAll(network.proxyEnvironment());
    environment.put("GIT_DIR", FOLDER);
    environment.put("GIT_TERMINAL_PROMPT", "0");
    environment.put("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh");
    environment.put("LC_ALL", "C");
    workspace
        .certificates(network)
        .ifPresent(bundle -> environment.put("GIT_SSL_CAINFO", bundle.toString()));
  }

  void fetch(String url, String commit) throws IOException {
    String shown = SourceUrls.printable(url);
    if (!HASH.matcher(commit).matches()) {
      throw new InputException(shown + ": expected a commit's full hash, found '" + commit + "'");
    }
    String address = network.mirrors().apply(Url.of(url).withCredentials());
    if (!SourceUrls.isLocal(address)) {
      network.requireOnline("fetching " + shown);
    }
    if (!HostCommands.isInstalled("git", environment.getOrDefault("PATH", ""))) {
      throw new VarveException("fetching " + shown + " needs git; install the package git");
    }
    String format = commit.length() == SHA1_DIGITS ? "sha1" : "sha256";
    output(git("init", "--quiet", "--bare", "--template=", "--object-format=" + format));

    if (!git("fetch", "--quiet", "--no-tags", "--depth=1", "--", address, commit).succeeded()) {
      // Older servers give only what a branch or tag points to, and plain HTTP ones no depth.
      HostCommands.Outcome whole =
          git("fetch", "--quiet", "--tags", "--", address, "+refs/heads/*:refs/remotes/origin/*");
      if (!whole.succeeded()) {
        throw new VarveException("git cannot fetch " + shown + ":" + whole.cause());
      }
    }
    if (!git("cat-file", "-e", commit + "^{commit}").succeeded()) {
      throw new VarveException(
          shown + " has no commit " + commit + "; check the hash, and that it was pushed");
    }
  }

  List<GitTree.Item> list(String commit) throws IOException {
    return GitTree.items(Files.readAllBytes(output(git("ls-tree", "-r", "-t", "-z", commit))));
  }

  /** Gives the items with their contents. A submodule is an empty folder. */
  void export(List<GitTree.Item> items, Name folder, EntrySink sink) throws IOException {
    String objects =
        items.stream()
            .filter(GitTree.Item::isBlob)
            .map(item -> item.object() + "\n")
            .collect(joining());
    Path request = workspace.write("objects", out -> out.write(objects.getBytes(UTF_8)));
    Path contents = output(workspace.run(command("cat-file", "--batch"), environment, request));
    try (InputStream blobs = new BufferedInputStream(Files.newInputStream(contents))) {
      GitTree.export(items, blobs, folder, sink);
    }
  }

  /** Those that a recursive clone would fetch: with an address, and not set to never update. */
  List<Submodule> submodules(List<GitTree.Item> items) throws IOException {
    Map<Name, String> urls = submoduleUrls(items);
    List<Submodule> submodules = new ArrayList<>();
    for (GitTree.Item item : items) {
      String url = urls.get(item.name());
      if (item.isSubmodule() && url != null) {
        submodules.add(new Submodule(item.name(), url, item.object()));
      }
    }
    return submodules;
  }

  private Map<Name, String> submoduleUrls(List<GitTree.Item> items) throws IOException {
    Name modules = Name.of(".gitmodules");
    Optional<GitTree.Item> file =
        items.stream().filter(item -> item.isBlob() && item.name().equals(modules)).findFirst();
    if (file.isEmpty()) {
      return Map.of();
    }
    Path settings =
        output(git("config", "--no-includes", "--list", "-z", "--blob", file.get().object()));
    Map<String, Map<String, String>> sections = new LinkedHashMap<>();
    Matcher setting = SUBMODULE_SETTING.matcher(Files.readString(settings, ISO_8859_1));
    while (setting.find()) {
      sections
          .computeIfAbsent(setting.group(1), name -> new HashMap<>())
          .put(setting.group(2), setting.group(3));
    }
    Map<Name, String> urls = new HashMap<>();
    for (Map<String, String> section : sections.values()) {
      String path = section.get("path");
      String url = section.get("url");
      if (path != null && url != null && !"none".equals(section.get("update"))) {
        urls.put(Name.of(path.getBytes(ISO_8859_1)), new String(url.getBytes(ISO_8859_1), UTF_8));
      }
    }
    return urls;
  }

  private HostCommands.Outcome git(String... arguments) throws IOException {
    return workspace.run(command(arguments), environment);
  }

  private static List<String> command(String... arguments) {
    List<String> command = new ArrayList<>(List.of("git"));
    SETTINGS.forEach(setting -> command.addAll(List.of("-c", setting)));
    command.addAll(List.of(arguments));
    return command;
  }

  private static Path output(HostCommands.Outcome outcome) {
    if (!outcome.succeeded()) {
      throw new VarveException("git failed with exit code " + outcome.exitCode() + outcome.cause());
    }
    return outcome.output();
  }
}
