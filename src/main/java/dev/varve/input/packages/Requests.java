package dev.varve.input.packages;

import dev.varve.InputException;
import dev.varve.format.url.Url;
import dev.varve.recipe.Packages;
import java.util.List;

/** Validates the package names that a recipe passes to a package manager. */
final class Requests {
  private Requests() {}

  /** Refuses names that a tool would take for an option or, with apt, for a removal. */
  static List<String> checked(List<String> names) {
    for (String name : names) {
      if (name.isBlank() || name.startsWith("-") || name.endsWith("-") || name.contains("\n")) {
        throw new InputException(
            "'%s' is not a package: expected one line that neither starts nor ends with '-'"
                .formatted(Url.redact(name)));
      }
    }
    return names;
  }

  /** What is to be installed from a repository, rather than from a file. */
  static List<String> names(Packages packages) {
    return checked(packages.install()).stream().filter(name -> !Packages.isFile(name)).toList();
  }

  static boolean onlyUnpacks(Packages packages) {
    return packages.install().isEmpty() && !packages.unpack().isEmpty();
  }
}
