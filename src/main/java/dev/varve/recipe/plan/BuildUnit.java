package dev.varve.recipe.plan;

import java.util.List;
import java.util.stream.Stream;

/**
 * What {@code --only} can name: the base, a layer, one GPU's code of a layer, or the work on the
 * whole image.
 */
public sealed interface BuildUnit {
  BuildUnit BASE = new BaseImage();
  BuildUnit LINKER_CACHE = new Finishing("ld.so.cache");
  BuildUnit TESTS = new Finishing("image:tests");

  /** What users call it. */
  String name();

  static BuildUnit parse(String name) {
    int at = name.indexOf('@');
    if (at >= 0) {
      return new GpuJob(name.substring(0, at), name.substring(at + 1));
    }
    return Stream.of(LINKER_CACHE, TESTS)
        .filter(unit -> unit.name().equals(name))
        .findFirst()
        .orElseGet(() -> parsePinned(name));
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

  /** The work on the whole image, under the name of its last part. */
  record Finishing(String name) implements BuildUnit {}
}
