package dev.varve.tool.init.project;

import static dev.varve.tool.init.knowledge.Conventions.USUAL;

import dev.varve.tool.init.project.Needs.Tool;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A {@code setup.py}, searched for the forms that people write. It is never run. */
record SetupScript(String text) {
  private static final String STRING = "(?:\"([^\"\\n]*)\"|'([^'\\n]*)')";
  private static final Pattern ITEM = Pattern.compile("\\G(?:[\\s,]|#.*)*+" + STRING);
  private static final Pattern IMPORT = Pattern.compile("(?m)^\\s*(?:import|from)\\s+(\\w+)");
  private static final Pattern VARIABLE =
      Pattern.compile(
          "(?:(?<holder>\\w+)\\s*=[^=\\n]*?)?(?:\\w*env\\w*(?:\\.get)?\\s*[(\\[])\\s*[\"'](?<name>\\w+)[\"']"
              + "(?:\\s*,\\s*[\"'](?<preset>[^\"'\\n]*)[\"'])?(?<rest>[^\\n]*)");
  private static final Pattern COMPARED = Pattern.compile("(?:==|\\bin\\s*[(\\[{])\\s*[\"'](\\w+)");
  private static final Pattern REFUSAL =
      Pattern.compile(
          "(?i)if [^\\n]*(?:hip|rocm)\\w*[^\\n<]*<\\s*[\\w.]*[(\"' ]*(\\d+)[., ]+(\\d+)[^\\n]*\\n\\s*(?:raise|sys\\.exit)");

  static SetupScript of(Checkout checkout) {
    return new SetupScript(checkout.text("setup.py").replaceAll("(?m)^\\s*#.*", ""));
  }

  /** The packages of the modules that it imports. */
  Stream<String> imports() {
    return IMPORT
        .matcher(text)
        .results()
        .flatMap(module -> Stream.ofNullable(USUAL.pythonModules().get(module.group(1))));
  }

  /** The texts in the list that is given for this argument, there or through a variable. */
  List<String> list(String argument) {
    Matcher indirect = Pattern.compile("\\b" + argument + "\\s*=\\s*(\\w+)\\s*[,)]").matcher(text);
    String name = indirect.find() ? indirect.group(1) : argument;
    Matcher start = Pattern.compile("\\b" + name + "\\s*=\\s*[\\[(]").matcher(text);
    if (!start.find()) {
      return List.of();
    }
    return ITEM.matcher(text.substring(start.end())).results().map(SetupScript::string).toList();
  }

  /** The files of requirements that it names. */
  Stream<String> requirementFiles() {
    return Pattern.compile("[\"']([\\w/.-]*requirements[\\w/.-]*\\.txt)[\"']")
        .matcher(text)
        .results()
        .map(file -> file.group(1))
        .filter(file -> !file.matches("(?i).*(dev|test|doc|lint|cuda).*"));
  }

  boolean mentionsHip() {
    return Pattern.compile("(?i)(?<![a-z])(hip|hipcc|hipify|rocm)(?![a-z])|CUDAExtension")
        .matcher(text)
        .find();
  }

  void report(Needs needs) {
    for (Matcher read = VARIABLE.matcher(text); read.find(); ) {
      String name = read.group("name");
      String preset = Optional.ofNullable(read.group("preset")).orElse("");
      Matcher compared = COMPARED.matcher(read.group("rest"));
      String on =
          compared.find() && compared.group(1).matches("(?i)true|on|yes|y")
              ? compared.group(1)
              : "1";
      if (USUAL.takesTargets(name, preset)) {
        String separator = Separator.of(name, text, preset).orElse(";");
        if (!separator.equals(";") || !USUAL.environmentTargets().contains(name)) {
          needs.export(Setting.targets(name, separator));
        }
      } else if (USUAL.rocmFolder().matcher(name).matches()) {
        needs.export(Setting.rocmFolder(name));
      } else if (USUAL.forceBuild().matcher(name).matches()) {
        needs.export(new Setting(name, on, "compiles although the build has no GPU"));
      } else if (USUAL.meansHip(name)) {
        needs.export(Setting.hipSwitch(name, on));
      } else {
        hipChoice(read.group("holder"), read.group("rest"))
            .ifPresent(value -> needs.export(Setting.hipSwitch(name, value)));
      }
    }
    REFUSAL
        .matcher(text)
        .results()
        .forEach(
            found -> needs.atLeast(Tool.ROCM, found.group(1) + "." + found.group(2), "setup.py"));
  }

  /** The name for HIP that a variable is compared with, where it is read or by its holder. */
  private Optional<String> hipChoice(@Nullable String holder, String rest) {
    Stream<String> later =
        holder == null
            ? Stream.of()
            : Pattern.compile("\\b" + holder + "\\b(?:\\.\\w+\\(\\))?(\\s*(?:==|in)[^\\n]*)")
                .matcher(text)
                .results()
                .map(use -> use.group(1));
    return Stream.concat(Stream.of(rest), later)
        .flatMap(line -> COMPARED.matcher(line).results())
        .map(value -> value.group(1))
        .filter(USUAL::meansHip)
        .findFirst();
  }

  private static String string(MatchResult literal) {
    return literal.group(1) == null ? literal.group(2) : literal.group(1);
  }
}
