package dev.varve.recipe.yaml;

import static com.google.common.io.Files.simplifyPath;
import static java.util.stream.Collectors.toSet;

import dev.varve.Sizes;
import dev.varve.gpu.rocm.Targets;
import dev.varve.recipe.Layer;
import dev.varve.recipe.Position;
import dev.varve.recipe.expr.Functions;
import dev.varve.recipe.expr.Scalar;
import dev.varve.recipe.expr.Table;
import dev.varve.recipe.schema.Grammar;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads a layer's keys, apart from those that {@link WorkReader} reads. */
final class LayerReader {
  private LayerReader() {}

  static Layer read(Instance instance, NeedsReader needs, Targets imageTargets) {
    Table layer = CondaReader.spelledOut(instance.body());
    Optional<Layer.Hip> hip = layer.enabled("hip").map(given -> hip(given, instance, imageTargets));
    return new Layer(
        instance.name(),
        instance.position(),
        instance.parameters(),
        needs.read(instance),
        hip,
        WorkReader.read(layer, instance.scope(), name -> needs.exporting(instance, name)),
        sandbox(layer, hip.map(Layer.Hip::targets).orElse(imageTargets)),
        output(layer),
        resources(layer),
        SettingsReader.read(layer));
  }

  private static Layer.Hip hip(Table hip, Instance instance, Targets imageTargets) {
    Targets targets = hip.get("targets").map(Functions::targets).orElse(imageTargets);
    if (targets.isEmpty()) {
      Position place = instance.position();
      throw place.error(
          "layer '%s' compiles for GPUs, but has no targets; add a line like 'targets: [gfx90a, gfx1100]' to the image file, or pass --targets"
              .formatted(instance.name()));
    }
    return new Layer.Hip(targets, globs(hip, "exempt"));
  }

  private static Targets simulatedGpus(Table gpu, Targets usual) {
    if (gpu.text("kind")
        .filter(kind -> kind.oneOf(List.of("simulated", "none")).equals("none"))
        .isPresent()) {
      return Targets.NONE;
    }
    Targets gpus =
        gpu.get("targets")
            .map(Functions::targets)
            .orElse(usual)
            .filter(target -> !target.isPortable());
    if (gpus.isEmpty()) {
      throw gpu.error(
          "there is no GPU to simulate; add a line like 'targets: [gfx90a, gfx1100]' to the image file, or pass --targets");
    }
    return gpus;
  }

  private static Layer.SandboxOptions sandbox(Table layer, Targets targets) {
    return new Layer.SandboxOptions(
        layer.flag("network", false),
        layer.texts("devices").stream().map(Scalar::absolutePath).toList(),
        layer.table("gpu").map(gpu -> simulatedGpus(gpu, targets)).orElse(Targets.NONE),
        layer.texts("secrets").stream()
            .map(name -> name.matching(Grammar.NAME, Grammar.A_NAME))
            .toList(),
        layer
            .tableOrEmpty("caches")
            .read((name, folder) -> simplifyPath(folder.single().absolutePath())),
        layer.flag("ccache", false));
  }

  private static Layer.Output output(Table layer) {
    if (layer.has("include") && layer.texts("include").isEmpty()) {
      throw layer
          .get("include")
          .orElseThrow()
          .error("'include' names no file; write / for all of them");
    }
    return new Layer.Output(
        globs(layer, "include"),
        globs(layer, "exclude"),
        layer.get("runtime").map(given -> runtime(layer)),
        layer.texts("export").stream().map(WorkReader::glob).toList(),
        Stream.of("include", "exclude", "runtime")
            .flatMap(key -> layer.texts(key).stream())
            .filter(pattern -> !pattern.origin().builtIn())
            .map(WorkReader::glob)
            .collect(toSet()));
  }

  private static List<String> runtime(Table layer) {
    return layer.texts("runtime").stream()
        .map(item -> item.text().equals(Layer.Output.NEEDED) ? item.text() : glob(item))
        .toList();
  }

  private static Layer.Resources resources(Table layer) {
    Table memory = layer.tableOrEmpty("memory");
    Layer.Resources usual = Layer.Resources.DEFAULT;
    long compile = memory.text("compile").map(LayerReader::perJob).orElse(usual.compileMemory());
    return new Layer.Resources(
        compile,
        memory.text("link").map(LayerReader::perJob).orElse(Math.max(compile, usual.linkMemory())),
        layer
            .text("cores")
            .map(cores -> cores.oneOf(List.of("physical", "logical")).equals("physical"))
            .orElse(false),
        layer.text("size").map(size -> size.parse(Sizes::parse)).orElse(0L));
  }

  private static long perJob(Scalar text) {
    long bytes = text.parse(Sizes::parse);
    if (bytes < 1_000_000) {
      throw text.error("no job runs in " + Sizes.format(bytes) + "; add a unit, as in 4GB");
    }
    return bytes;
  }

  private static List<String> globs(Table table, String key) {
    return table.texts(key).stream().map(LayerReader::glob).toList();
  }

  /** A pattern of files in the image. A relative one would quietly match at the root alone. */
  private static String glob(Scalar pattern) {
    if (!pattern.text().startsWith("/") && !pattern.text().startsWith("**")) {
      throw pattern.error(
          "'%s' is not absolute; start it with '/', or with '**/' to match in any folder"
              .formatted(pattern.text()));
    }
    return WorkReader.glob(pattern);
  }
}
