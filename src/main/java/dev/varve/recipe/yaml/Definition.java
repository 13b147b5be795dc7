package dev.varve.recipe.yaml;

import dev.varve.recipe.expr.Origin;
import dev.varve.recipe.expr.Scalar;
import dev.varve.recipe.expr.Table;
import dev.varve.recipe.schema.Grammar;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A layer as it is listed in an image.
 *
 * @param sheets what was written about it, each overriding those before: its layer file, its entry
 *     under {@code layers}, and the entries of image files that extend that one
 */
record Definition(String name, Origin origin, Optional<String> uses, List<Table> sheets) {
  static Definition read(Table entry) throws IOException {
    Optional<Scalar> uses = entry.text("uses");
    String name =
        entry
            .text("name")
            .or(() -> uses.map(file -> file.with(file.text().replaceAll("^.*/|\\.ya?ml$", ""))))
            .orElseThrow(() -> entry.error("a layer needs 'name' or 'uses'"))
            .matching(Grammar.NAME, Grammar.A_NAME);
    List<Table> sheets = uses.isPresent() ? List.of(layerFile(uses.get()), entry) : List.of(entry);
    return new Definition(name, entry.origin(), uses.map(Scalar::text), sheets);
  }

  /** The layer file that an entry uses, unless that is built in. */
  static Optional<Path> hostFile(Table entry) {
    return entry.text("uses").filter(Definition::isFile).map(Scalar::hostFile);
  }

  private static boolean isFile(Scalar uses) {
    return uses.text().matches(".*(/.*|\\.ya?ml)");
  }

  private static Table layerFile(Scalar uses) throws IOException {
    return isFile(uses) ? Grammar.LAYER_FILE.check(Yaml.read(uses.hostFile())) : Library.read(uses);
  }

  /** Applies an entry of the same name. One that uses another layer file starts afresh. */
  Definition overriddenBy(Definition later) {
    if (later.uses.isPresent() && !later.uses.equals(uses)) {
      return later;
    }
    List<Table> all = new ArrayList<>(sheets);
    all.add(later.sheets.get(later.sheets.size() - 1));
    return new Definition(name, later.origin, uses, all);
  }

  /** The sheets as one, for the keys that no case can change. */
  Table merged() {
    return sheets.stream()
        .reduce(Table.empty(origin), (under, over) -> Grammar.LAYER.merge(under, over, false));
  }
}
