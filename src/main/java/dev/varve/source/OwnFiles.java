package dev.varve.source;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.varve.store.Store;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** What Varve itself writes. Were it part of {@code path: .}, no build would ever be cached. */
final class OwnFiles {
  private static final int HEAD_SIZE = 200;

  private OwnFiles() {}

  static boolean isStoreOrLayout(Path folder) {
    return Store.isStore(folder) || Files.isRegularFile(folder.resolve("oci-layout"));
  }

  /** Helm and Dart keep an x.lock beside an x.yaml too, so the heading has to name Varve. */
  static boolean isLockFile(Path file) throws IOException {
    if (!file.getFileName().toString().endsWith(".lock")) {
      return false;
    }
    try (InputStream in = Files.newInputStream(file)) {
      String head = new String(in.readNBytes(HEAD_SIZE), ISO_8859_1);
      return head.startsWith("#") && head.contains("varve lock");
    }
  }
}
