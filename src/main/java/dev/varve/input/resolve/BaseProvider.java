package dev.varve.input.resolve;

import dev.varve.input.lock.LockFile;
import java.io.IOException;
import java.util.Optional;

/** Gets a base ready to build on. Each method takes the lock's entry for it, if any. */
public interface BaseProvider {
  /**
   * The base if the caches have it. No engine is asked.
   *
   * @param online whether a registry may be asked what a tag stands for
   */
  Optional<ResolvedBase> peek(Optional<LockFile.BaseLock> lock, boolean online) throws IOException;

  /** The base, as the lock pins it. */
  ResolvedBase get(Optional<LockFile.BaseLock> lock) throws IOException;

  /** The base as it is today, whatever was locked or cached before. */
  ResolvedBase refresh() throws IOException;
}
