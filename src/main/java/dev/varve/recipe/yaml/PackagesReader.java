package dev.varve.recipe.yaml;

import dev.varve.recipe.Packages;
import dev.varve.recipe.expr.Scalar;
import dev.varve.recipe.expr.Scope;
import dev.varve.recipe.expr.Table;
import dev.varve.recipe.schema.Grammar;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads {@code packages} and {@code build-packages} for the system in a scope. */
record PackagesReader(Scope scope) {
  private static final Pattern PACKAGE = Pattern.compile("[^-\\s].*");

  /** apt then takes from a suite only what no other has, and upgrades nothing else to it. */
  private static final int FALLBACK_PRIORITY = 100;

  private static final Pattern FINGERPRINT = Pattern.compile("[0-9A-F]{40}|[0-9A-F]{64}");

  /**
   * Absent if conditions have left nothing to do. A bare {@code []} asks for a place in the chain.
   */
  Optional<Packages> read(Table packages) {
    List<Packages.Repository> repositories =
        packages.tables("repositories").stream()
            .filter(each -> each.has("url"))
            .map(this::repository)
            .toList();
    List<Packages.Suite> suites =
        packages.tables("repositories").stream()
            .filter(each -> !each.has("url"))
            .map(this::suite)
            .toList();
    List<String> install = names(packages);
    List<String> unpack = checked(packages.texts("unpack").stream());
    Packages.Preferences preferences =
        new Packages.Preferences(
            checked(packages.texts("optional").stream()), checked(packages.texts("hold").stream()));
    if (install.isEmpty() && !preferences.optional().isEmpty()) {
      throw packages.error("'optional' adds to other packages; name at least one to install");
    }
    boolean bare = packages.entries().keySet().equals(Set.of("install"));
    if (!bare
        && repositories.isEmpty()
        && suites.isEmpty()
        && install.isEmpty()
        && unpack.isEmpty()) {
      return Optional.empty();
    }
    Optional<List<String>> runtime = packages.table("runtime").map(this::names);
    return Optional.of(new Packages(repositories, install, unpack, runtime, suites, preferences));
  }

  /** The packages for any system, then those for this one's manager. */
  List<String> names(Table list) {
    if (!list.has("apt") && !list.has("dnf")) {
      return checked(list.texts("install").stream());
    }
    String manager = manager(list);
    if (manager.isEmpty()) {
      throw list.error("the base's system has neither apt nor dnf; install with 'run' instead");
    }
    if (!list.has(manager) && !list.has("install")) {
      throw list.error(
          "the base's system uses %s; add '%s: [...]', even if empty".formatted(manager, manager));
    }
    return checked(Stream.concat(list.texts("install").stream(), list.texts(manager).stream()));
  }

  private static List<String> checked(Stream<Scalar> names) {
    return names.map(name -> name.matching(PACKAGE, "a package's name")).distinct().toList();
  }

  private Packages.Suite suite(Table repository) {
    if (!manager(repository).equals("apt")
        || !repository.has("suite")
        || Stream.of("name", "key", "pin").anyMatch(repository::has)) {
      throw repository.error(
          "a repository needs 'url'; only another suite of the base's apt archive goes without, as {suite: sid}");
    }
    return new Packages.Suite(
        repository.required("suite").matching(Grammar.NAME, Grammar.A_NAME),
        repository.stringsIfGiven("components").orElse(List.of("main")),
        repository.text("priority").map(Scalar::number).orElse(FALLBACK_PRIORITY));
  }

  private Packages.Repository repository(Table repository) {
    if (!repository.has("key")) {
      throw repository.error("a repository needs 'key', with its 'url' and 'fingerprints'");
    }
    String suite = repository.string("suite").orElse("");
    if (suite.isEmpty() && manager(repository).equals("apt")) {
      throw repository.error("an apt repository needs 'suite'");
    }
    // A suite that ends in a slash is a flat repository, which has no components.
    List<String> usual = suite.isEmpty() || suite.endsWith("/") ? List.of() : List.of("main");
    return new Packages.Repository(
        repository.required("name").matching(Grammar.NAME, Grammar.A_NAME),
        SourceReader.url(repository.required("url")),
        suite,
        repository.stringsIfGiven("components").orElse(usual),
        repository.text("priority").stream().mapToInt(Scalar::number).findFirst(),
        repository.string("pin"),
        key(repository.tableOrEmpty("key")));
  }

  private static Packages.Key key(Table key) {
    List<String> fingerprints =
        key.texts("fingerprints").stream().map(PackagesReader::fingerprint).toList();
    if (fingerprints.isEmpty()) {
      throw key.error("a key needs at least one fingerprint; 'gpg --show-keys FILE' prints them");
    }
    Scalar url = key.required("url");
    return new Packages.Key(
        url.text().matches("\\w+:/.*") ? SourceReader.url(url) : url.hostFile().toUri().toString(),
        fingerprints);
  }

  private static String fingerprint(Scalar text) {
    return text.with(text.text().toUpperCase(Locale.ROOT).replaceAll("^0X|\\s", ""))
        .matching(FINGERPRINT, "a full fingerprint of 40 hex digits");
  }

  private String manager(Table user) {
    return scope.lookup("system.manager", user.origin()).single().text();
  }
}
