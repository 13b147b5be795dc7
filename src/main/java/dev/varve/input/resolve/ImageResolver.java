package dev.varve.input.resolve;

import dev.varve.VarveException;
import dev.varve.input.lock.LockFile;
import dev.varve.input.lock.Pinning;
import dev.varve.input.lock.SourcePins;
import dev.varve.input.source.Sources;
import dev.varve.recipe.Os;
import dev.varve.recipe.Recipe;
import dev.varve.recipe.UnknownSystemException;
import dev.varve.recipe.plan.BuildUnit;
import dev.varve.recipe.plan.Graph;
import dev.varve.recipe.plan.Node;
import dev.varve.recipe.yaml.ImageFile;
import dev.varve.storage.progress.Event;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Makes a {@link ResolvedImage} of an image file. A recipe's conditions depend on its base's
 * system.
 */
public final class ImageResolver implements Resolver {
  private final ImageFile file;
  private final BaseProvider bases;
  private final Sources sources;
  private final SourcePins refs;
  private final boolean runtime;
  private final boolean locked;
  private final Consumer<Event> events;
  private final Optional<LockFile> lock;

  /**
   * Reads the image file's lock.
   *
   * @param runtime whether to resolve the runtime image
   * @param locked whether to refuse what the lock does not pin
   */
  public ImageResolver(
      ImageFile file,
      BaseProvider bases,
      Sources sources,
      SourcePins refs,
      boolean runtime,
      boolean locked,
      Consumer<Event> events)
      throws IOException {
    this.file = file;
    this.bases = bases;
    this.sources = sources;
    this.refs = refs;
    this.runtime = runtime;
    this.locked = locked;
    this.events = events;
    this.lock = LockFile.read(file.lockPath());
  }

  @Override
  public ResolvedImage resolve(List<BuildUnit> named) throws IOException {
    checkEarly(named);
    ResolvedImage image = on(bases.get(lockedBase()), layer -> false);
    image.recipe().warnings().forEach(warning -> events.accept(new Event.Warning(warning)));
    if (locked) {
      refuseDrift(image);
    } else if (lock.isPresent()) {
      for (String drift : image.pinning().drift()) {
        events.accept(new Event.Warning("the lock file is out of date: " + drift));
      }
    }
    return image;
  }

  @Override
  public ResolvedImage resolveToLock(
      List<BuildUnit> named, boolean refreshBase, Predicate<String> update) throws IOException {
    checkEarly(named);
    return on(refreshBase ? bases.refresh() : bases.get(lockedBase()), update);
  }

  @Override
  public ResolvedImage peek(boolean online) throws IOException {
    Optional<ResolvedBase> known = bases.peek(lockedBase(), online);
    Os expected = expectedSystem().orElse(Os.parse(""));
    LockFile.BaseLock standIn = LockFile.BaseLock.of(file.base().describe(), null, expected);
    ResolvedBase base = known.orElseGet(() -> ResolvedBase.unknown(lockedBase().orElse(standIn)));
    Optional<Os> system = known.map(this::system).or(this::expectedSystem);
    ResolvedImage image = on(base, system, refs.peek(file.resolve(system), lock));
    if (locked) {
      refuseDrift(image);
    }
    return image;
  }

  /** The base alone, as the lock pins it. */
  public ResolvedBase base() throws IOException {
    return bases.get(lockedBase());
  }

  /** The recipe on a base, with its sources pinned. */
  public Recipe recipe(ResolvedBase base) throws IOException {
    return refs.pin(file.resolve(Optional.of(system(base))), lock, layer -> false);
  }

  /** The lock's entry for the base, unless the image file now names another. */
  public Optional<LockFile.BaseLock> lockedBase() {
    return lock.map(LockFile::base).filter(base -> base.source().equals(file.base().describe()));
  }

  /** What a base says of itself counts for more than what the image file expects of it. */
  public Os system(ResolvedBase base) {
    return base.system().manager().isPresent()
        ? base.system()
        : file.system().orElse(base.system());
  }

  private Optional<Os> expectedSystem() {
    return file.system().or(() -> lockedBase().map(LockFile.BaseLock::system));
  }

  private ResolvedImage on(ResolvedBase base, Predicate<String> update) throws IOException {
    Optional<Os> system = Optional.of(system(base));
    return on(base, system, refs.pin(file.resolve(system), lock, update));
  }

  private ResolvedImage on(ResolvedBase base, Optional<Os> system, Recipe recipe) {
    Graph graph = graph(recipe);
    return new ResolvedImage(
        recipe,
        graph,
        base,
        system,
        new Pinning(graph, recipe.settings(), base.lock(), lock, sources),
        Optional.empty());
  }

  private Graph graph(Recipe recipe) {
    return runtime ? Graph.ofRuntime(recipe.layers()) : Graph.of(recipe.layers());
  }

  /** Finds a recipe's faults before the base is fetched, if its system is known. */
  private void checkEarly(List<BuildUnit> named) {
    if (locked && lockedBase().isEmpty()) {
      throw new VarveException(
          lock.isEmpty()
              ? "--locked needs " + file.lockPath() + ", which does not exist; run 'varve lock'"
              : "--locked refuses the base %s, since %s is locked; run 'varve lock'"
                  .formatted(file.base().describe(), lock.get().base().source()));
    }
    try {
      Graph graph = graph(file.resolve(expectedSystem()));
      graph.upTo(BuildUnit.layers(named, graph));
    } catch (UnknownSystemException e) {
      // Then the base must be read first.
    }
  }

  private void refuseDrift(ResolvedImage image) throws IOException {
    List<String> drift = new ArrayList<>(image.pinning().drift());
    for (Node node : image.graph().nodes()) {
      if (node.layer().sandbox().network()) {
        drift.add(
            node.name() + ": it says 'network: true', and what it downloads cannot be locked");
      }
    }
    if (!drift.isEmpty()) {
      throw new VarveException(
          "--locked refuses this build:\n  %s\n'varve lock%s' brings %s up to date"
              .formatted(
                  String.join("\n  ", drift),
                  runtime ? " --runtime" : "",
                  file.lockPath().getFileName()));
    }
  }
}
