package dev.varve.input.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.hash.Hashing;
import com.google.common.io.ByteSource;
import com.google.common.io.MoreFiles;
import dev.varve.InputException;
import dev.varve.VarveException;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.format.url.Url;
import dev.varve.recipe.expr.Spelling;
import dev.varve.recipe.source.GitSource;
import dev.varve.recipe.source.SourceUrls;
import dev.varve.storage.net.Network;
import dev.varve.storage.store.HostCommands;
import dev.varve.storage.store.Store;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A repository at some address, and the bare copy of it that lives for one fetch. */
final class GitRepository implements Closeable {
  private static final Pattern SUBMODULE_SETTING =
      Pattern.compile("submodule\\.([^\\n\\x00]+)\\.(path|url|update)\\n([^\\x00]*)\\x00");
  private static final Pattern HASH_PREFIX = Pattern.compile("\\p{XDigit}{4,}");
  private static final int SHA1_DIGITS = 40;

  record Submodule(Name path, String url, String commit) {}

  private final HostCommands workspace;
  private final HostGit git;
  private final String address;
  private final String shown;
  private boolean partial;

  GitRepository(String url, Store store, Network network, Map<String, String> hostEnvironment)
      throws IOException {
    shown = SourceUrls.printable(url);
    address = network.mirrors().apply(Url.of(url).withCredentials());
    if (!SourceUrls.isLocal(address)) {
      network.requireOnline("fetching " + shown);
    }
    workspace = new HostCommands(store);
    git = new HostGit(workspace, network, hostEnvironment, List.of("--git-dir=repository.git"));
  }

  HostGit git() {
    return git;
  }

  /** Every ref's object; and as {@code NAME^{}}, the commit of an annotated tag. */
  SortedMap<String, String> refs() throws IOException {
    HostCommands.Outcome listed = git.run("ls-remote", "--", address);
    if (!listed.succeeded()) {
      throw new VarveException("git cannot read " + shown + ":" + listed.cause());
    }
    return HostGit.refs(new String(Files.readAllBytes(listed.output()), UTF_8).lines().toList());
  }

  /** The commit that a tag, a branch or the start of a hash means. */
  String resolve(String ref, SortedMap<String, String> refs) throws IOException {
    List<String> commits =
        Stream.of("", "refs/", "refs/tags/", "refs/heads/")
            .map(prefix -> refs.getOrDefault(prefix + ref + "^{}", refs.get(prefix + ref)))
            .filter(Objects::nonNull)
            .distinct()
            .toList();
    if (commits.size() > 1) {
      throw new InputException(
          "%s has a tag and a branch called %s; write refs/tags/%2$s or refs/heads/%2$s"
              .formatted(shown, ref));
    }
    Optional<String> commit = commits.stream().findFirst();
    if (commit.isEmpty() && !refs.isEmpty() && HASH_PREFIX.matcher(ref).matches()) {
      create(requireNonNull(refs.get(refs.firstKey())));
      fetchAll();
      commit = git.commit(ref);
    }
    List<String> names =
        refs.keySet().stream()
            .filter(name -> name.matches("refs/(heads|tags)/[^^]+"))
            .map(name -> name.replaceFirst("refs/\\w+/", ""))
            .toList();
    return commit.orElseThrow(
        () ->
            new VarveException(
                shown + " has no tag or branch '" + ref + "'" + Spelling.hint(ref, names)));
  }

  /** Fetches a commit. A server that cannot leave its files out sends them all the same. */
  void fetch(String commit, boolean withFiles) throws IOException {
    create(commit);
    partial = !withFiles && fetchFiltered(commit + "\n", "--depth=1").succeeded();
    if (!partial
        && !git.run("fetch", "--quiet", "--no-tags", "--depth=1", "--", address, commit)
            .succeeded()) {
      // Older servers give only what a branch or tag points to, and plain HTTP ones no depth.
      fetchAll();
    }
    require(commit);
  }

  /** Fetches, in one request, those of a commit's files that {@link #fetch} left out. */
  void fetchFiles(List<GitTree.Item> items) throws IOException {
    if (!partial) {
      return;
    }
    Set<String> absent =
        Set.copyOf(git.lines("rev-list", "--objects", "--quiet", "--missing=print", "FETCH_HEAD"));
    String wanted =
        items.stream()
            .map(GitTree.Item::object)
            .filter(object -> absent.contains("?" + object))
            .distinct()
            .map(object -> object + "\n")
            .collect(joining());
    if (!wanted.isEmpty()) {
      HostCommands.Outcome files = fetchFiltered(wanted, "--no-write-fetch-head");
      if (!files.succeeded()) {
        throw new VarveException("git cannot fetch the files of " + shown + ":" + files.cause());
      }
    }
  }

  /** git filters only what comes from a named remote. */
  private HostCommands.Outcome fetchFiltered(String objects, String option) throws IOException {
    return git.feed(
        objects,
        "-c",
        "remote.origin.url=" + address,
        "-c",
        "fetch.negotiationAlgorithm=noop",
        "fetch",
        "--quiet",
        "--no-tags",
        "--filter=blob:none",
        option,
        "--stdin",
        "origin");
  }

  /** Fetches a commit with its ancestors, and every tag. */
  void fetchHistory(String commit) throws IOException {
    create(commit);
    fetchAll();
    if (git.commit(commit).isEmpty()) {
      git.run("fetch", "--quiet", "--update-shallow", "--no-tags", "--", address, commit);
    }
    if (git.lines("rev-parse", "--is-shallow-repository").contains("true")) {
      throw new VarveException(
          "keep-git needs the whole history, but "
              + shown
              + " is a shallow clone; run 'git fetch --unshallow' there");
    }
    require(commit);
  }

  /** A sink that passes on the files that Git LFS pointers stand for. */
  EntrySink withLfsFiles(String commit, EntrySink sink) throws IOException {
    if (!git.run("lfs", "version").succeeded()) {
      throw new VarveException(
          "the Git LFS files of " + shown + " need git-lfs; install that package");
    }
    // git-lfs reads the .lfsconfig of HEAD, and takes a local remote only as a URL.
    git.file("", "update-ref", "--no-deref", "HEAD", commit);
    String remote =
        "remote.origin.url=" + (address.startsWith("/") ? "file://" + address : address);
    return LfsPointer.intercepting(
        sink,
        (entry, pointer) -> {
          String name = entry.name().text();
          String include = "lfs.fetchinclude=";
          String exclude = "lfs.fetchexclude=";
          HostCommands.Outcome got =
              git.feed(
                  pointer.text(),
                  "-c",
                  remote,
                  "-c",
                  include,
                  "-c",
                  exclude,
                  "lfs",
                  "smudge",
                  "--",
                  name);
          ByteSource file = MoreFiles.asByteSource(got.output());
          if (!got.succeeded()
              || !file.hash(Hashing.sha256()).toString().equals(pointer.sha256())) {
            throw new VarveException(
                "Git LFS cannot fetch %s of %s:%s".formatted(name, shown, got.cause()));
          }
          sink.addFile(entry.name(), entry.mode(), got.output());
          Files.delete(got.output());
        });
  }

  private void create(String commit) throws IOException {
    if (!GitSource.FULL_HASH.matcher(commit).matches()) {
      throw new InputException(shown + ": expected a commit's full hash, found '" + commit + "'");
    }
    String format = commit.length() == SHA1_DIGITS ? "sha1" : "sha256";
    git.file("", "init", "--quiet", "--bare", "--template=", "--object-format=" + format);
  }

  private void fetchAll() throws IOException {
    String branches = "+refs/heads/*:refs/remotes/origin/*";
    HostCommands.Outcome whole =
        git.run("fetch", "--quiet", "--update-shallow", "--tags", "--", address, branches);
    if (!whole.succeeded()) {
      throw new VarveException("git cannot fetch " + shown + ":" + whole.cause());
    }
  }

  private void require(String commit) throws IOException {
    if (git.commit(commit).isEmpty()) {
      throw new VarveException(
          shown + " has no commit " + commit + "; check the hash, and that it was pushed");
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
        git.file("", "config", "--no-includes", "--list", "-z", "--blob", file.get().object());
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

  @Override
  public void close() throws IOException {
    workspace.close();
  }
}
