package dev.varve.storage.registry;

/** The outcome of a blob push: already present, mounted from another repository, or uploaded. */
public enum Transfer {
  PRESENT,
  MOUNTED,
  UPLOADED
}
