package dev.varve;

import java.io.IOException;
import java.io.OutputStream;

/** Bytes that are produced on demand, so that nothing large is held in memory. */
public interface Content {
  /** Writes all the bytes, and leaves {@code out} open. */
  void writeTo(OutputStream out) throws IOException;
}
