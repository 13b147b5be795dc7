package dev.varve.builder.capture;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.net.PercentEscaper;
import dev.varve.format.oci.Json;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The texts that give a secret away: itself, the confidential values among its lines, and each as
 * it is commonly encoded.
 */
final class SecretForms {
  /** Anything shorter would be found by chance. */
  static final int SHORTEST = 8;

  private static final Pattern PEM =
      Pattern.compile("(?s)-----BEGIN ([A-Z ]+)-----(.*?)-----END [A-Z ]+-----");
  private static final Pattern WORD =
      Pattern.compile("([A-Z]?[a-z]{1,15}){0,2}|[A-Z]{1,15}|[A-Za-z]{0,12}\\d{1,4}");
  private static final Pattern PASSWORD =
      Pattern.compile(
          "(?i)pass(?:word|wd|phrase)?[\"'\\s]*[=:> ][\"'\\s]*([^\\s\"'<$][^\\s\"'<]*)");
  private static final List<Pattern> VALUES =
      Stream.of(
              // What follows a name that says so, as in a netrc, an npmrc, or an INI, JSON, YAML or
              // XML file.
              "(?i)(?:token|secret|key|auth|credentials?|bearer)(?:_id)?[\"'\\s]*[=:> ][\"'\\s]*([^\\s\"'<]+)",
              "://(?:[^\\s/:@]*:)?([^\\s/]+)@",
              // A word with a line to itself, and a long one of letters and digits.
              "(?m)^\\s*([\\w+/.~!$%&*@-]+=*)\\s*$",
              "(?<![\\w+/.-])(?=[\\w+/-]*\\d)(?=[\\w+/-]*[A-Za-z])([\\w+-][\\w+/-]{15,})(?![\\w.])")
          .map(Pattern::compile)
          .toList();

  private SecretForms() {}

  /** Each has one character for each byte. */
  static Set<String> of(byte[] secret) {
    String whole = new String(secret, ISO_8859_1).strip();
    Set<String> values = new HashSet<>(List.of(whole));
    // In JSON, a key's line breaks are escapes.
    String text = whole.replace("\\n", "\n");
    PEM.matcher(text)
        .results()
        .filter(block -> block.group(1).contains("PRIVATE"))
        .forEach(key -> values.addAll(privateLines(key.group(2))));
    String rest = PEM.matcher(text).replaceAll("");
    PASSWORD.matcher(rest).results().forEach(found -> values.add(found.group(1)));
    VALUES.stream()
        .flatMap(value -> value.matcher(rest).results())
        .map(found -> found.group(1))
        .filter(value -> !isWords(value))
        .forEach(values::add);
    values.removeIf(value -> value.length() < SHORTEST);
    Set<String> forms = new HashSet<>();
    values.forEach(value -> forms.addAll(encoded(value)));
    forms.removeIf(form -> form.length() < SHORTEST);
    return forms;
  }

  /** Whether this reads as a name or a placeholder, which any file might hold. */
  static boolean isWords(String text) {
    return Splitter.onPattern("[-_./@${}]").splitToStream(text).allMatch(WORD.asMatchPredicate());
  }

  /** A long key begins with a header that all such keys share, and with its public half. */
  private static List<String> privateLines(String key) {
    List<String> lines =
        key.lines().map(String::strip).filter(line -> line.matches("[\\w+/=]{40,}")).toList();
    return lines.subList(lines.size() > 3 ? lines.size() / 2 : 0, lines.size());
  }

  private static List<String> encoded(String value) {
    byte[] bytes = value.getBytes(ISO_8859_1);
    String text = new String(bytes, UTF_8);
    String hex = HexFormat.of().formatHex(bytes);
    String json = new String(Json.bytes(text), ISO_8859_1);
    List<String> forms =
        new ArrayList<>(
            List.of(
                value,
                hex,
                hex.toUpperCase(Locale.ROOT),
                json.substring(1, json.length() - 1),
                new String(text.getBytes(UTF_16LE), ISO_8859_1)));
    Stream.of("-._~", "-._~/", "-._*")
        .forEach(safe -> forms.add(new PercentEscaper(safe, false).escape(text)));
    // In Base64 it may follow any number of bytes. The characters at its ends depend on its
    // neighbours.
    for (int before = 0; before < 3; before++) {
      String all =
          Base64.getEncoder().encodeToString(("\0".repeat(before) + value).getBytes(ISO_8859_1));
      String own = all.substring((before * 8 + 5) / 6, (before + bytes.length) * 8 / 6);
      forms.addAll(List.of(own, own.replace('+', '-').replace('/', '_')));
    }
    return forms;
  }
}
