package dev.varve.tool.export;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.varve.Content;
import dev.varve.OutputFiles;
import dev.varve.format.tar.Entries;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;

/** The files of a build context. Nothing is written until all of them are known. */
final class BuildContext {
  private final Map<String, Content> files = new LinkedHashMap<>();

  void add(String path, String text) {
    add(path, text.getBytes(UTF_8));
  }

  void add(String path, byte[] bytes) {
    files.put(path, out -> out.write(bytes));
  }

  /** A tar keeps the names, links and modes that the host's file system might not. */
  void addTar(String path, Entries entries) {
    files.put(path, entries::writeTar);
  }

  /** Fills an empty folder, and leaves it empty if that fails. */
  void write(Path folder) throws IOException {
    Files.createDirectories(folder);
    try {
      for (Map.Entry<String, Content> file : files.entrySet()) {
        Path path = folder.resolve(file.getKey());
        Files.createDirectories(path.getParent());
        OutputFiles.write(path, file.getValue());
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
