package dev.varve.storage.store;

import java.io.IOException;
import java.nio.file.Path;

/** The disk that holds the store has no room left. */
public final class StoreFullException extends IOException {
  StoreFullException(Path root, IOException cause) {
    super(
        "the disk that holds the store %s is full; free space with `varve gc`, or name a larger disk with --store"
            .formatted(root),
        cause);
  }
}
