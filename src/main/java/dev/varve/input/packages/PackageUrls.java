package dev.varve.input.packages;

import dev.varve.format.url.Url;

/** URLs as package managers print them, which is not always as {@link java.net.URI} takes them. */
final class PackageUrls {

  private PackageUrls() {}

  static String fileName(String url) {
    return Url.decode(Url.lastSegment(url));
  }

  static boolean isFile(String url) {
    return url.startsWith("file:");
  }

  /** The path in a {@code file:} address. */
  static String path(String url) {
    return Url.decode(url.replaceFirst("^file:/*", "/"));
  }
}
