package dev.varve.inspect.check;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import dev.varve.format.tar.Name;
import dev.varve.inspect.Linker;
import dev.varve.recipe.FindingKind;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the shared libraries that the loader would look for in vain. */
public final class MissingLibraries {
  /**
   * A shared library that the loader would not find.
   *
   * @param file the program or library that was loaded
   * @param neededBy the file that names the library: {@code file}, or one that it loads
   * @param foundAt where the library lies, off the search path
   * @param fatal false for a plug-in whose host program may have loaded the library already
   */
  public record Unresolved(
      String file,
      String library,
      String neededBy,
      @Nullable String foundAt,
      boolean needsLdconfig,
      boolean fatal) {}

  private MissingLibraries() {}

  /**
   * Each file answers for what it names. A program also answers for its libraries' libraries that
   * lie off the search path, since nothing that is loaded before it could supply them.
   */
  static List<Unresolved> of(CheckedImage image, Name file) {
    boolean program = requireNonNull(image.linkages().get(file)).interpreter().isPresent();
    List<Unresolved> unresolved = new ArrayList<>();
    for (Linker.Miss miss : image.load(file).misses()) {
      Optional<Name> elsewhere = image.linker().anywhere(miss.library());
      if (miss.neededBy().equals(file) || (program && elsewhere.isPresent())) {
        unresolved.add(
            new Unresolved(
                file.toString(),
                miss.library(),
                miss.neededBy().toString(),
                elsewhere.map(Name::toString).orElse(null),
                image.linker().awaitsLdconfig(miss.library()),
                program || elsewhere.isEmpty()));
      }
    }
    return unresolved;
  }

  static Stream<LoaderFault> faults(CheckedImage image, Name file) {
    List<LoaderFault> faults = new ArrayList<>();
    for (Unresolved miss : Iterables.filter(of(image, file), Unresolved::fatal)) {
      String need = miss.library() + ", " + explain(image, miss);
      faults.add(new LoaderFault(FindingKind.MISSING_LIBRARY, miss.library(), file, need));
    }
    return faults.stream();
  }

  private static String explain(CheckedImage image, Unresolved miss) {
    if (miss.foundAt() != null) {
      return "which is off the search path, at "
          + miss.foundAt()
          + ". Add its folder to LD_LIBRARY_PATH under 'paths', or to /etc/ld.so.conf.d";
    }
    return image.layers().stream()
        .flatMap(layer -> addition(layer, miss.library()).stream())
        .findFirst()
        .map(addition -> "which is left out. Add " + addition)
        .orElse(
            "which is not in the image. Add its package to a layer that ships (under 'packages: {runtime: ...}' for --runtime)");
  }

  /** What to add where, if a layer has the library and leaves it out. */
  private static Optional<String> addition(CheckedLayer layer, String library) {
    return layer.omitted().stream()
        .filter(name -> name.fileName().startsWith(library))
        .min(Comparator.naturalOrder())
        .map(name -> name + "* to the 'runtime' of " + layer.name());
  }
}
