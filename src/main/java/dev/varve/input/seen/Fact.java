package dev.varve.input.seen;

/** Something that was so during a build: {@code subject} was found in {@code state}. */
public record Fact(Kind kind, String subject, String state) {
  /** From the cheapest to check to the dearest. */
  public enum Kind {
    /** A path, with a {@link FileState}. */
    FILE,
    /** A reference, with its manifest's digest. */
    TAG,
    /** A reference, with the digest of a blob that its repository holds. */
    BLOB,
    /** A name in the engine, with its image's id; with none if the engine lacks it. */
    LOADED
  }
}
