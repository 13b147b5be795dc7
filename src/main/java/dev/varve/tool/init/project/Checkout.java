package dev.varve.tool.init.project;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.MoreFiles;
import dev.varve.tool.init.cmake.ProjectFiles;
import dev.varve.tool.init.knowledge.Conventions;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A project's folder.
 *
 * @param files the topmost first, without those in hidden or generated folders
 * @param generated the build trees and virtual environments that lie in it
 */
public record Checkout(Path folder, List<String> files, List<String> generated)
    implements ProjectFiles {
  private static final int MAX_BYTES = 2 << 20;

  public static Checkout read(Path folder) throws IOException {
    List<String> files = new ArrayList<>();
    List<String> generated = new ArrayList<>();
    Deque<Path> folders = new ArrayDeque<>(List.of(folder));
    while (!folders.isEmpty()) {
      for (Path path : MoreFiles.listFiles(folders.remove()).stream().sorted().toList()) {
        String name = folder.relativize(path).toString();
        if (Files.isRegularFile(path)) {
          files.add(name);
        } else if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS) && Files.isReadable(path)) {
          if (isGenerated(path)) {
            generated.add(name);
          } else if (!path.getFileName().toString().startsWith(".")) {
            folders.add(path);
          }
        }
      }
    }
    return new Checkout(folder, files, generated);
  }

  private static boolean isGenerated(Path folder) {
    return Stream.of("CMakeCache.txt", "pyvenv.cfg").map(folder::resolve).anyMatch(Files::exists);
  }

  @Override
  public boolean has(String path) {
    return resolve(path).filter(Files::exists).isPresent();
  }

  @Override
  public String text(String path) {
    Optional<Path> file = resolve(path).filter(Files::isRegularFile).filter(Files::isReadable);
    if (file.isEmpty()) {
      return "";
    }
    try (InputStream in = Files.newInputStream(file.get())) {
      return new String(in.readNBytes(MAX_BYTES), UTF_8).replace("\uFEFF", "").replace("\r", "");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public List<String> named(String regex) {
    Pattern name = Pattern.compile(regex);
    return files.stream()
        .filter(file -> name.matcher(file.substring(file.lastIndexOf('/') + 1)).matches())
        .toList();
  }

  /** The folder that holds a file, which is "." for the top. */
  public static String folderOf(String file) {
    return file.contains("/") ? file.substring(0, file.lastIndexOf('/')) : ".";
  }

  /** The files so named in the folder of this one and below, outside tests and the like. */
  List<String> beside(String file, Pattern name) {
    String prefix = file.substring(0, file.lastIndexOf('/') + 1);
    return named(name.pattern()).stream()
        .filter(path -> path.startsWith(prefix))
        .filter(
            path ->
                !Conventions.USUAL.sideFolder().matcher(path.substring(prefix.length())).matches())
        .toList();
  }

  /** Empty for a path that leads out of the project. */
  private Optional<Path> resolve(String path) {
    try {
      return Optional.of(Path.of(path).normalize())
          .filter(inside -> !inside.isAbsolute() && !inside.startsWith(".."))
          .map(folder::resolve);
    } catch (InvalidPathException e) {
      return Optional.empty();
    }
  }
}
