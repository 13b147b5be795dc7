package dev.varve.builder.instruction;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.varve.builder.copy.Selection;
import dev.varve.builder.copy.StageFiles;
import dev.varve.builder.copy.StageTrees;
import dev.varve.builder.rootfs.FileIndexes;
import dev.varve.format.layer.FileTree;
import dev.varve.format.layer.ListedTree;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Json;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.input.resolve.ResolvedStages;
import dev.varve.input.source.Sources;
import dev.varve.recipe.source.SourcePin;
import dev.varve.recipe.stage.FileOrigin;
import dev.varve.recipe.stage.StageStep;
import dev.varve.storage.cache.Cache;
import dev.varve.storage.cache.LayerResult;
import dev.varve.storage.store.Downloads;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** Opens what instructions take files from, once the layers that it is made of are built. */
public final class Origins {
  private final StageTrees trees;

  private final ResolvedStages stages;
  private final FileIndexes indexes;
  private final Sources sources;
  private final Downloads downloads;

  public Origins(
      ResolvedStages stages,
      FileIndexes indexes,
      StageTrees trees,
      Sources sources,
      Downloads downloads) {
    this.stages = stages;
    this.indexes = indexes;
    this.trees = trees;
    this.sources = sources;
    this.downloads = downloads;
  }

  /** Layers that are not {@code done} are left out. */
  StageFiles stage(FileOrigin.Rootfs rootfs, Map<String, LayerResult> done) {
    List<LayerResult> layers =
        rootfs.layers().stream().map(done::get).filter(Objects::nonNull).toList();
    return new StageFiles(stages.baseOf(rootfs), layers, indexes, trees);
  }

  Selection select(StageStep.Copied source, List<String> excludes, Map<String, LayerResult> done)
      throws IOException {
    FileOrigin origin = source.from();
    String path = source.path();
    FileTree tree;
    if (origin instanceof FileOrigin.Rootfs rootfs) {
      tree = stage(rootfs, done).tree();
    } else if (origin instanceof FileOrigin.Folder folder) {
      tree = sources.context(folder);
    } else if (origin instanceof FileOrigin.Checkout checkout) {
      tree =
          ListedTree.of(List.of(sources.open(checkout.git().withPin(Optional.of(pin(checkout))))));
      path = checkout.folder() + "/" + path;
    } else {
      tree = ListedTree.of(List.of(file(origin)));
      return new Selection(tree, List.of(only(tree)));
    }
    return Selection.of(tree, origin.describe(), path, source.parents(), excludes);
  }

  private static Selection.Match only(FileTree tree) throws IOException {
    Name name = tree.children(Name.ROOT).get(0);
    return new Selection.Match(name, tree.entry(name).orElseThrow(), List.of());
  }

  private Entries file(FileOrigin origin) {
    if (origin instanceof FileOrigin.Inline inline) {
      byte[] bytes = inline.text().getBytes(UTF_8);
      Name name = Name.of(inline.name().replaceAll(".*/|^\\.+$", "_"));
      return sink ->
          sink.add(Entry.file(name, inline.mode(), bytes.length), new ByteArrayInputStream(bytes));
    }
    FileOrigin.Download download = (FileOrigin.Download) origin;
    return sink ->
        sink.addFile(
            Name.of(download.fileName()),
            0600,
            downloads.file(download.url(), Digest.parse(pin(download).id())));
  }

  private SourcePin pin(FileOrigin.Remote remote) {
    return requireNonNull(stages.pins().get(remote));
  }

  /**
   * What a key needs to know of a source that is not in a build context. Of a stage, only what is
   * taken counts.
   */
  Digest identity(StageStep.Copied source, List<String> excludes, Map<String, LayerResult> done)
      throws IOException {
    FileOrigin origin = source.from();
    if (origin instanceof FileOrigin.Rootfs rootfs) {
      Digest whole =
          Cache.key(
              "selection",
              stage(rootfs, done).contents(),
              source.path(),
              source.parents(),
              excludes);
      return rootfs.layers().isEmpty()
          ? whole
          : indexes
              .cache()
              .computeIfAbsent(
                  whole,
                  Digest.class,
                  () -> Digest.of(Json.bytes(select(source, excludes, done).identity())),
                  any -> List.of());
    }
    if (origin instanceof FileOrigin.Checkout checkout) {
      return Cache.key(
          "checkout",
          checkout.git().withPin(Optional.of(pin(checkout))).recordKey().orElseThrow(),
          checkout.folder());
    }
    return origin instanceof FileOrigin.Download download
        ? Cache.key("download", pin(download).id(), download.fileName())
        : Cache.key("heredoc", origin);
  }

  boolean knows(FileOrigin origin) {
    return stages.knows(origin);
  }

  void saveHashes() throws IOException {
    sources.saveHashes();
  }
}
