package dev.varve.storage.cache;

import dev.varve.format.layer.Part;
import dev.varve.format.oci.Digest;
import dev.varve.recipe.plan.Node;
import dev.varve.storage.progress.LayerReport;
import java.util.List;

/** A layer that is in the cache, whether it was there already or has just been built. */
public record LayerResult(Node node, Digest key, LayerRecord record, LayerReport report) {
  public String name() {
    return node.name();
  }

  public LayerResult reducedTo(List<Part> kept) {
    return new LayerResult(node, key, record.reducedTo(kept), report);
  }
}
