package dev.varve.tool.init.project;

import com.google.common.base.Splitter;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An option that a Meson project declares.
 *
 * @param preset its default, without quotes
 */
record MesonOption(String name, String type, String preset, List<String> choices) {
  private static final Pattern START = Pattern.compile("(?m)^\\s*option\\s*\\(\\s*(?=')");
  private static final Pattern STRING = Pattern.compile("'([^'\\n]*)'");

  static List<MesonOption> parse(String text) {
    return Splitter.on(START)
        .splitToStream(text)
        .skip(1)
        .map(MesonOption::of)
        .filter(option -> option.name().matches("[\\w-]+"))
        .toList();
  }

  private static MesonOption of(String arguments) {
    String type = argument(arguments, "type").orElse("").replace("'", "");
    String unsaid = type.equals("boolean") ? "true" : type.equals("feature") ? "auto" : "";
    return new MesonOption(
        strings(arguments).stream().findFirst().orElse(""),
        type,
        argument(arguments, "value").orElse(unsaid).replaceAll("['\\[\\]]", ""),
        strings(argument(arguments, "choices").orElse("")));
  }

  private static Optional<String> argument(String arguments, String key) {
    return Optional.of(
            Pattern.compile(",\\s*" + key + "\\s*:\\s*('[^']*'|\\[[^]]*]|\\w+)").matcher(arguments))
        .filter(Matcher::find)
        .map(found -> found.group(1));
  }

  private static List<String> strings(String text) {
    return STRING.matcher(text).results().map((MatchResult found) -> found.group(1)).toList();
  }

  boolean isSwitch() {
    return type.equals("boolean") || type.equals("feature");
  }

  boolean isOff() {
    return preset.equals(word(false));
  }

  /** The value that turns a switch on or off. */
  String word(boolean on) {
    return type.equals("boolean") ? Boolean.toString(on) : on ? "enabled" : "disabled";
  }
}
