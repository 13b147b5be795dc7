package dev.varve.sandbox;

import dev.varve.BulkInputStream;
import java.io.IOException;

/** A running command, read as its standard output. */
public abstract class Execution extends BulkInputStream {
  /** How the command ended, once its output has been read to the end. */
  public abstract int exitCode() throws IOException;
}
