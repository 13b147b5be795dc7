package dev.varve.recipe.stage;

import static com.google.common.io.Files.simplifyPath;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Iterables;
import dev.varve.format.oci.Json;
import dev.varve.recipe.dockerfile.Expansion;
import dev.varve.recipe.dockerfile.Instruction;
import dev.varve.recipe.plan.Environment;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A stage as far as its instructions have been read: its files, its variables and its
 * configuration.
 */
final class StageState {
  /** Begins the names of its layers. */
  final String label;

  final ObjectNode settings;
  final List<CompiledStages.HistoryLine> history = new ArrayList<>();

  /** Those of {@code ENV} and of {@code ARG}. */
  final Map<String, String> variables = new LinkedHashMap<>();

  private final char escape;
  FileOrigin.Rootfs files;
  String author = "";
  boolean hasOwnCommand;

  StageState(String label, FileOrigin.Rootfs files, ObjectNode settings, char escape) {
    this.label = label;
    this.files = new FileOrigin.Rootfs(label, files.image(), files.layers());
    this.settings = settings;
    this.escape = escape;
    for (JsonNode variable : settings.path("Env")) {
      String[] pair = variable.asText().split("=", 2);
      variables.put(pair[0], pair.length == 2 ? pair[1] : "");
    }
    if (!variables.containsKey("PATH")) {
      setEnv("PATH", Environment.DEFAULT_PATH);
    }
  }

  /** A stage that begins where this one ends. It inherits the arguments too. */
  StageState child(String called) {
    StageState child = new StageState(called, files, settings.deepCopy(), escape);
    variables.forEach(child.variables::putIfAbsent);
    child.history.addAll(history);
    child.author = author;
    return child;
  }

  String expand(String word) {
    return Expansion.word(word, escape, variables);
  }

  List<String> expandToWords(String word) {
    return Expansion.words(word, escape, variables);
  }

  void setEnv(String name, String value) {
    variables.put(name, value);
    List<String> all = new ArrayList<>(texts("Env"));
    int index = Iterables.indexOf(all, old -> (old + "=").startsWith(name + "="));
    if (index < 0) {
      all.add(name + "=" + value);
    } else {
      all.set(index, name + "=" + value);
    }
    settings.set("Env", Json.tree(all));
  }

  List<String> texts(String setting) {
    return settings.path(setting).valueStream().map(JsonNode::asText).toList();
  }

  String user() {
    return settings.path("User").asText("");
  }

  String absolute(String path) {
    return simplifyPath(
        path.startsWith("/") ? path : "/" + settings.path("WorkingDir").asText("") + "/" + path);
  }

  /** The words of a command. One that is not JSON is left to the stage's shell. */
  List<String> command(Instruction instruction) {
    return instruction.json()
        ? instruction.arguments()
        : inShell(String.join(" ", instruction.arguments()));
  }

  List<String> inShell(String script) {
    List<String> shell = texts("Shell").isEmpty() ? List.of("/bin/sh", "-c") : texts("Shell");
    return Stream.concat(shell.stream(), Stream.of(script)).toList();
  }
}
