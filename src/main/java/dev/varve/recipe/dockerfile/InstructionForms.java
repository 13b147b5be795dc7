package dev.varve.recipe.dockerfile;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.collect.Lists;
import dev.varve.recipe.expr.Spelling;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Holds each instruction to the flags and the number of arguments that its keyword takes. */
public final class InstructionForms {
  private static final int ANY = Integer.MAX_VALUE;
  private static final Set<String> SWITCHES = Set.of("keep-git-dir", "link", "parents", "unpack");
  private static final Set<String> REPEATABLE = Set.of("device", "exclude", "mount");

  private record Form(int fewest, int most, String usage, List<String> flags) {}

  private static final Map<String, Form> FORMS = new TreeMap<>();

  static {
    form(
        "ADD SOURCE... DESTINATION",
        2,
        ANY,
        "checksum",
        "chmod",
        "chown",
        "exclude",
        "keep-git-dir",
        "link",
        "unpack");
    form("ARG NAME[=DEFAULT]...", 1, ANY);
    form("CMD COMMAND", 0, ANY);
    form(
        "COPY SOURCE... DESTINATION",
        2,
        ANY,
        "chmod",
        "chown",
        "exclude",
        "from",
        "link",
        "parents");
    form("ENTRYPOINT COMMAND", 0, ANY);
    form("ENV NAME=VALUE...", 2, ANY);
    form("EXPOSE PORT...", 1, ANY);
    form("FROM IMAGE [AS NAME], with no comment on its line", 1, 3, "platform");
    form(
        "HEALTHCHECK CMD COMMAND, or HEALTHCHECK NONE",
        1,
        ANY,
        "interval",
        "retries",
        "start-interval",
        "start-period",
        "timeout");
    form("LABEL NAME=VALUE...", 2, ANY);
    form("MAINTAINER NAME", 1, 1);
    form("ONBUILD INSTRUCTION, which is not FROM, MAINTAINER or ONBUILD", 1, 1);
    form("RUN COMMAND", 0, ANY, "device", "mount", "network", "security");
    form("SHELL [\"PROGRAM\", \"ARGUMENT\"...]", 1, ANY);
    form("STOPSIGNAL SIGNAL", 1, 1);
    form("USER USER[:GROUP]", 1, 1);
    form("VOLUME FOLDER...", 1, ANY);
    form("WORKDIR FOLDER", 1, 1);
  }

  private InstructionForms() {}

  private static void form(String usage, int fewest, int most, String... flags) {
    FORMS.put(
        usage.substring(0, usage.indexOf(' ')), new Form(fewest, most, usage, List.of(flags)));
  }

  public static void check(Instruction instruction) {
    String keyword = instruction.keyword();
    if (CharMatcher.anyOf("\0\uFFFD").matchesAnyOf(instruction.text())) {
      throw instruction.error("this line is not UTF-8; save the file in that encoding");
    }
    Form form = FORMS.get(keyword);
    if (form == null) {
      List<String> known = FORMS.keySet().stream().map(Ascii::toLowerCase).toList();
      String hint =
          Spelling.hint(keyword, known).startsWith("; did")
              ? Spelling.hint(keyword, known)
              : "; does the line above lack a \\ at its end?";
      throw instruction.error(
          "unknown instruction '" + Ascii.truncate(keyword, 60, "...") + "'" + hint);
    }
    int count = instruction.arguments().size();
    if (count < form.fewest || count > form.most || !hasItsShape(instruction)) {
      throw instruction.error("expected " + form.usage);
    }
    instruction.flags().forEach(flag -> check(flag, form, instruction));
  }

  private static boolean hasItsShape(Instruction instruction) {
    List<String> words = instruction.arguments();
    return switch (instruction.keyword()) {
      case "FROM" ->
          words.size() == 1 || (words.size() == 3 && words.get(1).equalsIgnoreCase("as"));
      case "ADD", "COPY" ->
          instruction.json() || Heredoc.opening(instruction.lastArgument()).isEmpty();
      case "ARG" -> words.stream().noneMatch(word -> word.startsWith("="));
      case "ENV", "LABEL" ->
          Lists.partition(words, 2).stream().noneMatch(pair -> pair.get(0).isEmpty());
      case "HEALTHCHECK" -> words.get(0).equalsIgnoreCase(words.size() == 1 ? "NONE" : "CMD");
      case "ONBUILD" -> !words.get(0).matches("(?is)(FROM|MAINTAINER|ONBUILD)(\\s.*)?");
      case "SHELL" -> instruction.json();
      default -> true;
    };
  }

  private static void check(String flag, Form form, Instruction instruction) {
    String[] pair = flag.substring("--".length()).split("=", 2);
    String name = pair[0];
    if (!form.flags.contains(name)) {
      throw instruction.error(
          "%s has no flag --%s%s"
              .formatted(instruction.keyword(), name, Spelling.hint(name, form.flags)));
    }
    if (instruction.values(name).size() > 1 && !REPEATABLE.contains(name)) {
      throw instruction.error("--" + name + " is given twice");
    }
    if (SWITCHES.contains(name)
        ? pair.length == 2 && !pair[1].matches("(?i)true|false")
        : pair.length == 1) {
      throw instruction.error(
          "expected --" + name + (SWITCHES.contains(name) ? "[=true|false]" : "=VALUE"));
    }
  }
}
