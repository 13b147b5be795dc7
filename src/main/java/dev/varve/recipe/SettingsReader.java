package dev.varve.recipe;

import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Reads the keys that image files and layers share. */
final class SettingsReader {
  private static final Pattern FOLDER = Pattern.compile("[^:$]+");

  private SettingsReader() {}

  static Settings read(Table table) {
    return new Settings(
        variables(table.tableOrEmpty("env")),
        table.tableOrEmpty("paths").read((name, folders) -> folders(folders)),
        table.stringsIfGiven("entrypoint"),
        table.stringsIfGiven("command"),
        table.string("user"),
        table.text("workdir").map(Text::absolutePath),
        table.tableOrEmpty("labels").read((name, value) -> value.single().text()));
  }

  static Map<String, String> variables(Table env) {
    return env.read(
        (name, value) -> {
          String text = value.single().text();
          if (Pattern.compile("\\$\\{?" + name + "\\b").matcher(text).find()) {
            throw value.error(
                "%s refers to itself, but variables are not expanded; to add to it, write 'paths: {%s: [FOLDER]}'"
                    .formatted(name, name));
          }
          return text;
        });
  }

  private static List<String> folders(Value list) {
    return list.texts().stream()
        .map(
            folder ->
                folder.matching(
                    FOLDER, "one folder, without ':' or '$' (the old value is kept behind it)"))
        .distinct()
        .toList();
  }
}
