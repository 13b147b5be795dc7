package dev.varve.tool.init;

import dev.varve.Varve;
import java.util.List;

/** The pieces of shell that {@code init} puts into an image file. */
final class Snippets {
  private Snippets() {}

  /** Without the comments at its head, which are about the resource. */
  static List<String> lines(String name) {
    return Varve.resource(Snippets.class, name)
        .lines()
        .dropWhile(line -> line.startsWith("#"))
        .toList();
  }
}
