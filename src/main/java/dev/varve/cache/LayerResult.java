package dev.varve.cache;

import dev.varve.layer.Part;
import dev.varve.oci.Digest;
import dev.varve.plan.Node;
import dev.varve.progress.LayerReport;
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
