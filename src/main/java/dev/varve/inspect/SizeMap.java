package dev.varve.inspect;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.varve.format.tar.Name;
import dev.varve.gpu.rocm.KernelFiles;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A folder or file in the page's map of an image. What is too small to draw is joined up.
 *
 * @param layer the position of the layer that most of its bytes come from
 * @param target the GPU that a kernel file serves, or empty
 * @param children the largest first
 */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record SizeMap(String name, long size, int layer, String target, List<SizeMap> children) {
  /** The map has at most about this many tiles at any depth. */
  private static final int RESOLUTION = 4000;

  /** Deeper folders are drawn as one tile, which also bounds the nesting of the page's JSON. */
  private static final int MAX_DEPTH = 40;

  /** A regular file, and the position of its layer among the named ones. */
  record File(Name name, long size, int layer) {}

  /** Maps files that are in the order of their names. */
  static SizeMap of(List<File> files) {
    return folder("/", Name.ROOT, files, Math.max(1, total(files) / RESOLUTION), 0);
  }

  private static SizeMap folder(
      String label, Name folder, List<File> files, long least, int depth) {
    List<SizeMap> children = new ArrayList<>();
    List<File> small = new ArrayList<>();
    for (int start = 0; start < files.size(); ) {
      Name child = childOf(folder, files.get(start).name());
      int end = start + 1;
      while (end < files.size() && files.get(end).name().startsWith(child)) {
        end++;
      }
      List<File> inside = files.subList(start, end);
      String name = child.last().toString().substring(1);
      if (total(inside) < least) {
        small.addAll(inside);
      } else if (child.equals(inside.get(0).name()) || depth == MAX_DEPTH) {
        children.add(tile(name, inside, KernelFiles.slice(child).orElse(""), List.of()));
      } else {
        children.add(folder(name, child, inside, least, depth + 1));
      }
      start = end;
    }
    if (!children.isEmpty() && total(small) > 0) {
      children.add(tile(small.size() + " smaller", small, "", List.of()));
    }
    children.sort(Comparator.comparingLong(SizeMap::size).reversed());
    return tile(label, files, "", List.copyOf(children));
  }

  private static Name childOf(Name folder, Name descendant) {
    Name child = descendant;
    while (!child.parent().equals(folder)) {
      child = child.parent();
    }
    return child;
  }

  private static SizeMap tile(
      String name, List<File> files, String target, List<SizeMap> children) {
    Map<Integer, Long> byLayer = new HashMap<>();
    files.forEach(file -> byLayer.merge(file.layer(), file.size(), Long::sum));
    int layer =
        byLayer.entrySet().stream()
            .max(Map.Entry.comparingByValue())
            .map(Map.Entry::getKey)
            .orElse(0);
    return new SizeMap(name, total(files), layer, target, children);
  }

  static long total(List<File> files) {
    return files.stream().mapToLong(File::size).sum();
  }
}
