package dev.varve.input.packages;

import dev.varve.format.url.Url;
import dev.varve.recipe.Packages.Repository;
import dev.varve.storage.net.Mirrors;
import java.util.HashMap;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The text of apt's sources and preferences. */
final class AptFiles {
  private static final Pattern ORIGIN_PIN =
      Pattern.compile("(?m)^(Pin: *origin +)\"?([^\"\\s]+)\"?");

  private AptFiles() {}

  static SortedMap<String, String> of(Repository repository, String key) {
    String name = repository.name();
    Url url = Url.of(repository.url());
    String keyFile = "/etc/apt/keyrings/" + name + ".asc";
    String components =
        repository.components().isEmpty() || repository.suite().endsWith("/")
            ? ""
            : "Components: " + String.join(" ", repository.components()) + "\n";
    SortedMap<String, String> files = new TreeMap<>();
    files.put(keyFile, key);
    files.put(
        "/etc/apt/sources.list.d/" + name + ".sources",
        """
        Types: deb
        URIs: %s
        Suites: %s
        %sSigned-By: %s
        """
            .formatted(url, repository.suite(), components, keyFile));
    if (repository.priority().isPresent()) {
      String pin = repository.pin().orElse("origin \"" + url.host() + "\"");
      files.put(
          "/etc/apt/preferences.d/" + name + ".pref",
          """
          Package: *
          Pin: %s
          Pin-Priority: %s
          """
              .formatted(pin, repository.priority().getAsInt()));
    }
    return files;
  }

  /** Points sources at their mirrors. A priority given to a host follows it to the mirror's. */
  static SortedMap<String, String> mirrored(Map<String, String> files, Mirrors mirrors) {
    Map<String, String> hosts = new HashMap<>();
    for (String text : files.values()) {
      for (String url : ConfigFiles.addresses(text)) {
        String mirror = mirrors.apply(url);
        if (!mirror.equals(url)) {
          hosts.put(Url.of(url).host(), Url.of(mirror).host());
        }
      }
    }
    SortedMap<String, String> mirrored = new TreeMap<>();
    files.forEach(
        (path, text) -> mirrored.put(path, repinned(ConfigFiles.mirrored(text, mirrors), hosts)));
    return mirrored;
  }

  private static String repinned(String text, Map<String, String> hosts) {
    UnaryOperator<String> moved = host -> Matcher.quoteReplacement(hosts.getOrDefault(host, host));
    return ORIGIN_PIN.matcher(text).replaceAll(pin -> "$1\"" + moved.apply(pin.group(2)) + "\"");
  }
}
