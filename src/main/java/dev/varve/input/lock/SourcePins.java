package dev.varve.input.lock;

import dev.varve.format.oci.Json;
import dev.varve.input.source.Sources;
import dev.varve.recipe.Layer;
import dev.varve.recipe.Recipe;
import dev.varve.recipe.source.Base;
import dev.varve.recipe.source.Source;
import dev.varve.recipe.source.SourcePin;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;

/** Pins the sources whose names move: to what the lock says, or else to what they mean now. */
public final class SourcePins {
  private final Sources sources;
  private final Store store;
  private final boolean offline;

  /** Two layers that name one branch get one commit. */
  private final Map<String, SourcePin> lookedUp = new HashMap<>();

  public SourcePins(Sources sources, Store store, boolean offline) {
    this.sources = sources;
    this.store = store;
    this.offline = offline;
  }

  /** The recipe with every source pinned; {@code update} picks the layers that leave the lock. */
  public Recipe pin(Recipe recipe, Optional<LockFile> lock, Predicate<String> update)
      throws IOException {
    return pin(recipe, lock, update, false);
  }

  /** Asks no server and no engine. A source that this store has never looked up stays unpinned. */
  public Recipe peek(Recipe recipe, Optional<LockFile> lock) throws IOException {
    return pin(recipe, lock, layer -> false, true);
  }

  /** What a layer's lock entry holds of its sources, by the names that the recipe gives them. */
  static Map<String, SourcePin> entries(Layer layer) {
    Map<String, SourcePin> pins = new TreeMap<>();
    for (Source source : layer.work().sources()) {
      if (source instanceof Source.Moving moving) {
        moving.pin().ifPresent(pin -> pins.put(name(moving), pin));
      }
    }
    return pins;
  }

  private Recipe pin(Recipe recipe, Optional<LockFile> lock, Predicate<String> update, boolean peek)
      throws IOException {
    List<Layer> layers = new ArrayList<>();
    for (Layer layer : recipe.layers()) {
      Map<String, SourcePin> locked =
          lock.filter(file -> !update.test(layer.name()))
              .map(file -> file.layers().get(layer.name()))
              .map(LockFile.LayerLock::refs)
              .orElse(Map.of());
      List<Source> pinned = new ArrayList<>();
      for (Source source : layer.work().sources()) {
        pinned.add(
            source instanceof Source.Moving moving && moving.moves()
                ? moving.withPin(find(moving, Optional.ofNullable(locked.get(name(moving))), peek))
                : source);
      }
      layers.add(layer.withWork(layer.work().withSources(pinned)));
    }
    return recipe.withLayers(layers);
  }

  private Optional<SourcePin> find(Source.Moving source, Optional<SourcePin> locked, boolean peek)
      throws IOException {
    boolean remote = source.isRemote();
    boolean inEngine = source.fromImage().filter(Base.Daemon.class::isInstance).isPresent();
    if (locked.isPresent() && (source.servesOldPins() || (peek && inEngine))) {
      return locked;
    }
    String note = "source " + source.query();
    if ((remote && offline) || (peek && (remote || inEngine))) {
      Optional<SourcePin> last =
          store.note(note).map(bytes -> Json.read(bytes, SourcePin.class, note));
      if (last.isPresent() || peek) {
        return last;
      }
    }
    if (!lookedUp.containsKey(note)) {
      SourcePin pin = sources.pin(source);
      store.putNote(note, Json.bytes(pin));
      lookedUp.put(note, pin);
    }
    return Optional.ofNullable(lookedUp.get(note));
  }

  private static String name(Source.Moving source) {
    return source.withPin(Optional.empty()).identity();
  }
}
