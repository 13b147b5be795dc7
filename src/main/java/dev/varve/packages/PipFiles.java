package dev.varve.packages;

import dev.varve.VarveException;
import dev.varve.net.Mirrors;
import dev.varve.oci.Descriptor;
import dev.varve.recipe.Pin;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Makes pins of the files that pip downloaded. */
final class PipFiles {
  private static final Pattern WHEEL = Pattern.compile("([^-]+)-([^-]+)-.+-([^-]+)\\.whl");
  private static final Pattern SDIST = Pattern.compile("(.+?)-(\\d[^-]*)\\.(?:tar\\.\\w+|tgz|zip)");

  private PipFiles() {}

  /** Pins a file to the one among {@code links}, the addresses in pip's log, that it came from. */
  static Pin pin(String file, Descriptor blob, List<String> links, Mirrors mirrors) {
    Matcher wheel = WHEEL.matcher(file);
    Matcher parts = wheel.matches() ? wheel : SDIST.matcher(file);
    String hash = "#sha256=" + blob.digest().hex();
    // Two indexes may offer different files of one name.
    List<String> candidates =
        links.stream()
            .filter(link -> PackageUrls.fileName(link).equals(file))
            .filter(link -> link.contains(hash) || !link.contains("#sha256="))
            .sorted(Comparator.comparing(link -> !link.contains(hash)))
            .toList();
    if (!parts.matches() || candidates.isEmpty()) {
      throw new VarveException(
          "cannot pin %s: expected a wheel or an sdist with an address; build a folder or a repository in a run step"
              .formatted(file));
    }
    String name = parts.group(1).replaceAll("[-_.]+", "-").toLowerCase(Locale.ROOT);
    String arch = wheel.matches() ? wheel.group(3) : "source";
    String url = mirrors.revert(candidates.get(0).replaceFirst("#.*", ""));
    return new Pin(Pin.Kind.PIP, name, parts.group(2), arch, file, url, blob.digest(), blob.size());
  }
}
