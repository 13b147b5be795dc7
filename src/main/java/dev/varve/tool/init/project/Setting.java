package dev.varve.tool.init.project;

/**
 * A value for one of a project's options or environment variables.
 *
 * @param value as an image file writes it, so it may be an expression
 * @param reason for the comment beside it
 */
public record Setting(String name, String value, String reason) {
  static Setting hipSwitch(String name, String value) {
    return new Setting(name, value, "turns HIP on");
  }

  /** Gives it the image's targets, separated as in this example of its value. */
  static Setting targets(String name, String example) {
    String separator = example.contains(",") ? "," : example.strip().contains(" ") ? " " : ";";
    return new Setting(name, "${{ join(targets, '" + separator + "') }}", "takes the GPUs");
  }
}
