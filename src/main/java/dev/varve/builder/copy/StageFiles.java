package dev.varve.builder.copy;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import dev.varve.Varve;
import dev.varve.builder.rootfs.FileIndexes;
import dev.varve.format.layer.ListedTree;
import dev.varve.format.layer.Tree;
import dev.varve.format.oci.Account;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Name;
import dev.varve.input.resolve.ResolvedBase;
import dev.varve.inspect.LayerIndex;
import dev.varve.recipe.stage.StageStep;
import dev.varve.storage.cache.Cache;
import dev.varve.storage.cache.LayerResult;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A stage's root file system at one point, whose layers are built. It is read from their listings.
 */
public final class StageFiles {
  private static final Name PASSWD = AccountFiles.NAMES.get(0);
  private static final Name GROUP = AccountFiles.NAMES.get(1);

  private final ResolvedBase base;
  private final List<LayerResult> layers;
  private final FileIndexes indexes;
  private final StageTrees trees;
  private final Cache.Computation<ListedTree> tree;

  public StageFiles(
      ResolvedBase base, List<LayerResult> layers, FileIndexes indexes, StageTrees trees) {
    this.base = base;
    this.layers = layers;
    this.indexes = indexes;
    this.trees = trees;
    tree = Cache.Computation.once(() -> trees.of(base, layers));
  }

  public ResolvedBase base() {
    return base;
  }

  public List<LayerResult> layers() {
    return layers;
  }

  /** The digests of the base and of each layer. */
  public List<Digest> contents() {
    return StageTrees.contents(base, layers);
  }

  /** In it, the base is the layer 0. */
  public ListedTree tree() throws IOException {
    return tree.compute();
  }

  /** The time of its newest file. */
  public long newest() throws IOException {
    long newest = newestOfBase();
    for (LayerResult layer : layers) {
      newest = Math.max(newest, trees.newest(layer.record()));
    }
    return newest;
  }

  public long newestOfBase() throws IOException {
    return base.layers().isEmpty() ? Varve.EPOCH.getEpochSecond() : indexes.base(base).newest();
  }

  /** The line that wrote a file of its {@link #tree}. The base's files have none. */
  public Optional<StageStep> writerOf(Tree.Node file) {
    return file.layer() == 0
        ? Optional.empty()
        : Optional.of(StageStep.of(layers.get(file.layer() - 1).node()));
  }

  /** Where a shell with these variables finds a program. */
  public Optional<Name> program(String name, Map<String, String> env) throws IOException {
    for (String folder : Splitter.on(':').split(env.getOrDefault("PATH", ""))) {
      Name file = Name.of(folder).resolve(Name.of(name));
      if (tree().entry(tree().resolve(file)).isPresent()) {
        return Optional.of(file);
      }
    }
    return Optional.empty();
  }

  public Account account(String user) throws IOException {
    return Account.of(user, lines(PASSWD), lines(GROUP));
  }

  AccountFiles accountFiles() throws IOException {
    return new AccountFiles(lines(PASSWD), lines(GROUP), List.of(), List.of());
  }

  /** The lines of a file of accounts. The facts of its layer hold them, and may be large. */
  private List<String> lines(Name name) throws IOException {
    Name file = tree().inode(tree().resolve(name));
    Tree.Node node = tree().nodes().get(file);
    if (node == null || node.item().content() == null) {
      return List.of();
    }
    String note = "lines of " + node.item().content();
    Optional<byte[]> known = indexes.store().note(note);
    if (known.isPresent()) {
      return new String(known.get(), UTF_8).lines().toList();
    }
    LayerIndex index =
        node.layer() == 0
            ? indexes.load(indexes.base(base))
            : indexes.load(layers.get(node.layer() - 1).record(), List.of());
    List<String> lines = index.facts().excerpts().getOrDefault(file, List.of());
    indexes.store().putNote(note, String.join("\n", lines).getBytes(UTF_8));
    return lines;
  }
}
