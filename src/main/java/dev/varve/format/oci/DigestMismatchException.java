package dev.varve.format.oci;

import java.io.IOException;

/** Bytes that are not what their digest says. */
public final class DigestMismatchException extends IOException {
  private final String expected;

  public DigestMismatchException(String what, Digest expected, Digest found) {
    super(what + " should have the digest " + expected + " but has " + found);
    this.expected = expected.hex();
  }

  public Digest expected() {
    return new Digest(expected);
  }
}
