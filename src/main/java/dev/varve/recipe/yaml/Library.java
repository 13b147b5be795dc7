package dev.varve.recipe.yaml;

import dev.varve.Varve;
import dev.varve.recipe.Position;
import dev.varve.recipe.expr.Origin;
import dev.varve.recipe.expr.Scalar;
import dev.varve.recipe.expr.Spelling;
import dev.varve.recipe.expr.Table;
import dev.varve.recipe.schema.Grammar;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** The layer files that are built into Varve. */
public final class Library {
  private static final String FOLDER = "layers";
  private static final String EXTENSION = ".yaml";

  /** A built-in layer, as {@code varve layers} shows it. */
  public record Item(String name, String description, List<Parameter> parameters) {}

  private Library() {}

  /** Every layer, by name. */
  public static List<Item> layers() throws IOException {
    Origin origin = Origin.ofOption("layers");
    return BundledFiles.names(FOLDER).stream()
        .map(name -> describe(name, parse(new Scalar(name, origin))))
        .toList();
  }

  /** One layer; an unknown name is an error that suggests the nearest. */
  public static Item layer(String name) throws IOException {
    return describe(name, read(new Scalar(name, Origin.ofOption("layers"))));
  }

  static Table read(Scalar name) throws IOException {
    if (!Grammar.NAME.matcher(name.text()).matches()
        || Varve.class.getResource(resource(name)) == null) {
      String hint = Spelling.hint(name.text(), BundledFiles.names(FOLDER));
      throw name.error("no built-in layer is called '" + name.text() + "'" + hint);
    }
    return parse(name);
  }

  /** A built-in layer has no folder, so its paths are relative to the file that uses it. */
  private static Table parse(Scalar name) {
    Origin origin = new Origin(new Position(resource(name), 0), name.origin().folder(), true);
    return Grammar.LAYER_FILE.check(
        Yaml.parse(Varve.resource(Varve.class, resource(name)), origin));
  }

  private static String resource(Scalar name) {
    return FOLDER + "/" + name.text() + EXTENSION;
  }

  private static Item describe(String name, Table layer) {
    List<Parameter> parameters = new ArrayList<>();
    Table declared = layer.tableOrEmpty("parameters");
    declared.forEach((key, declaration) -> parameters.add(Parameter.of(key, (Table) declaration)));
    return new Item(name, layer.string("description").orElse(""), List.copyOf(parameters));
  }
}
