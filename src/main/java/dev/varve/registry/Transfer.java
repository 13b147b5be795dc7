package dev.varve.registry;

/** How a blob came to be in a repository. */
public enum Transfer {
  PRESENT,
  MOUNTED,
  UPLOADED
}
