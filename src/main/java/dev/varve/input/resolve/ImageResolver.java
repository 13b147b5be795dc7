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
import dev.varve.recipe.source.Base;
import dev.varve.recipe.yaml.ImageFile;
import dev.varve.storage.progress.Event;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.commons.io.function.IOFunction;

/**
 * Makes a {@link ResolvedImage} of an image file. A recipe's conditions depend on its base's
 * system.
 */
public final class ImageResolver implements Resolver {
  private final ImageFile file;
  private final BaseProvider bases;
  private final Optional<BaseProvider> runtimeBases;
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
      Function<Base, BaseProvider> providers,
      Sources sources,
      SourcePins refs,
      boolean runtime,
      boolean locked,
      Consumer<Event> events)
      throws IOException {
    this.file = file;
    this.bases = providers.apply(file.base());
    this.runtimeBases = file.runtimeBase().filter(any -> runtime).map(providers);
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
    ResolvedImage image = on(false, layer -> false);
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
    return on(refreshBase, update);
  }

  @Override
  public ResolvedImage peek(boolean online) throws IOException {
    Optional<ResolvedBase> known = bases.peek(lockedBase(), online);
    Os expected = expectedSystem().orElse(Os.parse(""));
    LockFile.BaseLock standIn = LockFile.BaseLock.of(file.base().describe(), null, expected);
    ResolvedBase base = known.orElseGet(() -> ResolvedBase.unknown(lockedBase().orElse(standIn)));
    Optional<Os> system = known.map(this::system).or(this::expectedSystem);
    Optional<ResolvedBase> shipsOn = Optional.empty();
    if (runtimeBases.isPresent()) {
      LockFile.BaseLock guess =
          LockFile.BaseLock.of(
              file.runtimeBase().orElseThrow().describe(), null, system.orElse(expected));
      shipsOn =
          runtimeBases
              .get()
              .peek(lockedRuntimeBase(), online)
              .or(() -> Optional.of(ResolvedBase.unknown(lockedRuntimeBase().orElse(guess))));
    }
    ResolvedImage image = on(base, system, shipsOn, os -> refs.peek(file.resolve(os), lock));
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

  /** The same for its runtime base. */
  public Optional<LockFile.BaseLock> lockedRuntimeBase() {
    return lock.map(LockFile::runtimeBase)
        .filter(base -> file.runtimeBase().map(Base::describe).equals(Optional.of(base.source())));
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

  private ResolvedImage on(boolean refreshBases, Predicate<String> update) throws IOException {
    ResolvedBase base = refreshBases ? bases.refresh() : bases.get(lockedBase());
    Optional<ResolvedBase> shipsOn = Optional.empty();
    for (BaseProvider provider : runtimeBases.stream().toList()) {
      shipsOn = Optional.of(refreshBases ? provider.refresh() : provider.get(lockedRuntimeBase()));
    }
    return on(
        base, Optional.of(system(base)), shipsOn, os -> refs.pin(file.resolve(os), lock, update));
  }

  /** {@code recipes} gives the recipe for a system, with its sources pinned. */
  private ResolvedImage on(
      ResolvedBase base,
      Optional<Os> system,
      Optional<ResolvedBase> runtimeBase,
      IOFunction<Optional<Os>, Recipe> recipes)
      throws IOException {
    Recipe recipe = recipes.apply(system);
    Optional<Os> there = runtimeBase.map(ResolvedBase::system);
    boolean canInstall = there.flatMap(Os::manager).isPresent();
    Graph graph =
        runtimeBase.isEmpty()
            ? graph(recipe)
            : Graph.ofRuntime(
                recipe.layers(), (canInstall ? recipes.apply(there) : recipe).layers(), canInstall);
    return new ResolvedImage(
        recipe,
        graph,
        runtimeBase.orElse(base),
        there.or(() -> system),
        runtimeBase.map(any -> new ResolvedImage.BuildBase(base, system)),
        new Pinning(
            graph,
            recipe.settings(),
            base.lock(),
            runtimeBase.map(ResolvedBase::lock),
            lock,
            sources),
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
      Recipe recipe = file.resolve(expectedSystem());
      // Which layers a runtime base has is known only once that is read.
      Graph graph = runtimeBases.isPresent() ? Graph.of(recipe.layers()) : graph(recipe);
      graph.upTo(BuildUnit.layers(runtimeBases.isPresent() ? List.of() : named, graph));
    } catch (UnknownSystemException e) {
      // Then the base must be read first.
    }
  }

  private void refuseDrift(ResolvedImage image) throws IOException {
    List<String> drift = image.pinning().drift();
    List<String> online =
        image.graph().nodes().stream()
            .filter(node -> node.layer().sandbox().network())
            .map(
                node ->
                    node.name()
                        + ": it says 'network: true', and what it downloads cannot be locked")
            .toList();
    if (drift.isEmpty() && online.isEmpty()) {
      return;
    }
    List<String> lines = new ArrayList<>(List.of("--locked refuses this build:"));
    Stream.concat(drift.stream(), online.stream()).forEach(line -> lines.add("  " + line));
    if (!drift.isEmpty()) {
      lines.add(
          "'varve lock%s' brings %s up to date"
              .formatted(runtime ? " --runtime" : "", file.lockPath().getFileName()));
    }
    if (!online.isEmpty()) {
      lines.add(
          "Name those downloads under 'sources', 'packages', 'pip' or 'conda', and remove 'network'. Or leave out --locked: what the lock pins still holds");
    }
    throw new VarveException(String.join("\n", lines));
  }
}
