package dev.varve.cli;

import dev.varve.recipe.schema.Schema;
import picocli.CommandLine;

@CommandLine.Command(
    name = "schema",
    description = "Print the JSON Schema of image and layer files, for editors.",
    footerHeading = "%nExamples:%n",
    footer = "  varve schema > image.schema.json")
final class SchemaCommand implements Runnable {
  private final Host host;

  SchemaCommand(Host host) {
    this.host = host;
  }

  @Override
  public void run() {
    host.out().println(Schema.json());
  }
}
