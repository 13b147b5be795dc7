package dev.varve.recipe.source;

import dev.varve.format.oci.Digest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** An image as a recipe or a command line names it. In a recipe, paths are absolute. */
public sealed interface Base {
  /** Its name in a lock and an SBOM: what was asked for, with no path of this machine. */
  String describe();

  /** The name by which an engine finds it, if it has one; {@code locked} is what a lock pins. */
  default Optional<String> engineName(Optional<Digest> locked) {
    return Optional.empty();
  }

  record Registry(String reference) implements Base {
    @Override
    public String describe() {
      return reference;
    }

    @Override
    public Optional<String> engineName(Optional<Digest> locked) {
      return Optional.of(
          locked.isEmpty() || reference.contains("@") ? reference : reference + "@" + locked.get());
    }
  }

  record Daemon(String reference) implements Base {
    @Override
    public String describe() {
      return "docker-daemon:" + reference;
    }

    @Override
    public Optional<String> engineName(Optional<Digest> locked) {
      return Optional.of(reference);
    }
  }

  record Layout(Path folder, Optional<String> tag) implements Base {
    /**
     * Reads {@code DIR[:TAG]}, if that names a folder below {@code parent}. Both parts may hold
     * colons, so the disk decides where the folder ends.
     */
    public static Optional<Layout> find(String text, Path parent) {
      if (Files.isDirectory(parent.resolve(text))) {
        return Optional.of(new Layout(parent.resolve(text), Optional.empty()));
      }
      for (int colon = text.indexOf(':', 1); colon > 0; colon = text.indexOf(':', colon + 1)) {
        Path folder = parent.resolve(text.substring(0, colon));
        if (Files.exists(folder.resolve("oci-layout"))) {
          return Optional.of(new Layout(folder, Optional.of(text.substring(colon + 1))));
        }
      }
      return Optional.empty();
    }

    @Override
    public String describe() {
      return "oci:" + folder.getFileName() + tag.map(name -> ":" + name).orElse("");
    }
  }

  record Archive(Path file) implements Base {
    @Override
    public String describe() {
      return "docker-archive:" + file.getFileName();
    }
  }

  record Rootfs(Path file) implements Base {
    @Override
    public String describe() {
      return "rootfs:" + file.getFileName();
    }
  }

  /** A Debian system made from signed packages. */
  record Bootstrap(String suite, List<String> components) implements Base {
    @Override
    public String describe() {
      return "bootstrap:" + suite + " " + String.join(",", components);
    }
  }
}
