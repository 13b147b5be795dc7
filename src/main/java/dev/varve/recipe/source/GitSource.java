package dev.varve.recipe.source;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Json;
import dev.varve.format.tar.Name;
import dev.varve.format.url.Url;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.regex.Pattern;

/**
 * A commit of a git repository.
 *
 * @param ref a tag, a branch or a commit's full hash
 * @param keepGit whether its history and tags go with it
 * @param lfs whether to fetch Git LFS files or to keep their pointers; if absent, one is an error
 * @param sparse the folders of a sparse checkout; empty for all
 */
public record GitSource(
    String url,
    String ref,
    Submodules submodules,
    boolean keepGit,
    Optional<Boolean> lfs,
    List<String> sparse,
    String into,
    Optional<SourcePin> pin)
    implements Source.Moving {
  public static final Pattern FULL_HASH = Pattern.compile("(?i)[0-9a-f]{40}|[0-9a-f]{64}");

  /** All submodules, or those at some paths, each with all its own. */
  public record Submodules(boolean all, List<String> paths) {}

  public static GitSource of(String url, String ref, boolean submodules, String into) {
    Submodules which = new Submodules(submodules, List.of());
    return new GitSource(
        url, ref, which, false, Optional.empty(), List.of(), into, Optional.empty());
  }

  /** The commit's hash; or the ref, as long as that is not pinned. */
  public String commit() {
    return pin.map(SourcePin::id).orElse(ref);
  }

  public SortedMap<String, String> tags() {
    return pin.map(SourcePin::tags).orElse(Collections.emptySortedMap());
  }

  /**
   * As in git's cone mode, a sparse checkout has its folders, and the files that lie beside the way
   * to them.
   */
  public boolean takes(Name name, boolean folder) {
    return sparse.isEmpty()
        || sparse.stream()
            .map(Name::of)
            .anyMatch(
                chosen ->
                    name.startsWith(chosen) || chosen.startsWith(folder ? name : name.parent()));
  }

  public boolean namesCommit() {
    return FULL_HASH.matcher(ref).matches();
  }

  /** For keys: what it takes besides one commit's files, and all its submodules or none. */
  public String extras() {
    List<String> paths = submodules.paths();
    return (paths.isEmpty() ? "" : " with the submodules " + new String(Json.bytes(paths), UTF_8))
        + (sparse.isEmpty() ? "" : " with only " + new String(Json.bytes(sparse), UTF_8))
        + (lfs.orElse(false) ? " with LFS files" : "")
        + (keepGit ? " with history and tags " + Digest.of(Json.bytes(tags())) : "");
  }

  @Override
  public String origin() {
    return (isRemote() ? SourceUrls.printable(url) : "a local repository")
        + " at "
        + commit()
        + (keepGit ? " with history" : "");
  }

  @Override
  public Optional<String> address() {
    return Optional.of(url);
  }

  @Override
  public Optional<Digest> recordKey() {
    return Optional.of(
        Digest.of("git tree 1\n" + commit() + "\nsubmodules " + submodules.all() + extras()));
  }

  @Override
  public boolean moves() {
    return keepGit || !namesCommit();
  }

  @Override
  public boolean isRemote() {
    return !SourceUrls.isLocal(url);
  }

  @Override
  public boolean servesOldPins() {
    return true;
  }

  @Override
  public String query() {
    return List.of(Url.of(url), ref, keepGit).toString();
  }

  @Override
  public GitSource withPin(Optional<SourcePin> other) {
    return new GitSource(url, ref, submodules, keepGit, lfs, sparse, into, other);
  }

  @Override
  public ObjectNode json() {
    ObjectNode json =
        Json.object().put("git", url).put("commit", commit()).put("submodules", submodules.all());
    if (!namesCommit()) {
      json.put("ref", ref);
    }
    if (!submodules.paths().isEmpty()) {
      json.set("submodulePaths", Json.tree(submodules.paths()));
    }
    if (!sparse.isEmpty()) {
      json.set("sparse", Json.tree(sparse));
    }
    return json;
  }

  @Override
  public <T, E extends Exception> T accept(Visitor<T, E> visitor) throws E {
    return visitor.git(this);
  }
}
