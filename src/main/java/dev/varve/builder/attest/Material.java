package dev.varve.builder.attest;

import dev.varve.format.oci.Digest;
import dev.varve.format.url.Url;
import dev.varve.inspect.database.CondaRecord;
import dev.varve.inspect.database.InstalledPackage;
import dev.varve.recipe.Os;
import dev.varve.recipe.Pin;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/**
 * One piece of software that a build used.
 *
 * @param version empty if unknown
 * @param url where anyone can get it; empty if nowhere
 * @param commit a Git commit, or empty
 */
record Material(
    String name, String version, String purl, String url, Optional<Digest> sha256, String commit) {
  Material {
    url = publicUrl(url);
  }

  /** Attestations are published, so they hold no password, signature or path of the host. */
  static String publicUrl(String url) {
    String full = url.replaceFirst("^[\\w.-]+@([\\w.-]+):/?", "ssh://$1/");
    return full.contains("://") && !full.startsWith("file:")
        ? Url.of(full).printable().replace(" ", "%20")
        : "";
  }

  static Material of(InstalledPackage item, Os system) {
    return new Material(
        item.name(), item.version(), Purl.of(item, system), "", Optional.empty(), "");
  }

  static Material of(Pin pin, Os system) {
    String purl =
        switch (pin.kind()) {
          case DEB -> packagePurl("deb", pin, system);
          case RPM -> packagePurl("rpm", pin, system);
          case UNPACKED -> packagePurl(pin.file().endsWith(".rpm") ? "rpm" : "deb", pin, system);
          case PIP, PIP_BUILD, PIP_FOLDER, PIP_GIT -> {
            String name = pin.name().toLowerCase(Locale.ROOT).replace('_', '-');
            yield Purl.of(List.of("pypi", name), pin.version(), Map.of());
          }
          case CONDA, CONDA_CLIENT -> Purl.of(CondaRecord.ofFile(pin.file()).identity(), system);
          case DEBIAN_SOURCE ->
              Purl.of(
                  List.of("deb", "debian", pin.name()), pin.version(), Map.of("arch", "source"));
          case KEY ->
              Purl.of(List.of("generic", "signing-key", pin.name()), pin.version(), Map.of());
        };
    return new Material(
        pin.name(),
        pin.version(),
        purl,
        pin.listed() == null ? pin.url() : "",
        Optional.of(pin.sha256()).filter(any -> pin.isFile()),
        pin.kind() == Pin.Kind.PIP_GIT ? pin.file() : "");
  }

  private static String packagePurl(String type, Pin pin, Os system) {
    return Purl.of(new InstalledPackage(type, pin.name(), pin.version(), pin.arch()), system);
  }
}
