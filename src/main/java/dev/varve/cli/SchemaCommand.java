package dev.varve.cli;

import dev.varve.recipe.schema.Schema;
import picocli.CommandLine;

@CommandLine.Command(
    name = "schema",
    description = "Print the JSON Schema of image and layer files, for editors.",
    footer = "  varve schema > image.schema.json")
final class SchemaCommand extends Subcommand {
  @Override
  public Integer call() {
    out().println(Schema.json());
    return 0;
  }
}
