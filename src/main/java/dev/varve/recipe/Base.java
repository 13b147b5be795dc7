package dev.varve.recipe;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Where an image's lowest layers come from. Paths are absolute. */
public sealed interface Base {

  /** The name of this kind of base in cache keys, which no release may change. */
  String kind();

  record Registry(String reference) implements Base {
    @Override
    public String kind() {
      return "Registry";
    }
  }

  record Daemon(String reference) implements Base {
    @Override
    public String kind() {
      return "Daemon";
    }
  }

  record Layout(Path folder, Optional<String> tag) implements Base {
    @Override
    public String kind() {
      return "Layout";
    }
  }

  record Archive(Path file) implements Base {
    @Override
    public String kind() {
      return "Archive";
    }
  }

  record Rootfs(Path file) implements Base {
    @Override
    public String kind() {
      return "Rootfs";
    }
  }

  /** A Debian system made from signed packages. */
  record Bootstrap(String suite, List<String> components) implements Base {
    @Override
    public String kind() {
      return "Bootstrap";
    }
  }
}
