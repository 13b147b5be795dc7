package dev.varve.sandbox.imagetest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.varve.Varve;
import dev.varve.format.tar.Name;
import dev.varve.gpu.rocm.Target;
import dev.varve.inspect.Contents;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One exercise of {@code calls.txt}.
 *
 * @param beside a file that must lie in the library's folder for it to apply
 * @param words its calls, as {@code calls.c} takes them
 */
record LibraryCalls(String name, Pattern library, Optional<String> beside, List<String> words) {
  private static final Pattern HEADING = Pattern.compile("\\[(.+)] (\\S+)(?: (\\S+))?");
  private static final Pattern WORD = Pattern.compile("\"(?:\\\\.|[^\"])*\"|\\S+");
  private static final Pattern VARIABLE = Pattern.compile("(&?)([a-z]+)(?:\\+(\\d+))?");
  private static final int VARIABLE_SIZE = 4 << 20;

  static List<LibraryCalls> all(Target gpu) {
    List<LibraryCalls> all = new ArrayList<>();
    List<String> variables = new ArrayList<>();
    for (String line :
        Varve.resource(LibraryCalls.class, "calls.txt")
            .replace("{gpu}", gpu.processor())
            .lines()
            .toList()) {
      Matcher heading = HEADING.matcher(line);
      if (heading.matches()) {
        all.add(
            new LibraryCalls(
                heading.group(1),
                Pattern.compile(heading.group(2)),
                Optional.ofNullable(heading.group(3)),
                new ArrayList<>()));
        variables.clear();
      } else if (!line.isBlank() && !line.startsWith("#")) {
        List<String> call =
            WORD.matcher(line.replace("! ", "")).results().map(MatchResult::group).toList();
        List<String> words = all.get(all.size() - 1).words;
        words.addAll(List.of(line.startsWith("!") ? "launch" : "call", call.get(0)));
        call.stream().skip(1).forEach(word -> words.add(argument(word, variables)));
      }
    }
    return all;
  }

  boolean appliesTo(Name file, Contents contents) {
    return library.matcher(file.fileName()).matches()
        && beside.stream()
            .allMatch(other -> contents.resolve(file.parent().resolve(Name.of(other))).isPresent());
  }

  private static String argument(String word, List<String> variables) {
    if (word.startsWith("[")) {
      return "@" + argument(word.substring(1, word.length() - 1), variables).substring(1);
    }
    if (word.startsWith("\"")) {
      String text = word.substring(1, word.length() - 1).replace("\\\"", "\"");
      return "#" + HexFormat.of().formatHex(text.getBytes(UTF_8));
    }
    Matcher variable = VARIABLE.matcher(word);
    if (variable.matches()) {
      if (!variables.contains(variable.group(2))) {
        variables.add(variable.group(2));
      }
      long field = Long.parseLong(requireNonNullElse(variable.group(3), "0"));
      long offset = (long) variables.indexOf(variable.group(2)) * VARIABLE_SIZE + field;
      return (variable.group(1).isEmpty() ? "*" : "&") + littleEndian(offset);
    }
    String number = word.substring(0, word.length() - 1);
    return switch (word.charAt(word.length() - 1)) {
      case 'f' -> "#" + littleEndian(Float.floatToIntBits(Float.parseFloat(number)));
      case 'd' -> "#" + littleEndian(Double.doubleToLongBits(Double.parseDouble(number)));
      case 'l' -> "#" + littleEndian(Long.parseLong(number));
      default -> "=" + littleEndian(Long.parseLong(word));
    };
  }

  private static String littleEndian(long value) {
    return HexFormat.of().toHexDigits(Long.reverseBytes(value));
  }
}
