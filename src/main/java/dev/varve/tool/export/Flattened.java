package dev.varve.tool.export;

import dev.varve.VarveException;
import dev.varve.format.layer.Layers;
import dev.varve.format.layer.Listing;
import dev.varve.format.layer.Tree;
import dev.varve.format.oci.Image;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import java.io.IOException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An image squashed into one tar, which is the only base that a build context can hold. */
record Flattened(Image image) implements Entries {
  @Override
  public void into(EntrySink sink) throws IOException {
    int count = image.manifest().layers().size();
    Tree tree = new Tree();
    for (int i = 0; i < count; i++) {
      tree.apply(Listing.of(layer(i)), i);
    }
    Map<Name, Tree.Node> visible = tree.nodes();
    for (int i = 0; i < count; i++) {
      int index = i;
      EntrySink seen =
          (entry, body) -> {
            Tree.Node node = visible.get(entry.name());
            if (entry.type().isMarker() || node == null || node.layer() != index) {
              return;
            }
            if (entry.type() == Entry.Type.HARDLINK) {
              requireTarget(entry, visible.get(entry.hardlinkTarget()), index);
            }
            sink.add(entry, body);
          };
      layer(i).into(seen);
    }
  }

  private Entries layer(int index) {
    return sink -> Layers.read(image, index, sink);
  }

  private static void requireTarget(Entry link, Tree.@Nullable Node target, int layer) {
    if (target == null || target.layer() > layer) {
      throw new VarveException(
          "the base cannot be written as one archive: %s is a hard link to %s, which a later layer replaces; push the base to a registry, and name it with --base"
              .formatted(link.name(), link.hardlinkTarget()));
    }
  }
}
