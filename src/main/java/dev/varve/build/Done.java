package dev.varve.build;

import dev.varve.layer.Part;
import dev.varve.oci.Digest;
import dev.varve.plan.Node;
import java.util.List;

/** A layer that is in the cache, whether it was there already or has just been built. */
record Done(Node node, Digest key, Built built, Result.Layer report) {
  String name() {
    return node.name();
  }

  Done reducedTo(List<Part> kept) {
    return new Done(node, key, built.reducedTo(kept), report);
  }
}
