package dev.varve.packages;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;

/** URLs as package managers print them, which is not always as {@link java.net.URI} takes them. */
final class PackageUrls {

  private PackageUrls() {}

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
