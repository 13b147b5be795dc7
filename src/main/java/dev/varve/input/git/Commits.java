package dev.varve.input.git;

import dev.varve.InputException;
import dev.varve.Programs;
import dev.varve.VarveException;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Json;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.recipe.expr.Spelling;
import dev.varve.recipe.source.GitSource;
import dev.varve.recipe.source.SourcePin;
import dev.varve.recipe.source.SourceUrls;
import dev.varve.storage.net.Network;
import dev.varve.storage.store.HostCommands;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.stream.Stream;

/** Looks up and exports the commits that git sources name. */
public record Commits(Store store, Network network, Map<String, String> hostEnvironment) {
  private static final GitSource.Submodules ALL = new GitSource.Submodules(true, List.of());

  /** What a source's ref, and its tags if it keeps them, are now. */
  public SourcePin pin(GitSource git) throws IOException {
    try (GitRepository repository = open(git.url())) {
      SortedMap<String, String> refs = repository.refs();
      String commit = git.namesCommit() ? git.ref() : repository.resolve(git.ref(), refs);
      if (!git.keepGit()) {
        return SourcePin.of(commit);
      }
      // Only the history tells which tags are in it, and that need not be fetched for each build.
      String note =
          "tags of "
              + commit
              + " "
              + Digest.of(Json.bytes(refs.subMap("refs/tags/", "refs/tags0")));
      Optional<byte[]> known = store.note(note);
      if (known.isPresent()) {
        return Json.read(known.get(), SourcePin.class, note);
      }
      repository.fetchHistory(commit);
      SourcePin pin = new SourcePin(commit, repository.git().tags(commit));
      store.putNote(note, Json.bytes(pin));
      return pin;
    }
  }

  /** The commit of the checkout that a path lies in; absent if there is none, or no git to ask. */
  public Optional<String> checkedOut(Path path) throws IOException {
    Optional<Path> repository =
        Stream.iterate(path, Objects::nonNull, Path::getParent)
            .map(folder -> folder.resolve(".git"))
            .filter(Files::exists)
            .findFirst();
    if (repository.isEmpty() || new Programs(hostEnvironment).find("git").isEmpty()) {
      return Optional.empty();
    }
    try (HostCommands workspace = new HostCommands(store)) {
      return new HostGit(
              workspace, network, hostEnvironment, List.of("--git-dir=" + repository.get()))
          .commit("HEAD");
    }
  }

  /** Fetches a pinned source, and gives its files. */
  public void export(GitSource git, EntrySink sink) throws IOException {
    export(git, git.keepGit(), sink);
  }

  /** A submodule's {@code .git} has only its own commit, as after {@code --shallow-submodules}. */
  private void export(GitSource git, boolean history, EntrySink sink) throws IOException {
    String commit = git.commit();
    List<GitRepository.Submodule> submodules;
    try (GitRepository repository = open(git.url())) {
      if (history) {
        repository.fetchHistory(commit);
        requireTags(git, repository.git());
      } else {
        repository.fetch(commit, /* withFiles= */ git.sparse().isEmpty());
      }
      List<GitTree.Item> all = repository.git().list(commit);
      List<GitTree.Item> items =
          all.stream().filter(item -> git.takes(item.name(), item.isTree())).toList();
      if (!git.sparse().isEmpty()) {
        requireFolders(git, all);
        repository.fetchFiles(git.keepGit() ? all : items);
      }
      GitTree.export(
          repository.git(),
          items,
          git.lfs().orElse(false) ? repository.withLfsFiles(commit, sink) : sink);
      if (git.keepGit()) {
        List<GitTree.Item> index = all.stream().filter(item -> !item.isTree()).toList();
        new GitFolder(commit, git.tags(), history ? List.of() : List.of(commit), index, Set.of())
            .export(repository.git(), sink);
      }
      boolean any = git.submodules().all() || !git.submodules().paths().isEmpty();
      submodules = any ? repository.submodules(items) : List.of();
    }
    requireChosen(git, submodules);
    for (GitRepository.Submodule submodule : submodules) {
      GitSource.Submodules inner = within(git.submodules(), submodule.path());
      if (inner.all() || !inner.paths().isEmpty()) {
        String url = address(git, submodule);
        GitSource part =
            new GitSource(
                url,
                submodule.commit(),
                inner,
                git.keepGit(),
                git.lfs(),
                List.of(),
                "",
                Optional.empty());
        export(part, false, sink.below(submodule.path()));
      }
    }
  }

  /** What a choice of submodules takes of the one at {@code path}. */
  private static GitSource.Submodules within(GitSource.Submodules choice, Name path) {
    if (choice.all() || choice.paths().stream().map(Name::of).anyMatch(path::startsWith)) {
      return ALL;
    }
    String folder = path.text() + "/";
    return new GitSource.Submodules(
        false,
        choice.paths().stream()
            .filter(chosen -> chosen.startsWith(folder))
            .map(chosen -> chosen.substring(folder.length()))
            .toList());
  }

  private static void requireChosen(GitSource git, List<GitRepository.Submodule> submodules) {
    List<Name> paths = submodules.stream().map(GitRepository.Submodule::path).toList();
    for (String chosen : git.submodules().paths()) {
      Name name = Name.of(chosen);
      if (paths.stream().noneMatch(path -> path.startsWith(name) || name.startsWith(path))) {
        String shown = SourceUrls.printable(git.url());
        List<String> all = paths.stream().map(Name::text).toList();
        throw new InputException(
            "%s has no submodule at %s; it has %s".formatted(shown, chosen, all));
      }
    }
  }

  private static void requireFolders(GitSource git, List<GitTree.Item> items) {
    List<String> folders =
        items.stream().filter(item -> !item.isBlob()).map(item -> item.name().text()).toList();
    for (String chosen : git.sparse()) {
      if (!folders.contains(chosen)) {
        throw new InputException(
            "%s has no folder %s%s"
                .formatted(
                    SourceUrls.printable(git.url()),
                    chosen,
                    Spelling.hint(
                        chosen,
                        folders.stream()
                            .filter(
                                other -> Name.of(other).parent().equals(Name.of(chosen).parent()))
                            .toList())));
      }
    }
  }

  private static void requireTags(GitSource git, HostGit fetched) throws IOException {
    SortedMap<String, String> today = fetched.tags(git.commit());
    for (Map.Entry<String, String> tag : git.tags().entrySet()) {
      if (!today.containsValue(tag.getValue()) && fetched.commit(tag.getValue()).isEmpty()) {
        throw new VarveException(
            "%s no longer has the tag %s as it is locked; run 'varve lock --update'"
                .formatted(SourceUrls.printable(git.url()), tag.getKey()));
      }
    }
  }

  private static String address(GitSource parent, GitRepository.Submodule submodule) {
    String address = SourceUrls.ofSubmodule(parent.url(), submodule.url());
    // Git refuses this too: a remote repository could otherwise copy one of the host's.
    if (SourceUrls.isLocal(address) && !SourceUrls.isLocal(parent.url())) {
      throw new VarveException(
          "%s has a submodule at %s with the local address %s; leave it out of 'submodules'"
              .formatted(
                  SourceUrls.printable(parent.url()), submodule.path().text(), submodule.url()));
    }
    return address;
  }

  private GitRepository open(String url) throws IOException {
    return new GitRepository(url, store, network, hostEnvironment);
  }
}
