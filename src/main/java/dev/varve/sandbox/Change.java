package dev.varve.sandbox;

/**
 * What happened to one path of a sandbox.
 *
 * @param linkGroup what the names of one file have in common; empty for a file with one name
 * @param replaces whether a lower layer has this path, or may have it
 * @param size that of a regular file, and zero for anything else
 */
public record Change(Kind kind, boolean directory, String linkGroup, boolean replaces, long size) {
  public static final Change REMOVED = new Change(Kind.REMOVED, false, "", true, 0);
  public static final Change PARENT = new Change(Kind.TOUCHED, true, "", true, 0);

  /** The ways in which a path changes. */
  public enum Kind {
    WRITTEN,
    /** A folder whose ctime alone moved, perhaps for a file that came and went. */
    TOUCHED,
    REMOVED
  }
}
