package dev.varve.packages;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.net.Mirrors;
import java.net.URLDecoder;
import java.util.List;
import java.util.regex.Pattern;

/** URLs as package managers print them, which is not always as {@link java.net.URI} takes them. */
final class Addresses {
  private static final Pattern CREDENTIALS = Pattern.compile("(?<=://)[^/\\s]*@");

  private Addresses() {}

  /** The address that a pin records: no mirror and no credentials. */
  static String canonical(String url, Mirrors mirrors) {
    // Some tools print a mirror's password, some mask it and some drop it.
    List<Mirrors.Rule> rules =
        mirrors.rules().stream()
            .map(rule -> new Mirrors.Rule(rule.from(), withoutCredentials(rule.to())))
            .toList();
    return withoutCredentials(new Mirrors(rules).revert(withoutCredentials(url)));
  }

  static String withoutCredentials(String url) {
    return CREDENTIALS.matcher(url).replaceFirst("");
  }

  /** The host, without a port; empty for a file. */
  static String host(String url) {
    return withoutCredentials(url).replaceFirst("^[^:]*:(?://([^/:]*))?.*", "$1");
  }

  static String fileName(String url) {
    String path = url.replaceFirst("[?#].*", "");
    return decode(path.substring(path.lastIndexOf('/') + 1));
  }

  static boolean isFile(String url) {
    return url.startsWith("file:");
  }

  /** The path in a {@code file:} address. */
  static String path(String url) {
    return decode(url.replaceFirst("^file:/*", "/"));
  }

  static String decode(String text) {
    // The decoder is made for forms, where a plus sign is a space.
    return URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
  }
}
