package dev.varve.tool.prune;

import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;

/**
 * A path on the prune list, divided into what may be deleted and what must stay.
 *
 * @param pieces the largest trees in it that hold nothing spared, and so no mount
 * @param size the bytes of the files in the pieces, as far as they may be read
 */
record Candidate(Path path, List<Path> pieces, List<Spared.Item> kept, long size) {
  static Candidate survey(Path path, Spared spared) throws IOException {
    List<Path> pieces = new ArrayList<>();
    List<Spared.Item> kept = new ArrayList<>();
    divide(path, spared, pieces, kept);
    long size = 0;
    for (Path piece : pieces) {
      size += measure(piece);
    }
    return new Candidate(path, List.copyOf(pieces), List.copyOf(kept), size);
  }

  private static void divide(Path path, Spared spared, List<Path> pieces, List<Spared.Item> kept)
      throws IOException {
    if (spared.covering(path).isPresent()) {
      kept.add(new Spared.Item(path, spared.covering(path).get().reason()));
    } else if (spared.anyInside(path)) {
      for (Path child : PruneList.children(path)) {
        divide(child, spared, pieces, kept);
      }
    } else {
      pieces.add(path);
    }
  }

  private static long measure(Path tree) throws IOException {
    var adder =
        new SimpleFileVisitor<Path>() {
          long total;

          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
            total += attributes.isRegularFile() ? attributes.size() : 0;
            return FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFileFailed(Path file, IOException unreadable) {
            return FileVisitResult.CONTINUE;
          }
        };
    Files.walkFileTree(tree, adder);
    return adder.total;
  }
}
