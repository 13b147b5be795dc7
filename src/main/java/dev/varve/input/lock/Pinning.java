package dev.varve.input.lock;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Json;
import dev.varve.input.source.Sources;
import dev.varve.recipe.Layer;
import dev.varve.recipe.Packages;
import dev.varve.recipe.Pin;
import dev.varve.recipe.Settings;
import dev.varve.recipe.plan.BuildUnit;
import dev.varve.recipe.plan.Environment;
import dev.varve.recipe.plan.Graph;
import dev.varve.recipe.plan.Inputs;
import dev.varve.recipe.plan.KeyInput;
import dev.varve.recipe.plan.Node;
import dev.varve.recipe.plan.RecipeCredentials;
import dev.varve.recipe.source.Source;
import dev.varve.recipe.source.SourcePin;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Decides which entries of a lock file are still up to date with a recipe. An entry holds a digest
 * of what was asked for and of the packages below it, since those decide which dependencies it had
 * to bring.
 */
public final class Pinning {
  private static final Pattern CHOOSE =
      Pattern.compile(
          "PIP_(CONSTRAINT|REQUIREMENT|PRE|NO_DEP\\w+|(ONLY|NO|PREFER)_BINARY|UPGRADE\\w*|IGNORE_\\w+|FORCE_REINSTALL|(EXTRA_)?INDEX_URL|FIND_LINKS|NO_INDEX|CONFIG_FILE)");

  private final Graph graph;
  private final LockFile.BaseLock base;
  private final Optional<LockFile.BaseLock> runtimeBase;
  private final Optional<LockFile> lock;
  private final Map<String, LockFile.LayerLock> entries;
  private final List<String> baseDrift = new ArrayList<>();
  private final Sources sources;
  private final Settings image;
  private final Map<String, Digest> requests = new HashMap<>();

  /** {@code runtimeBase} is present if the image ships on one. */
  public Pinning(
      Graph graph,
      Settings image,
      LockFile.BaseLock base,
      Optional<LockFile.BaseLock> runtimeBase,
      Optional<LockFile> lock,
      Sources sources) {
    this.graph = graph;
    this.image = image;
    this.base = base;
    this.runtimeBase = runtimeBase;
    this.lock = lock;
    this.sources = sources;
    this.entries = new TreeMap<>(lock.map(LockFile::layers).orElse(Collections.emptySortedMap()));
    baseDrift("the base", lock.map(LockFile::base), base).ifPresent(baseDrift::add);
    runtimeBase
        .flatMap(actual -> baseDrift("the runtime base", lock.map(LockFile::runtimeBase), actual))
        .ifPresent(baseDrift::add);
  }

  private static Optional<String> baseDrift(
      String what, Optional<LockFile.BaseLock> entry, LockFile.BaseLock actual) {
    if (entry.isEmpty()) {
      return Optional.of(what + " is not locked");
    }
    LockFile.BaseLock locked = entry.get();
    if (!locked.source().equals(actual.source())) {
      return Optional.of(
          what + " is " + actual.source() + ", but " + locked.source() + " is locked");
    }
    if (!Objects.equals(locked.digest(), actual.digest())) {
      return Optional.of(
          "%s %s is now %s, but %s is locked"
              .formatted(what, actual.source(), actual.digest(), locked.digest()));
    }
    return Optional.empty();
  }

  /** A layer's pins, if it resolves names and the lock answers them. */
  public synchronized Optional<List<Pin>> pins(Node node) throws IOException {
    LockFile.LayerLock entry = entries.get(node.name());
    boolean current = node.resolvesNames() && entry != null && answers(entry, node);
    return current ? Optional.of(requireNonNull(entry).pins()) : Optional.empty();
  }

  private boolean answers(LockFile.LayerLock entry, Node node) throws IOException {
    Digest request = request(node, entry.pins());
    if (entry.request().equals(withChoices(request, node))) {
      return true;
    }
    // The first two releases noted no choices, and the very first covered the credentials too.
    Digest withCredentials = digest(node, RecipeCredentials.KEPT);
    boolean pipSawAll =
        node.runsScripts() || pipSettings(node, image).equals(pipSettings(node, Settings.NONE));
    return pipSawAll
        && (entry.request().equals(request)
            || (!withCredentials.equals(request(node)) && entry.request().equals(withCredentials)));
  }

  /** Records what a layer is now. Layers must be pinned in the graph's order. */
  public synchronized void pin(Node node, List<Pin> pins) throws IOException {
    Layer layer = node.layer();
    Digest request = request(node, pins);
    // An entry of an earlier release stays as it is while it fits.
    boolean earlier =
        pins(node).equals(Optional.of(pins))
            && !entry(node.name()).orElseThrow().request().equals(withChoices(request, node));
    entries.put(
        node.name(),
        new LockFile.LayerLock(
            earlier ? request : withChoices(request, node),
            layer.parameters(),
            fetched(node),
            SourcePins.entries(layer),
            pins));
    requests.clear();
  }

  /**
   * The lock of every layer, once each is pinned. One of the whole image keeps what a runtime image
   * needs.
   */
  public synchronized LockFile file() {
    Optional<LockFile.BaseLock> kept = runtimeBase.or(() -> lock.map(LockFile::runtimeBase));
    // Without its system, nothing tells which layers a runtime base has.
    boolean unknown = runtimeBase.isEmpty() && kept.isPresent();
    Predicate<String> isTwin =
        name ->
            name.endsWith(Graph.RUNTIME_SUFFIX)
                && (unknown || graph.has(name.substring(0, name.lastIndexOf(':'))));
    return new LockFile(
        base,
        kept.orElse(null),
        new TreeMap<>(Maps.filterKeys(entries, isTwin.or(graph::has)::test)));
  }

  private synchronized Optional<LockFile.LayerLock> entry(String layer) {
    return Optional.ofNullable(entries.get(layer));
  }

  /** The base and the layers that may come out differently on another day. */
  public List<String> unpinned() throws IOException {
    List<String> names = new ArrayList<>();
    if (!baseDrift.isEmpty()) {
      names.add(BuildUnit.BASE.name());
    }
    for (Node node : graph.nodes()) {
      Map<String, SourcePin> refs = SourcePins.entries(node.layer());
      boolean moves =
          !refs.isEmpty()
              && !entry(node.name()).map(LockFile.LayerLock::refs).equals(Optional.of(refs));
      if (moves
          || node.layer().sandbox().network()
          || (node.resolvesNames() && pins(node).isEmpty())) {
        names.add(node.name());
      }
    }
    return names;
  }

  /** Every way in which the recipe has left its lock. */
  public List<String> drift() throws IOException {
    List<String> drift = new ArrayList<>(baseDrift);
    for (Node node : graph.nodes()) {
      drift(node).ifPresent(text -> drift.add(node.name() + ": " + text));
    }
    return drift;
  }

  private Optional<String> drift(Node node) throws IOException {
    Optional<LockFile.LayerLock> entry = entry(node.name());
    if (entry.isEmpty()) {
      return Optional.of("it is not in the lock file");
    }
    Map<String, String> locked = entry.get().parameters();
    Map<String, String> actual = RecipeCredentials.REMOVED.in(node.layer().parameters());
    // A built-in layer may have gained parameters since. What they ask for is compared below.
    for (String name : new TreeSet<>(locked.keySet())) {
      if (!Objects.equals(actual.get(name), locked.get(name))) {
        return Optional.of(
            "parameter %s is '%s', but '%s' is locked"
                .formatted(name, actual.getOrDefault(name, ""), locked.getOrDefault(name, ""))
                .replace('\n', ' '));
      }
    }
    if (!fetched(node).equals(entry.get().sources())) {
      return Optional.of(
          "its sources are " + fetched(node) + ", but " + entry.get().sources() + " are locked");
    }
    if (node.resolvesNames() && pins(node).isEmpty()) {
      Set<KeyInput> asked = Inputs.requests(node.work(), RecipeCredentials.REMOVED).keySet();
      String now = asked.stream().map(KeyInput::label).sorted().collect(Collectors.joining(", "));
      return Optional.of(
          "it asks for other packages than were locked, or lies on other ones (now: " + now + ")");
    }
    return Optional.empty();
  }

  private static List<String> fetched(Node node) {
    return node.work().fetchedSources().stream().map(Source::identity).toList();
  }

  private Digest request(Node node, List<Pin> pins) throws IOException {
    List<String> local = ResolverInputs.behind(pins, node.layer(), sources);
    return local.isEmpty() ? request(node) : Digest.of(Json.bytes(List.of(request(node), local)));
  }

  /** The variables that steer pip's choice. */
  private Map<String, String> pipSettings(Node node, Settings seen) {
    Map<String, String> all =
        node.work().pip().isEmpty() ? Map.of() : Environment.ofStep(Map.of(), node, graph, seen);
    return RecipeCredentials.REMOVED.in(
        Maps.filterKeys(all, name -> CHOOSE.matcher(name).matches()));
  }

  /** Adds what steers the choice among packages. */
  private Digest withChoices(Digest request, Node node) throws IOException {
    Map<String, String> settings = pipSettings(node, image);
    List<String> files = ResolverInputs.namedBy(settings.values(), node.layer(), sources);
    List<List<String>> wishes =
        node.packages()
            .map(Packages::preferences)
            .map(asked -> List.of(asked.optional(), asked.hold()))
            .orElse(List.of());
    return node.resolvesNames()
        ? Digest.of(Json.bytes(List.of(request, settings, files, wishes)))
        : request;
  }

  private Digest request(Node node) throws IOException {
    Digest request = requests.get(node.name());
    if (request == null) {
      request = digest(node, RecipeCredentials.REMOVED);
      requests.put(node.name(), request);
    }
    return request;
  }

  private Digest digest(Node node, RecipeCredentials credentials) throws IOException {
    List<Object> parts =
        new ArrayList<>(
            List.of(
                KeyInput.stored(Inputs.requests(node.work(), credentials)),
                ResolverInputs.of(node.layer(), credentials, sources)));
    if (node.resolvesNames()) {
      LockFile.BaseLock below = runtimeBase.filter(any -> node.isRuntimeTwin()).orElse(base);
      parts.add(Objects.toString(below.digest(), ""));
      parts.add(hashes(below.pins()));
      for (String name : node.sees()) {
        Node seen = graph.node(name);
        if (seen.installsPackages()) {
          parts.add(pins(seen).<Object>map(Pinning::hashes).orElse("unpinned"));
        }
      }
    }
    return Digest.of(Json.bytes(parts));
  }

  private static List<Digest> hashes(List<Pin> pins) {
    return pins.stream()
        .filter(pin -> pin.kind() != Pin.Kind.KEY)
        .map(Pin::sha256)
        .sorted()
        .toList();
  }
}
