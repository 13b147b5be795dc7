package dev.varve.builder.step;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.Varve;
import dev.varve.VarveException;
import dev.varve.format.tar.Entries;
import dev.varve.recipe.plan.Script;
import dev.varve.sandbox.Bash;
import dev.varve.sandbox.Command;
import dev.varve.sandbox.Sandbox;
import dev.varve.sandbox.Shell;
import dev.varve.sandbox.imagetest.StepGpus;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/**
 * The scripts that Varve puts into a step's sandbox, below {@code /varve}, and how it runs them.
 */
final class StepScripts {
  static final String PREPARATION = "/varve/preparation.sh";
  static final String LAYER = "/varve/layer.sh";
  static final String CHECK = "/varve/check.sh";
  private static final String HELPER = "/varve/container.sh";

  private StepScripts() {}

  static void install(Script script, Sandbox sandbox) throws IOException {
    Entries files =
        sink -> {
          sink.addFolder("src");
          sink.addFolder("varve");
          sink.addFile(HELPER, Varve.resource(StepScripts.class, "container.sh").getBytes(UTF_8));
          sink.addFile("/varve/steps.sh", Script.library().getBytes(UTF_8));
          sink.addFile(PREPARATION, script.preparation().getBytes(UTF_8));
          sink.addFile(LAYER, script.steps().getBytes(UTF_8));
          sink.addFile(CHECK, script.check().getBytes(UTF_8));
        };
    sandbox.copyIn("/", files);
  }

  /** A function of {@code container.sh} and its arguments, in Varve's own environment. */
  static Command helper(String... words) {
    return Bash.script("source " + HELPER, List.of(words));
  }

  /** Runs one of the layer's scripts; {@code what} names it in the error. */
  static void run(String file, String what, Shell shell) throws IOException {
    int status =
        shell.sandbox().exec(asLayer(shell, "run", List.of(file)), shell.log(), shell.log());
    if (status != 0) {
      throw new VarveException(what + " ended with exit code " + status + StepGpus.explain(shell));
    }
  }

  /** A function of {@code container.sh}, in the layer's environment. */
  static Command asLayer(Shell shell, String function, List<String> arguments) {
    return new Command(
        Stream.concat(Stream.of("/bin/bash", HELPER, function), arguments.stream()).toList(),
        shell.env(),
        "/");
  }
}
