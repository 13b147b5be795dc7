package dev.varve.source;

import dev.varve.VarveException;
import dev.varve.net.Network;
import dev.varve.oci.Descriptor;
import dev.varve.oci.Digest;
import dev.varve.oci.DigestMismatchException;
import dev.varve.oci.Json;
import dev.varve.oci.Manifest;
import dev.varve.oci.MediaTypes;
import dev.varve.recipe.Source;
import dev.varve.store.Store;
import dev.varve.tar.Entries;
import dev.varve.tar.EntrySink;
import dev.varve.tar.Name;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Git commits, each kept in the store as one tar, so that git and the network are needed once. */
record Commits(Store store, Network network, Map<String, String> hostEnvironment) {
  static Digest key(Source.Git git) {
    return Digest.of("git tree 1\n" + git.commit() + "\nsubmodules " + git.submodules());
  }

  /** The commit's record, if the store has it with all its blobs. */
  Optional<Manifest> find(Source.Git git) throws IOException {
    Optional<Manifest> record = store.record(key(git)).filter(found -> found.layers().size() == 1);
    return record.isPresent() && store.hasAll(record.get().blobs()) ? record : Optional.empty();
  }

  /** The verified tar of the commit's files. One that was damaged in the store is made anew. */
  Path file(Source.Git git) throws IOException {
    try {
      return store.file(fetch(git));
    } catch (DigestMismatchException deleted) {
      return store.file(fetch(git));
    }
  }

  private Descriptor fetch(Source.Git git) throws IOException {
    Closeable lock = store.lock(key(git));
    try (lock) {
      Optional<Manifest> record = find(git);
      if (record.isPresent()) {
        return record.get().layers().get(0);
      }
      Entries files = sink -> export(git.url(), git.commit(), git.submodules(), Name.ROOT, sink);
      Descriptor tar = store.put(MediaTypes.LAYER, files::writeTar);
      Descriptor config = store.put(MediaTypes.EMPTY, Json.bytes(Json.object()));
      store.putRecord(key(git), Manifest.image(config, List.of(tar)));
      return tar;
    }
  }

  private void export(String url, String commit, boolean recurse, Name folder, EntrySink sink)
      throws IOException {
    List<GitRepository.Submodule> submodules;
    try (HostCommands workspace = new HostCommands(store)) {
      GitRepository repository = new GitRepository(workspace, network, hostEnvironment);
      repository.fetch(url, commit);
      List<GitTree.Item> items = repository.list(commit);
      repository.export(items, folder, sink);
      submodules = recurse ? repository.submodules(items) : List.of();
    }
    for (GitRepository.Submodule submodule : submodules) {
      String address = SourceUrls.ofSubmodule(url, submodule.url());
      // Git refuses this too: a remote repository could otherwise copy one of the host's.
      if (SourceUrls.isLocal(address) && !SourceUrls.isLocal(url)) {
        throw new VarveException(
            "%s has a submodule at %s with the local address %s; set submodules: false"
                .formatted(SourceUrls.printable(url), submodule.path().text(), submodule.url()));
      }
      export(address, submodule.commit(), true, folder.resolve(submodule.path()), sink);
    }
  }
}
