package dev.varve.inspect.check;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Iterables;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Globs;
import dev.varve.format.tar.Name;
import dev.varve.gpu.rocm.KernelFiles;
import dev.varve.gpu.rocm.Targets;
import dev.varve.inspect.Contents;
import dev.varve.recipe.FindingKind;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Finds the libraries that have kernel files, but none for one of an image's GPUs. */
final class KernelCoverage {
  /** The slices that the layers have of a library, shipped or not, and the first such layer. */
  private record Slices(String layer, Set<String> built) {}

  private final CheckedImage image;
  private final Map<KernelFiles.Library, Slices> libraries = new LinkedHashMap<>();

  KernelCoverage(CheckedImage image, Globs exempt) {
    this.image = image;
    for (CheckedLayer layer : image.layers()) {
      for (Name file : Iterables.concat(layer.index().listing().files(), layer.omitted())) {
        Optional<String> slice = KernelFiles.slice(file);
        Optional<KernelFiles.Library> library = slice.flatMap(unused -> KernelFiles.library(file));
        if (library.isPresent() && !exempt.matches(file)) {
          libraries
              .computeIfAbsent(library.get(), unused -> new Slices(layer.name(), new TreeSet<>()))
              .built
              .add(slice.orElseThrow());
        }
      }
    }
    libraries
        .keySet()
        .removeIf(
            library ->
                image.contents().resolve(library.folder()).isEmpty()
                    && files(library).findAny().isEmpty());
  }

  /** Every GPU that a library has kernel files for, shipped or not. */
  Set<String> slices() {
    return libraries.values().stream().flatMap(slices -> slices.built.stream()).collect(toSet());
  }

  List<Finding> check(Targets targets) {
    List<Finding> findings = new ArrayList<>();
    libraries.forEach(
        (library, slices) -> {
          Targets lacking = lacking(targets, shipped(image.contents(), library));
          if (!lacking.isEmpty()) {
            var severity = Finding.Severity.errorIf(files(library).anyMatch(image::countsOn));
            String name = library.name().toLowerCase(Locale.ROOT);
            String why = explain(library, slices.built, lacking);
            findings.add(
                new Finding(FindingKind.MISSING_KERNELS, severity, name, slices.layer, why));
          }
        });
    return findings;
  }

  private Stream<Name> files(KernelFiles.Library library) {
    return image.contents().binaries().keySet().stream().filter(library::isLoadedBy);
  }

  /** With the base's files too, to which a layer may add those of one more GPU. */
  private static Set<String> shipped(Contents contents, KernelFiles.Library library) {
    return contents.nodes().tailMap(library.folder()).entrySet().stream()
        .takeWhile(node -> node.getKey().startsWith(library.folder()))
        .filter(node -> node.getValue().item().entry().type() != Entry.Type.DIRECTORY)
        .flatMap(node -> KernelFiles.slice(node.getKey()).stream())
        .collect(toSet());
  }

  private static Targets lacking(Targets targets, Set<String> slices) {
    return targets.filter(
        target -> {
          Targets alone = new Targets(List.of(target));
          return slices.stream().noneMatch(slice -> KernelFiles.serves(slice, alone));
        });
  }

  private static String explain(KernelFiles.Library library, Set<String> built, Targets lacking) {
    String fault =
        "%s has no kernels for %s in %s".formatted(library.name(), lacking, library.folder());
    return lacking(lacking, built).isEmpty()
        ? fault + ": the image leaves them out. Add that folder to 'runtime', or do not delete it"
        : "%s; it has them for %s. Use a build of it for your GPU, or set HSA_OVERRIDE_GFX_VERSION to one of those that your GPU can pass for"
            .formatted(fault, String.join(", ", built));
  }
}
