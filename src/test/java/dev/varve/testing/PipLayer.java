package dev.varve.testing;

import java.nio.file.Path;

/** Gives the test base a pip. */
public final class PipLayer {
  private PipLayer() {}

  /** An item of {@code layers}. */
  public static String yaml() {
    Path pip = TestBase.cache().resolve("conda/new-pip/lib/python3.13/site-packages/pip");
    return "{name: pip, files: [{from: {path: %s, ignore: ['**/__pycache__']}, to: /usr/lib/python3/dist-packages/pip}]}"
        .formatted(pip);
  }
}
