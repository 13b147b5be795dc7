package dev.varve.tool.export;

import dev.varve.format.url.Url;
import dev.varve.recipe.Layer;
import dev.varve.recipe.Packages;
import dev.varve.recipe.plan.Graph;
import dev.varve.recipe.plan.Node;
import dev.varve.recipe.plan.RecipeCredentials;
import dev.varve.recipe.plan.Script;
import dev.varve.recipe.source.Source;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Turns the credentials in URLs into BuildKit secrets. A script holds a secret's id in their place,
 * and {@code credentials.sh} puts the value back when it runs.
 */
final class UrlSecrets {
  private record Login(String host, String credentials) {}

  private final Graph graph;
  private final Map<String, String> baseEnvironment;
  private final Map<Login, String> ids = new LinkedHashMap<>();
  private final Map<String, String> firstUrls = new LinkedHashMap<>();
  private final Set<String> needed = new LinkedHashSet<>();

  UrlSecrets(Graph graph, Map<String, String> baseEnvironment) {
    this.graph = graph;
    this.baseEnvironment = baseEnvironment;
  }

  /** Puts secrets' ids in the place of credentials. */
  RecipeCredentials ids() {
    return new RecipeCredentials(this::id);
  }

  /** A step's variables. Those of the base stay as they are, since the image has them anyway. */
  Map<String, String> hide(Node node, Map<String, String> environment) {
    Map<String, String> hidden = new LinkedHashMap<>(environment);
    hidden.replaceAll(
        (name, value) -> {
          if (value.equals(baseEnvironment.get(name))) {
            return value;
          }
          return isUnused(node, name, value) ? Url.redact(value) : hide(value);
        });
    return hidden;
  }

  /** The repositories with credentials that a layer's package manager reads, its needs' too. */
  List<String> logins(Node node) {
    if (node.packages().isEmpty() && node.work().debianSources().isEmpty()) {
      return List.of();
    }
    return Stream.concat(node.sees().stream().map(graph::node), Stream.of(node))
        .flatMap(seen -> seen.packages().stream())
        .flatMap(packages -> packages.repositories().stream())
        .map(Packages.Repository::url)
        .filter(url -> Url.of(url).hasCredentials())
        .map(this::hide)
        .distinct()
        .toList();
  }

  /** The secrets that a script names, which the user is then told to supply. */
  List<String> neededBy(String script) {
    List<String> named =
        ids.values().stream().filter(id -> script.contains("://" + id + "@")).toList();
    needed.addAll(named);
    return named;
  }

  List<String> instructions() {
    return needed.stream()
        .map(
            id ->
                "%s needs credentials; build with BuildKit and '--secret id=%s,src=FILE', where FILE holds USER:PASSWORD or a token"
                    .formatted(firstUrls.get(id), id))
        .toList();
  }

  /** A parameter that only names a source needs no secret: the export has fetched that. */
  private static boolean isUnused(Node node, String variable, String value) {
    return node.layer().parameters().keySet().stream()
            .anyMatch(name -> Layer.variable(name).equals(variable))
        && !Script.of(node.layer()).whole().contains(variable)
        && (!node.runsScripts() || node.work().sources().stream().anyMatch(s -> isAt(s, value)));
  }

  private static boolean isAt(Source source, String prefix) {
    return source.address().filter(address -> address.startsWith(prefix)).isPresent();
  }

  private String hide(String text) {
    return Url.replaceCredentials(text, this::id);
  }

  private String id(Url url) {
    String host = url.host().replaceAll("[^A-Za-z0-9.-]", "");
    long earlier = ids.keySet().stream().filter(login -> login.host().equals(host)).count();
    String id =
        ids.computeIfAbsent(
            new Login(host, url.credentials()),
            login -> "credentials-" + host + (earlier == 0 ? "" : "_" + (earlier + 1)));
    firstUrls.putIfAbsent(id, url.printable());
    return id;
  }
}
