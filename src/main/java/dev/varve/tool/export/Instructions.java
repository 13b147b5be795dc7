package dev.varve.tool.export;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Maps;
import dev.varve.InputException;
import dev.varve.builder.pipeline.OpenRecipe;
import dev.varve.format.oci.ImageConfig;
import dev.varve.format.oci.Json;
import dev.varve.format.url.Url;
import dev.varve.recipe.Healthcheck;
import dev.varve.recipe.Recipe;
import dev.varve.recipe.Settings;
import dev.varve.recipe.plan.Environment;
import dev.varve.recipe.plan.Graph;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;

/** Writes {@code ENV}, {@code ENTRYPOINT} and the like, except what a named base passes on. */
final class Instructions {
  private final StringBuilder text = new StringBuilder();

  private Instructions() {}

  static String of(OpenRecipe open, Graph graph) {
    Recipe recipe = open.recipe();
    ImageConfig config = open.base().config();
    Instructions instructions = new Instructions();
    Map<String, String> inherited = open.baseName().isPresent() ? config.environment() : Map.of();
    var variables =
        Environment.ofImage(config.environment(), graph, recipe, /* onRuntimeBase= */ false);
    Maps.filterEntries(variables, one -> !one.getValue().equals(inherited.get(one.getKey())))
        .forEach((name, value) -> instructions.pair("ENV", name, value));
    if (open.baseName().isEmpty()) {
      instructions.repeat(config.settings());
    }
    // The stages ran as root.
    instructions.word("USER", config.settings().path("User").asText());
    graph.shipped().forEach(node -> instructions.apply(node.layer().settings()));
    instructions.apply(recipe.settings());
    return instructions.text.toString();
  }

  private void repeat(JsonNode base) {
    base.path("Labels")
        .properties()
        .forEach(label -> pair("LABEL", label.getKey(), label.getValue().asText()));
    base.path("ExposedPorts").fieldNames().forEachRemaining(port -> word("EXPOSE", port));
    base.path("Volumes").fieldNames().forEachRemaining(this::volume);
    word("STOPSIGNAL", base.path("StopSignal").asText());
    if (!base.path("Healthcheck").path("Test").isEmpty()) {
      healthcheck(
          Json.read(
              Json.bytes(base.get("Healthcheck")), Healthcheck.class, "the base's health check"));
    }
    word("WORKDIR", base.path("WorkingDir").asText());
    if (!base.path("Entrypoint").isEmpty()) {
      json("ENTRYPOINT", base.path("Entrypoint"));
    }
    if (!base.path("Cmd").isEmpty()) {
      json("CMD", base.path("Cmd"));
    }
  }

  private void apply(Settings settings) {
    new TreeMap<>(settings.labels())
        .forEach((name, value) -> pair("LABEL", name, Url.redact(value)));
    settings.ports().forEach(port -> word("EXPOSE", port));
    settings.volumes().forEach(this::volume);
    settings.stopSignal().ifPresent(signal -> word("STOPSIGNAL", signal));
    settings.healthcheck().ifPresent(this::healthcheck);
    settings.workdir().ifPresent(folder -> word("WORKDIR", folder));
    settings.user().ifPresent(user -> word("USER", user));
    settings.entrypoint().ifPresent(words -> json("ENTRYPOINT", words));
    // Docker drops only a CMD that was inherited, and not one from the same stage.
    if (settings.entrypoint().isPresent() && settings.command().isEmpty()) {
      json("CMD", List.of());
    }
    settings.command().ifPresent(words -> json("CMD", words));
  }

  /** Docker expands variables and quotes here, even in JSON. */
  private void volume(String folder) {
    json("VOLUME", List.of(folder.replaceAll("[\\\\\"'$]", "\\\\$0")));
  }

  private void healthcheck(Healthcheck check) {
    String kind = check.test().get(0);
    if (kind.equals("NONE")) {
      line("HEALTHCHECK", kind);
      return;
    }
    String instruction =
        "HEALTHCHECK"
            + time("interval", check.interval())
            + time("timeout", check.timeout())
            + time("start-period", check.startPeriod())
            + time("start-interval", check.startInterval())
            + (check.retries() == 0 ? "" : " --retries=" + check.retries())
            + " CMD";
    List<String> words = check.test().subList(1, check.test().size());
    String shell = String.join(" ", words);
    if (kind.equals("CMD")) {
      json(instruction, words);
    } else if (shell.matches("[\\w/.].*[^\\\\\\s]")) {
      line(instruction, shell);
    } else {
      json(instruction, List.of("/bin/sh", "-c", shell));
    }
  }

  private static String time(String option, long nanoseconds) {
    long millis = TimeUnit.NANOSECONDS.toMillis(nanoseconds);
    String text = millis % 1000 == 0 ? millis / 1000 + "s" : millis + "ms";
    return millis == 0 ? "" : " --" + option + "=" + text;
  }

  private void pair(String instruction, String name, String value) {
    String what = instruction + " " + name;
    line(instruction, quote(name, what) + "=" + quote(value, what));
  }

  private void word(String instruction, String value) {
    if (!value.isEmpty()) {
      line(instruction, quote(value, instruction));
    }
  }

  private void json(String instruction, Object words) {
    line(instruction, new String(Json.bytes(words), UTF_8));
  }

  private void line(String instruction, String arguments) {
    text.append(instruction).append(' ').append(arguments).append('\n');
  }

  private static String quote(String word, String what) {
    if (word.contains("\n") || word.contains("\r")) {
      throw new InputException(
          what + " holds a line break, which a Dockerfile cannot express; write it on one line");
    }
    return word.matches("[\\w@%+:,./-]+")
        ? word
        : '"' + word.replaceAll("[\\\\\"$]", "\\\\$0") + '"';
  }
}
