package dev.varve.dockerfile;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.varve.layer.Entries;
import dev.varve.layer.TarWriter;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;

/** The files of a build context. Nothing is written until all of them are known. */
final class Context {
  private interface Body {
    void writeTo(OutputStream out) throws IOException;
  }

  private final Map<String, Body> files = new LinkedHashMap<>();

  void add(String path, String text) {
    add(path, text.getBytes(UTF_8));
  }

  void add(String path, byte[] bytes) {
    files.put(path, out -> out.write(bytes));
  }

  /** A tar keeps the names, links and modes that the host's file system might not. */
  void addTar(String path, Entries entries) {
    files.put(
        path,
        out -> {
          try (TarWriter tar = new TarWriter(out)) {
            entries.into(tar);
          }
        });
  }

  /** Fills an empty folder, and leaves it empty if that fails. */
  void write(Path folder) throws IOException {
    Files.createDirectories(folder);
    try {
      for (Map.Entry<String, Body> file : files.entrySet()) {
        Path path = folder.resolve(file.getKey());
        Files.createDirectories(path.getParent());
        try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(path))) {
          file.getValue().writeTo(out);
        }
      }
    } catch (IOException | RuntimeException e) {
      for (String path : files.keySet()) {
        Path top = folder.resolve(Path.of(path).getName(0));
        if (Files.exists(top)) {
          MoreFiles.deleteRecursively(top, RecursiveDeleteOption.ALLOW_INSECURE);
        }
      }
      throw e;
    }
  }
}
