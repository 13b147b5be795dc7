package dev.varve.recipe;

import java.nio.file.Path;
import java.util.List;

/** What describes one image: an image file, or a Dockerfile. */
public interface BuildFile {
  Path path();

  /** What the image is called where nothing else names it. */
  String name();

  /** The name of this cell of a matrix; empty if there is no matrix. */
  String cell();

  /** What to call the image where a name has no tag. */
  List<String> tags();

  /** The files that it was read from, and those that would take their place. */
  List<Path> files();

  /** Where its lock file is, or would be. */
  Path lockPath();
}
