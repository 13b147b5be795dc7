package dev.varve.recipe.stage;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Ascii;
import com.google.common.collect.Lists;
import dev.varve.Durations;
import dev.varve.InputException;
import dev.varve.format.oci.Json;
import dev.varve.recipe.Healthcheck;
import dev.varve.recipe.dockerfile.Instruction;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The instructions that change only an image's configuration. */
final class ConfigInstructions {
  private static final Pattern PORTS =
      Pattern.compile("(?i)(?:.*:)?(\\d{1,5})(?:-(\\d{1,5}))?(?:/(tcp|udp|sctp)?)?");
  private static final Pattern SIGNAL =
      Pattern.compile(
          "(?i)[1-9]\\d*|(SIG)?(ABRT|ALRM|BUS|CH?LD|CONT|FPE|HUP|ILL|INT|IOT?|KILL|PIPE|POLL|PROF|PWR|QUIT|SEGV|STKFLT|STOP|SYS|TERM|TRAP|TSTP|TTIN|TTOU|URG|USR[12]|VTALRM|WINCH|XCPU|XFSZ|RTMIN(\\+\\d\\d?)?|RTMAX(-\\d\\d?)?)");
  private static final int LAST_PORT = 65_535;

  private ConfigInstructions() {}

  static void apply(Instruction instruction, StageState stage) {
    ObjectNode settings = stage.settings;
    List<String> words = instruction.arguments();
    switch (instruction.keyword()) {
      case "ENV" -> pairs(words, stage).forEach(pair -> stage.setEnv(pair.get(0), pair.get(1)));
      case "LABEL" ->
          pairs(words, stage)
              .forEach(pair -> settings.withObjectProperty("Labels").put(pair.get(0), pair.get(1)));
      case "MAINTAINER" -> stage.author = words.get(0);
      case "USER" -> settings.put("User", stage.expand(words.get(0)));
      case "SHELL" -> settings.set("Shell", Json.tree(words));
      case "CMD" -> {
        settings.put("ArgsEscaped", true).set("Cmd", Json.tree(stage.command(instruction)));
        stage.hasOwnCommand = true;
      }
      case "ENTRYPOINT" -> {
        settings.set("Entrypoint", Json.tree(stage.command(instruction)));
        if (!stage.hasOwnCommand) {
          settings.remove("Cmd");
        }
      }
      case "EXPOSE" ->
          words.stream()
              .flatMap(word -> stage.expandToWords(word).stream())
              .flatMap(ConfigInstructions::ports)
              .forEach(port -> settings.withObjectProperty("ExposedPorts").putObject(port));
      case "VOLUME" ->
          words.forEach(
              word ->
                  settings
                      .withObjectProperty("Volumes")
                      .putObject(volume(stage.expand(word.strip()))));
      case "STOPSIGNAL" -> settings.put("StopSignal", signal(stage.expand(words.get(0))));
      case "HEALTHCHECK" -> settings.set("Healthcheck", Json.tree(healthcheck(instruction)));
      case "ONBUILD" ->
          settings
              .withArrayProperty("OnBuild")
              .add(instruction.text().replaceFirst("(?i)^\\s*ONBUILD\\s*", ""));
      default -> throw new IllegalArgumentException(instruction.keyword());
    }
  }

  /** All are expanded before any is set. */
  private static List<List<String>> pairs(List<String> words, StageState stage) {
    return Lists.partition(words.stream().map(stage::expand).toList(), 2);
  }

  private static Stream<String> ports(String text) {
    Matcher range = PORTS.matcher(text);
    int first = range.matches() ? Integer.parseInt(range.group(1)) : LAST_PORT + 1;
    int last =
        first > LAST_PORT || range.group(2) == null ? first : Integer.parseInt(range.group(2));
    if (last > LAST_PORT || last < first) {
      throw new InputException(
          "'" + text + "' is no port; expected one such as 80, 53/udp or 8000-8010");
    }
    String protocol = Ascii.toLowerCase(requireNonNullElse(range.group(3), "tcp"));
    return IntStream.rangeClosed(first, last).mapToObj(port -> port + "/" + protocol);
  }

  private static String volume(String folder) {
    if (folder.isEmpty()) {
      throw new InputException("a volume's name is empty");
    }
    return folder;
  }

  private static String signal(String name) {
    if (!SIGNAL.matcher(name).matches()) {
      throw new InputException("'" + name + "' is no signal; expected one such as SIGTERM or 15");
    }
    return name;
  }

  private static Healthcheck healthcheck(Instruction instruction) {
    List<String> words = new ArrayList<>(instruction.arguments());
    if (words.size() == 1) {
      return new Healthcheck(List.of("NONE"), 0, 0, 0, 0, 0);
    }
    words.set(0, instruction.json() ? "CMD" : "CMD-SHELL");
    String retries = instruction.value("retries");
    if (!retries.matches("\\d{0,9}")) {
      throw new InputException("--retries is a number, not '" + retries + "'");
    }
    ToLongFunction<String> time =
        flag ->
            instruction.value(flag).isEmpty()
                ? 0
                : Durations.parse(instruction.value(flag)).toNanos();
    return new Healthcheck(
        words,
        time.applyAsLong("interval"),
        time.applyAsLong("timeout"),
        time.applyAsLong("start-period"),
        time.applyAsLong("start-interval"),
        Integer.parseInt("0" + retries));
  }
}
