package dev.varve.builder.step;

import dev.varve.recipe.plan.Node;
import dev.varve.storage.cache.LayerResult;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Gives each node its operation and its cache key. */
public interface TaskFactory {
  /**
   * Lists and hashes the local files of all these layers at one moment. A file that is edited later
   * fails the step that is sent it, so no image holds two versions of one.
   */
  void snapshot(List<Node> nodes) throws IOException;

  /** The task of a layer; needs that are not in {@code done} are left out of its key. */
  Task of(Node node, Map<String, LayerResult> done) throws IOException;

  /** Readies, while {@code missing} is built, what a layer that waits for it is sure to need. */
  default void prepareAbove(Task missing, List<Node> waiting) throws IOException {}
}
