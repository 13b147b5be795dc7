package dev.varve.input.source;

import dev.varve.VarveException;
import dev.varve.format.oci.Digest;
import dev.varve.format.url.Url;
import dev.varve.recipe.Pin;
import dev.varve.storage.net.Mirrors;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A line of {@code apt-get --print-uris}. */
public record AptUri(String url, String file, long size, Digest sha256) {
  private static final Pattern LINE =
      Pattern.compile("'(.+)' (\\S+) (\\d+) SHA256:(\\p{XDigit}{64})");
  private static final Pattern DEB = Pattern.compile("([^_]+)_([^_]+)_([^_.]+)\\.\\w+");

  /** Reads apt's output, in which other lines are chatter. */
  public static List<AptUri> parse(String output) {
    return output.lines().filter(line -> line.startsWith("'")).map(AptUri::parseLine).toList();
  }

  static AptUri parseLine(String line) {
    Matcher fields = LINE.matcher(line.strip());
    if (!fields.matches()) {
      throw new VarveException(
          "cannot pin %s: expected a package from a repository whose index gives its SHA-256"
              .formatted(Url.redact(line.replaceFirst("' .*", "'"))));
    }
    return new AptUri(
        fields.group(1),
        fields.group(2),
        Long.parseLong(fields.group(3)),
        new Digest(fields.group(4)));
  }

  public Pin binary(Pin.Kind kind, Mirrors mirrors) {
    return binary(kind, mirrors.revert(url));
  }

  /** apt names a binary package's file itself, whatever the repository calls it. */
  Pin binary(Pin.Kind kind, String canonicalUrl) {
    Matcher name = DEB.matcher(file);
    if (!name.matches()) {
      throw new VarveException("apt named a file " + file + ": expected NAME_VERSION_ARCH.deb");
    }
    String version = Url.decode(name.group(2));
    return new Pin(
        kind, Url.decode(name.group(1)), version, name.group(3), file, canonicalUrl, sha256, size);
  }

  /** Picks a source package's upstream tarball, or else a native package's only one. */
  public static AptUri tarball(String name, List<AptUri> files) {
    for (String pattern :
        List.of(".*\\.orig\\.tar\\.\\w+", "(?!.*\\.debian\\.tar).*\\.tar\\.\\w+")) {
      for (AptUri uri : files) {
        if (uri.file().matches(pattern)) {
          return uri;
        }
      }
    }
    throw new VarveException(
        "source package %s has no upstream tarball, only %s"
            .formatted(name, files.stream().map(AptUri::file).toList()));
  }

  public Pin source(String name, Mirrors mirrors) {
    String version = file.replaceFirst("^[^_]*_(.*?)(?:\\.orig)?\\.tar\\.\\w+$", "$1");
    return new Pin(
        Pin.Kind.DEBIAN_SOURCE, name, version, "source", file, mirrors.revert(url), sha256, size);
  }
}
