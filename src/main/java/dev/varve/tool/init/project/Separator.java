package dev.varve.tool.init.project;

import static dev.varve.tool.init.knowledge.Conventions.USUAL;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds what a project expects between the GPUs in a list. */
final class Separator {
  private static final int MAX_HOLDERS = 20;
  private static final Pattern HOLDER = Pattern.compile("^\\s*(\\w+)\\s*[:?]?=(?!=)");

  private Separator() {}

  static Optional<String> inExample(String example) {
    return Stream.of(",", ";", " ").filter(example.strip()::contains).findFirst();
  }

  /** By how a script uses the variable of this name, or else by an example of its value. */
  static Optional<String> of(String name, String script, String example) {
    List<String> uses = uses(name, script);
    return USUAL.separators().entrySet().stream()
        .filter(sign -> uses.stream().anyMatch(sign.getValue().asPredicate()))
        .map(Map.Entry::getKey)
        .findFirst()
        .or(() -> inExample(example));
  }

  /** The lines that name it, or a variable that its value is put into. */
  private static List<String> uses(String name, String script) {
    List<String> holders = new ArrayList<>(List.of(name));
    List<String> uses = new ArrayList<>();
    for (int i = 0; i < Math.min(holders.size(), MAX_HOLDERS); i++) {
      Pattern word = Pattern.compile("(?<![\\w-])" + Pattern.quote(holders.get(i)) + "\\b");
      for (String line : script.lines().filter(word.asPredicate()).toList()) {
        uses.add(line);
        // Once it is split or in a flag, what holds it is no longer the list.
        if (USUAL.separators().values().stream().noneMatch(sign -> sign.matcher(line).find())) {
          HOLDER
              .matcher(line)
              .results()
              .map(found -> found.group(1))
              .filter(holder -> !holders.contains(holder))
              .forEach(holders::add);
        }
      }
    }
    return uses;
  }
}
