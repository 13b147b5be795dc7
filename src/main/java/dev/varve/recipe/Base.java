package dev.varve.recipe;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Where an image's lowest layers come from. Paths are absolute. */
public sealed interface Base {
  /** Reads a base from one line of text, whose paths are relative to {@code folder}. */
  static Base parse(String text, Path folder) {
    return BaseReader.parse(text, folder);
  }

  record Registry(String reference) implements Base {}

  record Daemon(String reference) implements Base {}

  record Layout(Path folder, Optional<String> tag) implements Base {}

  record Archive(Path file) implements Base {}

  record Rootfs(Path file) implements Base {}

  /** A Debian system made from signed packages. */
  record Bootstrap(String suite, List<String> components) implements Base {}
}
