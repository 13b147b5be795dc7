package dev.varve.testing;

import java.io.IOException;
import java.io.InputStream;
import java.util.zip.GZIPInputStream;

/** Files that real tools made. A script beside each says how. */
public final class Fixtures {
  private Fixtures() {}

  /** Reads a file below the test resources' {@code dev/varve}, unpacking a {@code .gz}. */
  public static byte[] read(String path) throws IOException {
    try (InputStream in = Fixtures.class.getResourceAsStream("/dev/varve/" + path)) {
      return (path.endsWith(".gz") ? new GZIPInputStream(in) : in).readAllBytes();
    }
  }
}
