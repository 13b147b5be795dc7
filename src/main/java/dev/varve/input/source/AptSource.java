package dev.varve.input.source;

import dev.varve.VarveException;
import dev.varve.format.url.Url;
import dev.varve.recipe.Pin;
import dev.varve.storage.net.Mirrors;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One line of apt's {@code sources.list}, without its options. */
record AptSource(String url, String suiteAndComponents) {
  private static final Pattern LINE = Pattern.compile("deb (?:\\[[^\\]]*] +)?(\\S+?)/* (.+)");

  static List<AptSource> parse(String sourcesList) {
    return sourcesList
        .lines()
        .map(line -> LINE.matcher(line.strip()))
        .filter(Matcher::matches)
        .map(line -> new AptSource(line.group(1), line.group(2)))
        .toList();
  }

  String line() {
    return "deb " + url + " " + suiteAndComponents;
  }

  /** The line that apt on the host is given. */
  String line(Mirrors mirrors, String options) {
    return "deb " + options + mirrors.apply(url) + " " + suiteAndComponents;
  }

  /** Reads a line of {@code apt-get --print-uris}, and takes the mirror out of its address. */
  static Pin pin(String line, List<AptSource> sources, Mirrors mirrors) {
    AptUri uri = AptUri.parseLine(line);
    return uri.binary(Pin.Kind.DEB, canonical(uri.url(), sources, mirrors));
  }

  private static String canonical(String url, List<AptSource> sources, Mirrors mirrors) {
    String found = comparable(url);
    Function<AptSource, String> prefix = source -> comparable(mirrors.apply(source.url)) + "/";
    AptSource origin =
        sources.stream()
            .filter(source -> found.startsWith(prefix.apply(source)))
            .max(Comparator.comparingInt(source -> prefix.apply(source).length()))
            .orElseThrow(() -> new VarveException("apt found " + found + " in no known source"));
    // Servers that are backed by S3 take a bare plus for a space.
    return origin.url + "/" + found.substring(prefix.apply(origin).length()).replace("+", "%2b");
  }

  /** Apt writes addresses anew: with other escapes, and {@code file:/} for {@code file:///}. */
  private static String comparable(String url) {
    return Url.decode(Url.redact(url)).replaceFirst(":/+", ":/");
  }
}
