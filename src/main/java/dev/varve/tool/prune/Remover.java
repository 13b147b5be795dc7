package dev.varve.tool.prune;

import java.io.IOException;
import java.nio.file.Path;

/** A way to delete a tree below the host's root. */
@FunctionalInterface
public interface Remover {
  /** Deletes a file, or a folder and all in it. A symlink is deleted and never followed. */
  void remove(Path tree) throws IOException;
}
