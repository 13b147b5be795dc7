package dev.varve.input.source;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.OutputFiles;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Optional;

/**
 * Recognises Varve's own output in a build context: stores, OCI layouts and lock files. Were it
 * part of {@code path: .}, no build would ever be cached.
 *
 * <p>{@code output} is the layout that this command writes, if any.
 */
public record OwnFiles(Path imageFile, Optional<Path> output) {
  /** In an OCI layout: a line for each image file whose output it is, with its path from there. */
  private static final String MARKER = ".varve-output";

  private static final int HEAD_SIZE = 200;

  /**
   * Marks the written layout if it lies among {@code sources}, for commands that are not told of
   * it.
   */
  public void markOutput(List<Path> sources) throws IOException {
    if (output.isEmpty()) {
      return;
    }
    Path layout = output.get().toRealPath();
    for (Path source : sources) {
      if (Files.exists(source) && layout.startsWith(source.toRealPath()) && !isMarked(layout)) {
        byte[] line = (pathFrom(layout) + "\n").getBytes(UTF_8);
        OutputFiles.write(
            layout.resolve(MARKER),
            out -> out.write(line),
            StandardOpenOption.CREATE,
            StandardOpenOption.APPEND);
      }
    }
  }

  /** Whether a folder, given by its real path, is a store or this image file's output. */
  boolean isOwnFolder(Path folder) throws IOException {
    return Store.isStore(folder)
        || (output.isPresent()
            && Files.exists(output.get())
            && Files.isSameFile(output.get(), folder))
        || isMarked(folder);
  }

  /** The file that makes a folder Varve's own. */
  static Path marker(Path folder) {
    return folder.resolve(Store.isStore(folder) ? Store.MARKER : MARKER);
  }

  private boolean isMarked(Path folder) throws IOException {
    Path marker = folder.resolve(MARKER);
    return Files.isRegularFile(marker)
        && new String(Files.readAllBytes(marker), UTF_8).lines().anyMatch(pathFrom(folder)::equals);
  }

  private String pathFrom(Path folder) throws IOException {
    return folder.relativize(imageFile.toRealPath()).toString();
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
