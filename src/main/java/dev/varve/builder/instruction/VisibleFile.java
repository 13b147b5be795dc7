package dev.varve.builder.instruction;

import dev.varve.builder.copy.StageFiles;
import dev.varve.format.layer.Tree;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.recipe.stage.FileOrigin;
import dev.varve.recipe.stage.StageStep;
import dev.varve.storage.cache.LayerResult;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A file that a layer or a bind mount has brought to a {@code RUN}.
 *
 * @param version changes when the file would get a new time with Docker: with its content, and for
 *     one that is newer than the context, whenever a {@code RUN} up to its layer runs again
 * @param time its fixed one, in seconds
 * @param line the key of its layer; empty for a mount's file
 */
record VisibleFile(Name name, Digest version, long time, String line) {
  /** These are no part of a build tree. A new time would copy them, and outdate their bytecode. */
  private static final Pattern INSTALLED =
      Pattern.compile(
          "(?s)(usr/(local/)?(s?bin|lib\\w*|include|share)/|var/(cache|lib|log)/|opt/(rocm|conda|intel)|.*/((site|dist)-packages|node_modules)/).*|.*\\.pyc?");

  /** Those of a stage's own layers that no mount covers. */
  static List<VisibleFile> inLayers(StageFiles stage, Collection<Name> covered) throws IOException {
    long checkedOut = LayerTimes.ofCheckout(stage);
    List<String> runs = runsUpToEach(stage.layers());
    List<String> keys = stage.layers().stream().map(layer -> layer.key().hex()).toList();
    Map<Name, Tree.Node> nodes = stage.tree().nodes();
    // A new time would also part a file from its other names.
    Set<Name> linked =
        nodes.values().stream()
            .map(node -> node.item().entry())
            .filter(entry -> entry.type() == Entry.Type.HARDLINK)
            .map(Entry::hardlinkTarget)
            .collect(Collectors.toSet());
    List<VisibleFile> files = new ArrayList<>();
    nodes.forEach(
        (name, node) -> {
          Digest content = node.item().content();
          if (node.layer() > 0 && content != null && covered.stream().noneMatch(name::startsWith)) {
            long time = node.item().entry().mtime();
            boolean built =
                isBuilt(node, stage.writerOf(node).orElseThrow(), checkedOut)
                    && !linked.contains(name)
                    && !INSTALLED.matcher(name.latin1()).matches();
            Digest version = built ? Digest.of(content + runs.get(node.layer() - 1)) : content;
            files.add(new VisibleFile(name, version, time, keys.get(node.layer() - 1)));
          }
        });
    return files;
  }

  /** Not so a file whose time its line kept, as chown and {@code COPY --from} do. */
  private static boolean isBuilt(Tree.Node file, StageStep writer, long checkedOut) {
    long time = file.item().entry().mtime();
    if (writer instanceof StageStep.CopyLine copy) {
      return time > checkedOut
          && copy.origins().stream().noneMatch(FileOrigin.Rootfs.class::isInstance);
    }
    // A stage's first line has the context's time.
    return file.layer() == 1 ? time >= checkedOut : time > checkedOut;
  }

  /** For each layer, a sum of the keys of the {@code RUN} lines so far. */
  private static List<String> runsUpToEach(List<LayerResult> layers) {
    List<String> sums = new ArrayList<>();
    String sum = "";
    for (LayerResult layer : layers) {
      if (StageStep.of(layer.node()) instanceof StageStep.RunLine) {
        sum = Digest.of(sum + layer.key()).hex();
      }
      sums.add(sum);
    }
    return sums;
  }
}
