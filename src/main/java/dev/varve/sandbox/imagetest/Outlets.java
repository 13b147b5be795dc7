package dev.varve.sandbox.imagetest;

import java.io.OutputStream;

/** Where a command's standard output and standard error go as it runs. */
public record Outlets(OutputStream out, OutputStream err) {
  public static final Outlets NONE =
      new Outlets(OutputStream.nullOutputStream(), OutputStream.nullOutputStream());
}
