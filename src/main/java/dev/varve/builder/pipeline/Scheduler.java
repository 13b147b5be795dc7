package dev.varve.builder.pipeline;

import static dev.varve.builder.pipeline.Options.Flag.NO_CACHE;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Sets;
import com.google.common.util.concurrent.Futures;
import dev.varve.Background;
import dev.varve.VarveException;
import dev.varve.builder.step.LayerCache;
import dev.varve.builder.step.StepExecutor;
import dev.varve.builder.step.Task;
import dev.varve.builder.step.TaskFactory;
import dev.varve.recipe.Layer;
import dev.varve.recipe.plan.Graph;
import dev.varve.recipe.plan.Machine;
import dev.varve.recipe.plan.Node;
import dev.varve.sandbox.Runner;
import dev.varve.storage.cache.LayerRecord;
import dev.varve.storage.cache.LayerResult;
import dev.varve.storage.progress.Event;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletionService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.commons.io.function.IOConsumer;

/** Looks each layer up once its needs are done, and runs the missing ones side by side. */
final class Scheduler {
  private static final int MOST_STEPS = 64;

  /** How long a failure waits for the running steps, to be told at the end with theirs. */
  private static final int FAILURE_WAIT_SECONDS = 5;

  /** For so long a step that starts has a use for every core. */
  private static final int SANDBOX_START_MILLIS = 400;

  /** {@code pending} are the layers of this build that had not been looked up by then. */
  private record Waiting(Task task, String reason, List<Node> pending) {}

  private record Running(Task task, Machine.Jobs jobs) {}

  private final Graph graph;
  private final Options options;
  private final TaskFactory tasks;
  private final LayerCache layers;
  private final StepExecutor steps;

  private final Runner runner;
  private final Consumer<Event> events;

  private final Map<String, LayerResult> done = new HashMap<>();

  /**
   * Layers that are still being compressed. Steps may start on them, and nothing else sees them.
   */
  private final Map<String, LayerResult> drafts = new HashMap<>();

  private final Set<String> warned = new HashSet<>();
  private final Deque<Waiting> waiting = new ArrayDeque<>();
  private final IdentityHashMap<Future<LayerResult>, Running> running = new IdentityHashMap<>();

  Scheduler(
      Graph graph,
      Options options,
      TaskFactory tasks,
      LayerCache layers,
      StepExecutor steps,
      Runner runner,
      Consumer<Event> events) {
    this.graph = graph;
    this.options = options;
    this.tasks = tasks;
    this.layers = layers;
    this.steps = steps;

    this.runner = runner;
    this.events = events;
  }

  /** What steps have to share. */
  Machine machine() throws IOException {
    return runner.capacity().machine(options.jobs());
  }

  /**
   * Builds layers, which must come in order and with their needs. After a failure nothing new
   * starts, but running steps finish: an hour of compiling is not thrown away for a sibling's typo.
   *
   * @param listener hears of each layer as soon as it is done
   */
  Map<String, LayerResult> run(List<Node> nodes, Consumer<LayerResult> listener)
      throws IOException {
    return run(nodes, listener, cached -> {});
  }

  /**
   * The same, with work for the time that steps take.
   *
   * @param meanwhile is given the layers that were cached, once the first step runs. It is
   *     interrupted after the last, and its failure is dropped
   */
  @SuppressWarnings("FutureReturnValueIgnored")
  Map<String, LayerResult> run(
      List<Node> nodes, Consumer<LayerResult> listener, IOConsumer<List<LayerResult>> meanwhile)
      throws IOException {

    List<Node> pending = new ArrayList<>(nodes);
    pending.removeIf(node -> done.containsKey(node.name()));
    tasks.snapshot(pending);
    StepFailures failures = new StepFailures(events);
    boolean first = true;
    try (Background downloads = new Background("fetch-ahead", 1);
        Background aside = new Background("meanwhile", 1);
        Background background = new Background("step", MOST_STEPS)) {
      CompletionService<LayerResult> completions = background.completions();
      do {
        try {
          lookUp(pending, downloads, listener);
          start(completions);
          if (first && !running.isEmpty()) {
            List<LayerResult> cached = finished();
            aside.start(
                () -> {
                  Thread.sleep(SANDBOX_START_MILLIS);
                  meanwhile.accept(cached);
                  return cached;
                });
            first = false;
          }
        } catch (IOException | RuntimeException e) {
          failures.add("the image", e);
        }
      } while (failures.isEmpty()
          && !running.isEmpty()
          && collect(Background.next(completions), failures, listener));
      drain(completions, failures);
    }
    failures.throwIfAny();
    return Map.copyOf(done);
  }

  /** Builds what lies below a layer, and returns its task. */
  Task upTo(String layer) throws IOException {
    Node node = graph.node(layer);
    return tasks.of(node, run(graph.before(node), below -> {}));
  }

  /** The layers that are done so far, lowest first. */
  List<LayerResult> finished() {
    return graph.nodes().stream()
        .map(node -> done.get(node.name()))
        .filter(Objects::nonNull)
        .toList();
  }

  private void lookUp(List<Node> pending, Background downloads, Consumer<LayerResult> listener)
      throws IOException {
    for (Iterator<Node> each = pending.iterator(); each.hasNext(); ) {
      Node node = each.next();
      if (Sets.union(done.keySet(), drafts.keySet()).containsAll(node.needs())) {
        each.remove();
        Map<String, LayerResult> usable = new HashMap<>(drafts);
        usable.putAll(done);
        Task task = tasks.of(node, usable);
        Optional<LayerResult> cached = skipsCache(task) ? Optional.empty() : layers.find(task);
        if (cached.isPresent()) {
          listener.accept(finish(cached.get()));
        } else {
          warnOfSecrets(node, pending);
          layers.cache().checkWritable();
          List<Node> later = List.copyOf(pending);
          prefetch(task, later, downloads);
          waiting.add(
              new Waiting(
                  task, skipsCache(task) ? LayerCache.NOT_USED : layers.whyMissing(task), later));
        }
      }
    }
  }

  private boolean skipsCache(Task task) {
    return options.has(NO_CACHE) || task.operation().alwaysRuns();
  }

  /** Fetches for a layer, then for the package layers that it all but surely rebuilds. */
  @SuppressWarnings("FutureReturnValueIgnored") // The step meets a failure again, and reports it.
  private void prefetch(Task task, List<Node> pending, Background downloads) {
    Node missing = task.node();
    Stream<Node> above =
        pending.stream()
            .filter(later -> missing.packages().isPresent() && later.packages().isPresent())
            .filter(later -> later.sees().contains(missing.name()));
    Stream.concat(Stream.of(missing), above)
        .forEach(node -> downloads.start(() -> steps.inputs().prefetch(node)));
    downloads.start(
        () -> {
          tasks.prepareAbove(task, pending);
          return task;
        });
  }

  /** A layer that lacks a secret fails only when its turn comes, which may be hours away. */
  private void warnOfSecrets(Node missing, List<Node> pending) {
    for (Node later : pending) {
      List<String> lacking =
          later.layer().sandbox().secrets().stream()
              .filter(name -> !options.secrets().containsKey(name))
              .toList();
      if (!lacking.isEmpty() && later.sees().contains(missing.name()) && warned.add(later.name())) {
        events.accept(
            new Event.Warning(
                later.name()
                    + " will fail unless it is cached: no --secret gives it "
                    + String.join(", ", lacking)));
      }
    }
  }

  private void start(CompletionService<LayerResult> completions) throws IOException {
    boolean runs = waiting.stream().anyMatch(next -> next.task().operation().needsRunner());
    Machine machine = runs ? machine() : new Machine(1, 1, 0);
    int slots = Math.min(MOST_STEPS, options.parallel().orElse(machine.parallelSteps()));
    // Once a script waits for memory, only package installs pass it, so that its turn comes.
    boolean blocked = false;
    for (Iterator<Waiting> each = waiting.iterator();
        each.hasNext() && stepping().size() < slots; ) {
      Waiting next = each.next();
      Optional<Machine.Jobs> jobs = Optional.of(Machine.Jobs.SERIAL);
      if (next.task().mayCompile()) {
        jobs = blocked ? Optional.empty() : share(machine, next.task(), slots - stepping().size());
        blocked = jobs.isEmpty();
      }
      if (jobs.isPresent()) {
        Machine.Jobs share = jobs.get();
        each.remove();
        running.put(
            completions.submit(() -> build(next, share, completions)),
            new Running(next.task(), share));
      }
    }
  }

  /** {@code --jobs} caps the jobs of all steps together; {@code --parallel} puts steps first. */
  private Optional<Machine.Jobs> share(Machine whole, Task task, int freeSlots) {
    int starting =
        (int) waiting.stream().limit(freeSlots).filter(other -> other.task().mayCompile()).count();
    int busy = (int) stepping().stream().filter(other -> other.task().mayCompile()).count();
    long held = stepping().stream().mapToLong(other -> other.jobs().memory()).sum();
    Machine machine = options.jobs().isPresent() ? whole.coresDividedBy(busy + starting) : whole;
    Layer.Resources resources = task.node().layer().resources();
    int fewest = options.parallel().isPresent() ? 1 : machine.alone(resources).compile();
    return machine.share(resources, fewest, starting, held);
  }

  /** The running steps that still have a sandbox. */
  private List<Running> stepping() {
    return running.values().stream()
        .filter(step -> !drafts.containsKey(step.task().name()))
        .toList();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A draft is collected as an ended step is.
  private LayerResult build(
      Waiting next, Machine.Jobs jobs, CompletionService<LayerResult> completions)
      throws IOException {
    Task task = next.task();
    try (Closeable unused = layers.lock(task)) {
      // Whoever held the lock may have built this very key.
      Optional<LayerResult> cached = skipsCache(task) ? Optional.empty() : layers.find(task);
      if (cached.isPresent()) {
        return cached.get();
      }
      events.accept(new Event.Started(task.name(), next.reason()));
      Stopwatch clock = Stopwatch.createStarted();
      boolean early = task.operation().needsRunner() && runner.takesPlainLayers();
      StepExecutor.Made<LayerRecord> built =
          task.operation().run(task, jobs, steps.before(early ? next.pending() : List.of()));
      if (early) {
        layers.draft(task, built.result()).ifPresent(draft -> completions.submit(() -> draft));
      }
      return layers.save(task, built, next.reason(), clock);
    }
  }

  /** Takes in a draft or a step that has ended, and says whether it succeeded. */
  private boolean collect(
      Future<LayerResult> ended, StepFailures failures, Consumer<LayerResult> listener) {
    Running step = running.remove(ended);
    if (step == null) {
      takeDraft(requireNonNull(Futures.getUnchecked(ended)));
      return true;
    }
    String name = step.task().name();
    drafts.remove(name);
    try {
      listener.accept(finish(Background.await(ended)));
      return true;
    } catch (IOException | RuntimeException e) {
      failures.add(name, e);
      return false;
    }
  }

  /** Its step may have ended meanwhile. A layer that {@link #finish} will refuse starts nothing. */
  private void takeDraft(LayerResult draft) {
    if (besideDatabase(draft).isEmpty()
        && stepping().stream().anyMatch(step -> step.task().name().equals(draft.name()))) {
      drafts.put(draft.name(), draft);
    }
  }

  private void drain(CompletionService<LayerResult> completions, StepFailures failures) {
    if (!running.isEmpty()) {
      events.accept(
          new Event.Notice(
              "after an error, waiting for the running layers, so that they are kept; Ctrl-C stops them"));
    }
    try {
      while (!running.isEmpty()) {
        Future<LayerResult> ended = completions.poll(FAILURE_WAIT_SECONDS, TimeUnit.SECONDS);
        if (ended == null) {
          failures.tellNow();
        } else {
          collect(ended, failures, layer -> {});
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private Optional<String> besideDatabase(LayerResult layer) {
    return layer.record().changesDatabase() ? graph.offChainBeside(layer.node()) : Optional.empty();
  }

  private LayerResult finish(LayerResult layer) {
    Optional<String> beside = besideDatabase(layer);
    if (beside.isPresent()) {
      throw new VarveException(
          "%s: %s changed the package database on a branch beside %s. List its packages under 'packages' or 'build-packages', or give it 'packages: []' to chain it with the other package layers"
              .formatted(layer.node().layer().position(), layer.name(), beside.get()));
    }
    done.put(layer.name(), layer);
    events.accept(new Event.Finished(layer.report()));
    layer
        .record()
        .warnings()
        .forEach(warning -> events.accept(new Event.Warning(layer.name() + ": " + warning)));
    return layer;
  }
}
