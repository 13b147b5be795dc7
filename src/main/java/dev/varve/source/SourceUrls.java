package dev.varve.source;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.net.Url;
import dev.varve.tar.Name;
import java.net.URLDecoder;
import java.util.regex.Pattern;

/** The addresses of sources. They are handled as text, since git's need not be URIs. */
final class SourceUrls {
  private static final Pattern REMOTE = Pattern.compile("(?!file:)[^/]+:.*", Pattern.DOTALL);

  private SourceUrls() {}

  static boolean isLocal(String address) {
    return !REMOTE.matcher(address).matches();
  }

  /** A line of git's or apt's output, less the credentials that it may quote. */
  static String withoutUser(String line) {
    return Url.redact(line);
  }

  /** Fit for a message or an image's history: no password, signed query or folder of the host. */
  static String printable(String address) {
    return isLocal(address) ? "file:" + fileName(address).text() : Url.of(address).printable();
  }

  /** The last segment of the path; the root if there is none. */
  static Name fileName(String address) {
    String path = path(address).replaceFirst("/+$", "");
    return Name.of(decode(path.substring(path.lastIndexOf('/') + 1))).last();
  }

  /** Undoes {@code %XX}. Unlike in a form, a plus is a plus, and a stray percent sign is kept. */
  static byte[] decode(String text) {
    String latin1 = new String(text.getBytes(UTF_8), ISO_8859_1);
    String escaped = latin1.replaceAll("%(?!\\p{XDigit}{2})", "%25").replace("+", "%2B");
    return URLDecoder.decode(escaped, ISO_8859_1).getBytes(ISO_8859_1);
  }

  /**
   * A submodule's address. Git reads a relative one as if the parent's address were a folder, and
   * lets it climb to the colon of {@code host:path}.
   */
  static String ofSubmodule(String parent, String address) {
    if (!address.startsWith("./") && !address.startsWith("../")) {
      return address;
    }
    String folder = parent.replaceFirst("/*$", "/");
    String rest = address;
    while (rest.startsWith("./") || rest.startsWith("../")) {
      if (rest.startsWith("../")) {
        folder = folder.replaceFirst("[^/:]+/$", "");
      }
      rest = rest.substring(rest.indexOf('/') + 1);
    }
    return folder + rest;
  }

  private static String path(String address) {
    return Url.redact(address).replaceFirst("[?#].*", "");
  }
}
