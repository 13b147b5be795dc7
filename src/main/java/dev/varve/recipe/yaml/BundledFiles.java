package dev.varve.recipe.yaml;

import static java.util.Objects.requireNonNull;

import com.google.common.io.MoreFiles;
import dev.varve.Varve;
import java.io.IOException;
import java.net.URI;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.commons.io.function.IOFunction;

/** The folders of recipe files in Varve's jar. */
final class BundledFiles {
  private static final String EXTENSION = ".yaml";

  private BundledFiles() {}

  /** The YAML files in one of Varve's own folders, without their extension. */
  static List<String> names(String folder) throws IOException {
    return inFolder(folder, BundledFiles::namesIn);
  }

  /** One of Varve's own folders as real files. A copy out of the jar lasts until Java exits. */
  static Path onDisk(String folder) throws IOException {
    return inFolder(
        folder, top -> top.getFileSystem().equals(FileSystems.getDefault()) ? top : copy(top));
  }

  private static Path copy(Path top) throws IOException {
    Path copy = Files.createTempDirectory("varve-" + top.getFileName());
    for (Path file : MoreFiles.fileTraverser().depthFirstPreOrder(top)) {
      Path target = copy.resolve(top.relativize(file).toString());
      if (!file.equals(top)) {
        Files.copy(file, target);
      }
      target.toFile().deleteOnExit();
    }
    return copy;
  }

  private static <T> T inFolder(String folder, IOFunction<Path, T> reader) throws IOException {
    String address = requireNonNull(Varve.class.getResource(folder), folder).toString();
    if (!address.startsWith("jar:")) {
      return reader.apply(Path.of(URI.create(address)));
    }
    int inside = address.lastIndexOf("!/");
    Path jar = Path.of(URI.create(address.substring("jar:".length(), inside)));
    try (FileSystem files = FileSystems.newFileSystem(jar)) {
      return reader.apply(files.getPath(address.substring(inside + 1)));
    }
  }

  private static List<String> namesIn(Path folder) throws IOException {
    return MoreFiles.listFiles(folder).stream()
        .map(file -> file.getFileName().toString())
        .filter(name -> name.endsWith(EXTENSION))
        .map(name -> name.substring(0, name.length() - EXTENSION.length()))
        .sorted()
        .toList();
  }
}
