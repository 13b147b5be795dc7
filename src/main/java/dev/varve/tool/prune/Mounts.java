package dev.varve.tool.prune;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import dev.varve.MountInfo;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The kernel's list of mount points. Device numbers would miss a bind mount of the same disk. */
public record Mounts(List<Path> points) {
  public static Mounts current() throws IOException {
    return parse(Files.readString(MountInfo.FILE, ISO_8859_1));
  }

  /** Reads the format of proc_pid_mountinfo(5), given as one character a byte. */
  static Mounts parse(String table) throws IOException {
    List<Path> points = new ArrayList<>();
    for (String point : MountInfo.mountPoints(table)) {
      points.addAll(paths(point));
    }
    return new Mounts(List.copyOf(points));
  }

  /**
   * Java cannot make a path from bytes that its locale does not cover. So a component that is not
   * ASCII stands for every such name in its folder, which errs towards keeping too much.
   */
  private static List<Path> paths(String point) throws IOException {
    List<Path> paths = List.of(Path.of("/"));
    for (String component : Splitter.on('/').omitEmptyStrings().split(point)) {
      List<Path> next = new ArrayList<>();
      for (Path folder : paths) {
        if (isAscii(component)) {
          next.add(folder.resolve(component));
        } else {
          PruneList.children(folder).stream()
              .filter(child -> !isAscii(child.getFileName().toString()))
              .forEach(next::add);
        }
      }
      paths = next;
    }
    return paths;
  }

  private static boolean isAscii(String name) {
    return CharMatcher.ascii().matchesAllOf(name);
  }
}
