package dev.varve.tool.init.cmake;

import static dev.varve.tool.init.cmake.Values.UNKNOWN;
import static dev.varve.tool.init.cmake.Values.argumentsFrom;
import static dev.varve.tool.init.cmake.Values.at;

import com.google.common.primitives.Ints;
import dev.varve.tool.init.cmake.Trace.Call;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The commands that compute a variable. Those that are not imitated leave it unknown. */
record TextCommands(Variables variables) {
  void run(Call call) {
    List<String> words = call.arguments();
    switch (call.name()) {
      case "string" -> string(words);
      case "list" -> list(words);
      case "cmake_parse_arguments" -> parseArguments(words);
      case "get_filename_component" -> variables.set(at(words, 0), component(words));
      default -> outputs(call).forEach(name -> variables.set(name, UNKNOWN));
    }
  }

  /** Looks for a match, and sets the variables of its groups. */
  static boolean find(Matcher matcher, Variables variables) {
    boolean found = matcher.find();
    for (int i = 0; found && i <= matcher.groupCount(); i++) {
      variables.assign("CMAKE_MATCH_" + i, Optional.ofNullable(matcher.group(i)));
    }
    return found;
  }

  private static Stream<String> outputs(Call call) {
    List<String> words = call.arguments();
    String name = call.name();
    if (name.matches("(cmake_)?check_.*|cmake_path")) {
      return Stream.of(at(words, words.size() - 1));
    }
    if (name.matches("get_.*|try_.*|separate_arguments")) {
      return Stream.of(at(words, 0));
    }
    if (name.equals("math") || (name.equals("file") && at(words, 0).matches("GLOB.*|REL.*"))) {
      return Stream.of(at(words, 1));
    }
    if (name.equals("file") && at(words, 0).matches("READ|STRINGS|TO_.*|REAL_PATH|SHA.*|MD5")) {
      return Stream.of(at(words, 2));
    }
    return IntStream.range(1, words.size())
        .filter(i -> words.get(i - 1).endsWith("_VARIABLE") || words.get(i - 1).equals("RESULT"))
        .mapToObj(words::get);
  }

  private void string(List<String> words) {
    String first = at(words, 1);
    switch (at(words, 0)) {
      case "TOUPPER" -> variables.set(at(words, 2), first.toUpperCase(Locale.ROOT));
      case "TOLOWER" -> variables.set(at(words, 2), first.toLowerCase(Locale.ROOT));
      case "STRIP" -> variables.set(at(words, 2), first.strip());
      case "APPEND" -> variables.set(first, variables.text(first) + joined(words, 2));
      case "PREPEND" -> variables.set(first, joined(words, 2) + variables.text(first));
      case "CONCAT" -> variables.set(first, joined(words, 2));
      case "JOIN" -> variables.set(at(words, 2), String.join(first, argumentsFrom(words, 3)));
      case "REPLACE" -> variables.set(at(words, 3), joined(words, 4).replace(first, at(words, 2)));
      case "REGEX" -> regex(words);
      case "JSON", "TIMESTAMP" -> variables.set(first, UNKNOWN);
      case "FIND" -> variables.set(at(words, 3), UNKNOWN);
      default -> variables.set(at(words, words.size() - 1), UNKNOWN);
    }
  }

  private void regex(List<String> words) {
    int output = at(words, 1).equals("REPLACE") ? 4 : 3;
    Optional<Matcher> matcher =
        Values.matcher(at(words, 2), joined(words, output + 1))
            .filter(found -> at(words, 1).equals("MATCH"));
    variables.set("CMAKE_MATCH_COUNT", UNKNOWN);
    IntStream.range(0, 4).forEach(i -> variables.set("CMAKE_MATCH_" + i, UNKNOWN));
    variables.set(
        at(words, output),
        matcher.map(found -> find(found, variables) ? found.group() : "").orElse(UNKNOWN));
  }

  private void list(List<String> words) {
    String name = at(words, 1);
    String value = variables.text(name);
    List<String> items = new ArrayList<>(Values.items(value));
    switch (at(words, 0)) {
      case "APPEND" -> items.addAll(argumentsFrom(words, 2));
      case "PREPEND" -> items.addAll(0, argumentsFrom(words, 2));
      case "INSERT" -> items.addAll(0, argumentsFrom(words, 3));
      case "REMOVE_ITEM" -> items.removeAll(argumentsFrom(words, 2));
      case "POP_FRONT", "POP_BACK", "FILTER", "TRANSFORM", "REMOVE_AT" -> {
        items.replaceAll(item -> UNKNOWN);
        argumentsFrom(words, at(words, 0).startsWith("POP") ? 2 : words.size())
            .forEach(output -> variables.set(output, UNKNOWN));
      }
      case "REMOVE_DUPLICATES", "SORT", "REVERSE" -> {}
      default -> {
        String output = at(words, words.size() - 1);
        variables.set(output, Values.isKnown(value) ? query(words, items) : UNKNOWN);
        return;
      }
    }
    variables.set(name, Values.list(items));
  }

  private static String query(List<String> words, List<String> items) {
    String operand = at(words, 2);
    Integer index = Ints.tryParse(operand);
    if (!Values.isKnown(operand)) {
      return UNKNOWN;
    }
    return switch (at(words, 0)) {
      case "LENGTH" -> Integer.toString(items.size());
      case "FIND" -> Integer.toString(items.indexOf(operand));
      case "JOIN" -> String.join(operand, items);
      case "GET" -> index == null ? UNKNOWN : at(items, index < 0 ? items.size() + index : index);
      default -> UNKNOWN;
    };
  }

  private void parseArguments(List<String> words) {
    boolean argv = at(words, 0).equals("PARSE_ARGV");
    List<String> declared = argumentsFrom(words, argv ? 2 : 0);
    String prefix = at(declared, 0) + "_";
    List<String> flags = Values.items(at(declared, 1));
    List<String> single = Values.items(at(declared, 2));
    List<String> keys = Values.items(at(declared, 2) + ";" + at(declared, 3));
    flags.forEach(flag -> variables.set(prefix + flag, "FALSE"));
    String unparsed = "UNPARSED_ARGUMENTS";
    Stream.concat(keys.stream(), Stream.of(unparsed))
        .forEach(key -> variables.assign(prefix + key, Optional.empty()));
    String key = unparsed;
    for (String word :
        Values.items(argv ? variables.text("ARGN") : Values.list(argumentsFrom(words, 4)))) {
      if (flags.contains(word)) {
        variables.set(prefix + word, "TRUE");
        key = unparsed;
      } else if (keys.contains(word)) {
        key = word;
      } else {
        list(List.of("APPEND", prefix + key, word));
        key = single.contains(key) ? unparsed : key;
      }
    }
  }

  private String component(List<String> words) {
    String path = at(words, 1);
    int slash = path.lastIndexOf('/');
    return switch (at(words, 2)) {
      case "DIRECTORY", "PATH" -> slash < 0 ? UNKNOWN : path.substring(0, slash);
      case "NAME" -> path.substring(slash + 1);
      case "ABSOLUTE", "REALPATH" -> ListFiles.resolve(variables.text(ListFiles.FOLDER), path);
      default -> UNKNOWN;
    };
  }

  private static String joined(List<String> words, int start) {
    return String.join("", argumentsFrom(words, start));
  }
}
