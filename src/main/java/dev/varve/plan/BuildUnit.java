package dev.varve.plan;

import java.util.List;

/**
 * What {@code --only} can name: the base, a layer, one GPU's code of a layer, or the linker cache.
 */
public sealed interface BuildUnit {
  BuildUnit BASE = new BaseImage();
  BuildUnit LINKER_CACHE = new Finishing();

  /** What users call it. */
  String name();

  static BuildUnit parse(String name) {
    int at = name.indexOf('@');
    if (at >= 0) {
      return new GpuJob(name.substring(0, at), name.substring(at + 1));
    }
    return name.equals(LINKER_CACHE.name()) ? LINKER_CACHE : parsePinned(name);
  }

  /** For {@code lock --update}: the linker cache has no pins. */
  static BuildUnit parsePinned(String name) {
    return name.equals(BASE.name()) ? BASE : new RecipeLayer(name);
  }

  /** The names of the layers among some units. A recipe may call one of its layers "base" too. */
  static List<String> layers(List<BuildUnit> units, Graph graph) {
    return units.stream()
        .filter(unit -> unit instanceof RecipeLayer || graph.has(unit.name()))
        .map(BuildUnit::name)
        .toList();
  }

  /** The image's base. */
  record BaseImage() implements BuildUnit {
    @Override
    public String name() {
      return "base";
    }
  }

  /** One of the recipe's layers. */
  record RecipeLayer(String name) implements BuildUnit {}

  /** Fills the cache with one GPU's code of a {@code hip} layer, and makes no layer. */
  record GpuJob(String layer, String gpu) implements BuildUnit {
    @Override
    public String name() {
      return layer + "@" + gpu;
    }
  }

  /** The work on the whole image, which ends in the layer that holds the linker cache. */
  record Finishing() implements BuildUnit {
    @Override
    public String name() {
      return "ld.so.cache";
    }
  }
}
