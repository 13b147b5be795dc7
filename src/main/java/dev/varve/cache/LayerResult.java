package dev.varve.cache;

import dev.varve.layer.Part;
import dev.varve.oci.Digest;
import dev.varve.pipeline.BuildResult;
import dev.varve.plan.Node;
import java.util.List;

/** A layer that is in the cache, whether it was there already or has just been built. */
public record LayerResult(Node node, Digest key, LayerRecord record, BuildResult.Layer report) {
  public String name() {
    return node.name();
  }

  public LayerResult reducedTo(List<Part> kept) {
    return new LayerResult(node, key, record.reducedTo(kept), report);
  }
}
