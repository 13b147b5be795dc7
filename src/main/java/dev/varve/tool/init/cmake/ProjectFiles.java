package dev.varve.tool.init.cmake;

import java.util.List;

/** The files that a dry run may read, by their paths from the project's top. */
public interface ProjectFiles {
  /** Whether it is a file or a folder. */
  boolean has(String path);

  /** Empty if there is no such file. */
  String text(String path);

  /** The files whose last name matches, the topmost first. */
  List<String> named(String regex);
}
