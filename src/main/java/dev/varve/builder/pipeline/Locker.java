package dev.varve.builder.pipeline;

import dev.varve.builder.step.LayerCache;
import dev.varve.builder.step.StepExecutor;
import dev.varve.builder.step.Task;
import dev.varve.input.lock.LockFile;
import dev.varve.input.lock.Pinning;
import dev.varve.input.resolve.ResolvedImage;
import dev.varve.recipe.Pin;
import dev.varve.recipe.plan.Node;
import dev.varve.storage.cache.LayerResult;
import dev.varve.storage.progress.Event;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * {@code varve lock}: brings a lock file up to date. Resolving a layer takes the layers below it,
 * which are built if need be.
 */
record Locker(
    ResolvedImage image,
    Scheduler scheduler,
    LayerCache layers,
    StepExecutor steps,
    Consumer<Event> events) {
  /** Keeps the pins that still answer the recipe, but for the layers that {@code update} names. */
  LockFile lock(Predicate<String> update) throws IOException {
    if (image.stages().isPresent()) {
      return image.stages().get().lock();
    }
    Pinning pinning = image.pinning();

    for (Node node : image.graph().nodes()) {
      pinning.pin(node, node.resolvesNames() ? pins(node, update.test(node.name())) : List.of());
    }
    return pinning.file();
  }

  private List<Pin> pins(Node node, boolean update) throws IOException {
    Optional<List<Pin>> locked = image.pinning().pins(node);
    if (locked.isPresent() && !update) {
      return locked.get();
    }
    Task task = scheduler.upTo(node.name());
    // A first lock records the image that was built and tested, not a newer one.
    Optional<LayerResult> built = update ? Optional.empty() : layers.peek(task);
    if (built.isPresent()) {
      return built.get().record().pins();
    }
    events.accept(new Event.Notice("resolving " + node.name()));
    return steps.resolve(task);
  }
}
