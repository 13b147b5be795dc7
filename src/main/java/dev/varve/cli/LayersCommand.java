package dev.varve.cli;

import dev.varve.cli.report.Formats;
import dev.varve.format.oci.Json;
import dev.varve.recipe.yaml.Library;
import dev.varve.recipe.yaml.Parameter;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
    name = "layers",
    description = "List the built-in layers, or show one layer's parameters.",
    footer = {"  varve layers", "  varve layers rocm --json"})
final class LayersCommand extends Subcommand {
  @Parameters(paramLabel = "NAME", arity = "0..1", description = "A layer, as 'uses' names it.")
  private @Nullable String name;

  @Option(names = "--json", description = "Print JSON: a list of layers, or the one named.")
  private boolean json;

  @Override
  public Integer call() throws IOException {
    if (name != null && json) {
      out().println(Json.pretty(json(Library.layer(name))));
    } else if (name != null) {
      show(Library.layer(name));
    } else if (json) {
      out().println(Json.pretty(Library.layers().stream().map(LayersCommand::json).toList()));
    } else {
      List<List<String>> rows =
          Library.layers().stream()
              .map(layer -> List.of(layer.name(), layer.description()))
              .toList();
      out().print(Formats.table(rows));
    }
    return 0;
  }

  private void show(Library.Item layer) {
    out().println(layer.name() + ": " + layer.description());
    for (Parameter parameter : layer.parameters()) {
      out().println("\n  " + parameter.name() + (parameter.required() ? " (required)" : ""));
      out().println("      " + parameter.description());
      if (!parameter.choices().isEmpty()) {
        out().println("      One of: " + String.join(", ", parameter.choices()));
      }
      if (!defaultOf(parameter).isEmpty()) {
        out().println("      Default: " + defaultOf(parameter));
      }
    }
  }

  /** A default as a layer file would write it; empty if there is none. */
  static String defaultOf(Parameter parameter) {
    String items = String.join(", ", parameter.defaults());
    return parameter.type() == Parameter.Type.LIST ? "[" + items + "]" : items;
  }

  private static Map<String, Object> json(Library.Item layer) {
    return Map.of(
        "name", layer.name(),
        "description", layer.description(),
        "parameters", layer.parameters().stream().map(LayersCommand::json).toList());
  }

  private static Map<String, Object> json(Parameter parameter) {
    return Map.of(
        "name", parameter.name(),
        "type", parameter.type().name().toLowerCase(Locale.ROOT),
        "description", parameter.description(),
        "default",
            parameter.type() == Parameter.Type.LIST ? parameter.defaults() : defaultOf(parameter),
        "required", parameter.required(),
        "choices", parameter.choices());
  }
}
