package dev.varve.recipe.dockerfile;

import dev.varve.InputException;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Docker's lists of settings, such as {@code type=cache,target=/x}. A field in double quotes may
 * hold commas.
 */
public final class CsvFields {
  private static final Pattern FIELD = Pattern.compile("\"((?:[^\"]|\"\")*+)\"|[^,]+");

  private CsvFields() {}

  /** By their keys in lower case. A field with no {@code =} has the value {@code true}. */
  public static Map<String, String> parse(String text) {
    Map<String, String> fields = new LinkedHashMap<>();
    for (Matcher field = FIELD.matcher(text); field.find(); ) {
      String[] pair =
          (field.group(1) == null ? field.group() : field.group(1).replace("\"\"", "\""))
              .split("=", 2);
      fields.put(pair[0].strip().toLowerCase(Locale.ROOT), pair.length == 2 ? pair[1] : "true");
    }
    return fields;
  }

  /** A switch, in any of the ways that Go reads one. */
  public static boolean isTrue(String value) {
    if (!value.matches("(?i)[01tf]|true|false")) {
      throw new InputException("expected true or false, found '" + value + "'");
    }
    return value.matches("(?i)[1t]|true");
  }
}
