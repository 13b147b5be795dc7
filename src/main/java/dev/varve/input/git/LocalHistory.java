package dev.varve.input.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import dev.varve.InputException;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.storage.store.HostCommands;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;

/** The history of a checkout on the host, and of its submodules, as it was at one moment. */
public final class LocalHistory implements Entries {
  private final Commits host;
  private final Path top;
  private final SortedMap<Name, GitFolder> folders = new TreeMap<>();

  private LocalHistory(Commits host, Path top) {
    this.host = host;
    this.top = top;
  }

  /**
   * Reads the checkout at {@code top}, of whose paths the source takes those that {@code taken}
   * accepts.
   */
  public static LocalHistory read(Commits host, Path top, Predicate<Name> taken)
      throws IOException {
    if (!Files.exists(top.resolve(".git"))) {
      throw new InputException(
          "keep-git needs the top folder of a git checkout, but " + top + " has no .git");
    }
    LocalHistory history = new LocalHistory(host, top);
    try (HostCommands workspace = new HostCommands(host.store())) {
      history.read(Name.ROOT, workspace, taken);
    }
    return history;
  }

  private void read(Name folder, HostCommands workspace, Predicate<Name> taken) throws IOException {
    HostGit git = git(folder, workspace);
    String none = "keep-git finds no commit in " + top.resolve(folder.text());
    String commit = git.commit("HEAD").orElseThrow(() -> new InputException(none));
    List<GitTree.Item> index = GitTree.staged(git.bytes("ls-files", "--stage", "-z"));
    Set<Name> modified = new HashSet<>();
    for (String path :
        Splitter.on('\0')
            .omitEmptyStrings()
            .split(new String(git.bytes("ls-files", "--modified", "-z"), ISO_8859_1))) {
      modified.add(Name.ofLatin1(path));
    }
    modified.removeIf(name -> !taken.test(folder.resolve(name)));
    folders.put(
        folder,
        folder.isRoot()
            ? new GitFolder(commit, git.tags(commit), shallow(git, commit), index, modified)
            : new GitFolder(commit, new TreeMap<>(), List.of(commit), index, modified));
    for (GitTree.Item item : index) {
      Name path = folder.resolve(item.name());
      if (item.isSubmodule()
          && taken.test(path)
          && Files.exists(top.resolve(path.text()).resolve(".git"))) {
        read(path, workspace, taken);
      }
    }
  }

  private static List<String> shallow(HostGit git, String commit) throws IOException {
    return git.lines("rev-parse", "--is-shallow-repository").contains("true")
        ? git.lines("rev-list", "--max-parents=0", commit).stream().sorted().toList()
        : List.of();
  }

  /** Whether commits or tags may be missing, as after a CI system's default checkout. */
  public boolean isShallow() {
    return !requireNonNull(folders.get(Name.ROOT)).shallow().isEmpty();
  }

  /** For each {@code .git}, a text that differs whenever its content does. */
  public Map<Name, String> identity() {
    Map<Name, String> identity = new TreeMap<>();
    folders.forEach(
        (name, folder) ->
            identity.put(name.resolve(Name.of(".git")), "history " + folder.identity()));
    return identity;
  }

  @Override
  public void into(EntrySink sink) throws IOException {
    for (Map.Entry<Name, GitFolder> folder : folders.entrySet()) {
      try (HostCommands workspace = new HostCommands(host.store())) {
        folder.getValue().export(git(folder.getKey(), workspace), sink.below(folder.getKey()));
      }
    }
  }

  /** Naming the repository also lets git read one that another user owns, as in a container job. */
  private HostGit git(Name folder, HostCommands workspace) throws IOException {
    List<String> place =
        List.of("-C", top.resolve(folder.text()).toString(), "--git-dir=.git", "--work-tree=.");
    return new HostGit(workspace, host.network(), host.hostEnvironment(), place);
  }
}
