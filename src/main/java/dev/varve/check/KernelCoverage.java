package dev.varve.check;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Iterables;
import dev.varve.inspect.Contents;
import dev.varve.recipe.FindingKind;
import dev.varve.rocm.KernelFiles;
import dev.varve.rocm.Targets;
import dev.varve.tar.Entry;
import dev.varve.tar.Name;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Finds the libraries that have kernel files, but none for one of an image's GPUs. */
final class KernelCoverage {
  /** The slices that the layers have of a library, shipped or not, and the first such layer. */
  private record Slices(String layer, Set<String> built) {}

  private KernelCoverage() {}

  static List<Finding> check(Contents contents, List<CheckedLayer> layers, Targets targets) {
    Map<KernelFiles.Library, Slices> libraries = new LinkedHashMap<>();
    for (CheckedLayer layer : targets.isEmpty() ? List.<CheckedLayer>of() : layers) {
      for (Name file : Iterables.concat(layer.index().listing().files(), layer.omitted())) {
        Optional<String> slice = KernelFiles.slice(file);
        Optional<KernelFiles.Library> library = slice.flatMap(unused -> KernelFiles.library(file));
        if (library.isPresent()) {
          libraries
              .computeIfAbsent(library.get(), unused -> new Slices(layer.name(), new TreeSet<>()))
              .built
              .add(slice.orElseThrow());
        }
      }
    }
    List<Finding> findings = new ArrayList<>();
    libraries.forEach(
        (library, slices) -> {
          Targets lacking = lacking(targets, shipped(contents, library));
          if (!lacking.isEmpty() && isInImage(contents, library)) {
            String subject = library.name().toLowerCase(Locale.ROOT);
            String message = explain(library, slices.built, lacking);
            findings.add(new Finding(FindingKind.MISSING_KERNELS, subject, slices.layer, message));
          }
        });
    return findings;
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

  private static boolean isInImage(Contents contents, KernelFiles.Library library) {
    String file = "lib" + library.name().toLowerCase(Locale.ROOT);
    return contents.resolve(library.folder()).isPresent()
        || contents.binaries().keySet().stream().anyMatch(name -> name.fileName().startsWith(file));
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
