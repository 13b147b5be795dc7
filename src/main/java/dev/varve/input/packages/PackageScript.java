package dev.varve.input.packages;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.varve.Varve;
import dev.varve.VarveException;
import dev.varve.format.url.Url;
import dev.varve.recipe.Packages;
import dev.varve.sandbox.Command;
import dev.varve.sandbox.Shell;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.commons.io.output.CloseShieldOutputStream;
import org.apache.commons.io.output.TeeOutputStream;

/**
 * One of this package's shell scripts. Its standard output is its result; its standard error goes
 * to the log.
 *
 * @param purpose completes "could not ..."
 */
record PackageScript(String purpose, String text, Map<String, String> env) {
  private static final Pattern COMPLAINT =
      Pattern.compile("(?:E|Error|ERROR|error|Failed to resolve the transaction): *(\\S.*)");

  /** Joins resource files, so that the earlier ones can define functions for the last. */
  static PackageScript of(String purpose, String... resources) {
    StringBuilder text = new StringBuilder();
    for (String resource : resources) {
      text.append(Varve.resource(PackageScript.class, resource));
    }
    return new PackageScript(purpose, text.toString(), Map.of());
  }

  /** Calls the function of a resource that the first argument names. */
  static PackageScript call(String purpose, String resource) {
    return new PackageScript(
        purpose, of(purpose, resource).text + "\numask 022\n\"$@\"\n", Map.of());
  }

  PackageScript with(String variable, String value) {
    Map<String, String> more = new HashMap<>(env);
    more.put(variable, value);
    return new PackageScript(purpose, text, more);
  }

  /** Sets the variables that {@code preferences.sh} reads. */
  PackageScript with(Packages.Preferences preferences) {
    return with("VARVE_OPTIONAL", String.join("\n", preferences.optional()))
        .with("VARVE_HOLD", String.join("\n", preferences.hold()));
  }

  /** Sets the variable that {@code local-packages.sh} reads. */
  PackageScript withFilesOf(Packages packages) {
    return with(
        "VARVE_FILES", packages.install().stream().filter(Packages::isFile).collect(joining("\n")));
  }

  String run(Shell shell, List<String> arguments) throws IOException {
    List<String> words = new ArrayList<>(List.of("bash", "-euo", "pipefail", "-c", text, "varve"));
    words.addAll(arguments);
    Map<String, String> variables = new HashMap<>(shell.env());
    variables.putAll(env);
    ByteArrayOutputStream result = new ByteArrayOutputStream();
    ByteArrayOutputStream errors = new ByteArrayOutputStream();
    OutputStream logged = new TeeOutputStream(errors, CloseShieldOutputStream.wrap(shell.log()));
    int status = shell.sandbox().exec(new Command(words, variables, "/"), result, logged);
    if (status != 0) {
      throw new VarveException(
          "could not " + purpose + ": " + cause(errors.toString(UTF_8), status));
    }
    return result.toString(UTF_8);
  }

  /** The first error is the cause; what follows it is mostly consequence. */
  static String cause(String errors, int status) {
    return errors
        .lines()
        .map(COMPLAINT::matcher)
        .filter(line -> line.matches())
        .map(line -> Url.redact(line.group(1).strip()))
        .findFirst()
        .orElse("exit code " + status);
  }
}
