package dev.varve.recipe.yaml;

import dev.varve.recipe.Position;
import dev.varve.recipe.expr.Scalar;
import dev.varve.recipe.expr.Table;
import dev.varve.recipe.expr.Value;
import dev.varve.recipe.schema.Grammar;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * An image file as written, merged with the files that it extends.
 *
 * @param keys all but {@code extends} and {@code layers}
 * @param layers by name, in the order listed
 * @param files those that were read, or would have been if they existed
 */
record ImageDocument(Table keys, Map<String, Definition> layers, List<Path> files) {
  /** {@code tree} is what the file holds. */
  static ImageDocument read(Path file, Value tree) throws IOException {
    return read(file, tree, new HashSet<>());
  }

  private static ImageDocument read(Path file, Value tree, Set<Path> reading) throws IOException {
    reading.add(file.toRealPath());
    Table own = Grammar.IMAGE.check(tree);
    Optional<Scalar> parent = own.text("extends");
    if (parent.isEmpty()) {
      return new ImageDocument(Table.empty(own.origin()), Map.of(), List.of())
          .extendedBy(own, List.of(file));
    }
    Path parentFile = ShippedImages.find(parent.get());
    if (reading.contains(parentFile.toRealPath())) {
      throw parent.get().error("extending '" + parent.get().text() + "' leads back to this file");
    }
    // A file of that name would come before a shipped image.
    Path beside = own.origin().folder().resolve(parent.get().text());
    ImageDocument inherited = read(parentFile, Yaml.read(parentFile), reading);
    if (!parentFile.equals(beside.normalize())) {
      // A shipped image is part of Varve, and was read from a temporary copy.
      inherited = new ImageDocument(inherited.keys, inherited.layers, List.of());
    }
    return inherited.extendedBy(own, List.of(file, beside));
  }

  private ImageDocument extendedBy(Table file, List<Path> paths) throws IOException {
    List<Path> read = new ArrayList<>(files);
    read.addAll(paths);
    Map<String, Definition> all = new LinkedHashMap<>(layers);
    Map<String, Position> places = new HashMap<>();
    for (Table entry : file.tables("layers")) {
      Definition layer = Definition.read(entry);
      Definition.hostFile(entry).ifPresent(read::add);
      Position first = places.put(layer.name(), entry.origin().position());
      if (first != null) {
        throw entry.error(
            "the layer on line %d is called '%s' too; give one another 'name'"
                .formatted(first.line(), layer.name()));
      }
      all.merge(layer.name(), layer, Definition::overriddenBy);
    }
    // A base is replaced whole: half of one kind and half of another is no base.
    Table inherited =
        keys.without(Stream.of("base", "runtime-base").filter(file::has).toArray(String[]::new));
    return new ImageDocument(
        Grammar.IMAGE.merge(inherited, file.without("extends", "layers"), false), all, read);
  }
}
