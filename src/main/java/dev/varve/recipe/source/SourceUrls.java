package dev.varve.recipe.source;

import dev.varve.format.tar.Name;
import dev.varve.format.url.Url;
import java.util.regex.Pattern;

/** The addresses of sources. They are handled as text, since git's need not be URIs. */
public final class SourceUrls {
  private static final Pattern REMOTE = Pattern.compile("(?!file:)[^/]+:.*", Pattern.DOTALL);

  private SourceUrls() {}

  public static boolean isLocal(String address) {
    return !REMOTE.matcher(address).matches();
  }

  /** Fit for a message or an image's history: no password, signed query or folder of the host. */
  public static String printable(String address) {
    return isLocal(address) ? "file:" + fileName(address).text() : Url.of(address).printable();
  }

  /** The last segment of the path; the root if there is none. */
  public static Name fileName(String address) {
    String trimmed = Url.redact(address).replaceFirst("/+(?=[?#]|$)", "");
    return Name.of(Url.decodeBytes(Url.lastSegment(trimmed))).last();
  }

  /**
   * A submodule's address. Git reads a relative one as if the parent's address were a folder, and
   * lets it climb to the colon of {@code host:path}.
   */
  public static String ofSubmodule(String parent, String address) {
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
}
