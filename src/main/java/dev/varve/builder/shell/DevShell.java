package dev.varve.builder.shell;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Iterables;
import dev.varve.InputException;
import dev.varve.Varve;
import dev.varve.builder.capture.Secrets;
import dev.varve.builder.step.CacheMounts;
import dev.varve.builder.step.StepShell;
import dev.varve.builder.step.Task;
import dev.varve.format.oci.Account;
import dev.varve.format.oci.Digest;
import dev.varve.gpu.rocm.Targets;
import dev.varve.recipe.Layer;
import dev.varve.recipe.Work;
import dev.varve.recipe.plan.Machine;
import dev.varve.recipe.source.LocalSource;
import dev.varve.recipe.source.Source;
import dev.varve.sandbox.Bash;
import dev.varve.sandbox.Command;
import dev.varve.sandbox.Runner;
import dev.varve.sandbox.SandboxSpec;
import dev.varve.sandbox.Shell;
import dev.varve.sandbox.Terminals;
import dev.varve.sandbox.Toolbox;
import dev.varve.sandbox.imagetest.SimulatedGpu;
import dev.varve.sandbox.imagetest.StepGpus;
import dev.varve.sandbox.imagetest.TestGpu;
import dev.varve.storage.progress.Event;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * A layer's sandbox to work in. It is readied as for a step, and then started again with the
 * checkout and without the cache mounts. So no install or patch touches the checkout, and nothing
 * done there enters a cache.
 */
public record DevShell(StepShell plain, Wishes wishes) {
  private static final String SCRIPT = Varve.resource(DevShell.class, "enter.sh");

  /**
   * What is asked for beyond a plain shell.
   *
   * @param mount whether local folders are mounted, and the shell runs as their owner
   * @param root whether it runs as root even then
   */
  public record Wishes(boolean mount, boolean root, Optional<SimulatedGpu> gpu, boolean realGpu) {
    public boolean isPlain() {
      return !mount && gpu.isEmpty() && !realGpu;
    }
  }

  /** Runs a shell, or {@code command}, on this process's terminal, and returns its exit code. */
  public int open(Task task, Machine machine, List<String> command) throws IOException {
    SortedMap<String, Path> folders = wishes.mount ? folders(task) : new TreeMap<>();
    Runner runner = plain.steps().launcher().runner();
    String name = "development shell " + task.key().digest();
    StepShell.Visit visit =
        (ready, when) -> {
          Digest version = Digest.of(UUID.randomUUID().toString());
          ready.sandbox().snapshot(name + version, version);
          try {
            Layer.SandboxOptions options = task.node().layer().sandbox();
            List<String> devices =
                Stream.concat(
                        options.devices().stream(),
                        wishes.realGpu ? TestGpu.Real.DEVICES.stream() : Stream.empty())
                    .distinct()
                    .toList();
            SandboxSpec spec =
                new SandboxSpec(
                    runner.findSnapshot(name + version, version).orElseThrow(),
                    options.network(),
                    Map.of(),
                    devices,
                    Secrets.mounts(task.node()),
                    folders);
            Map<String, String> env =
                wishes.realGpu || wishes.gpu.isPresent()
                    ? StepGpus.takeFrom(ready, options.simulatedGpus(), task.environment())
                    : ready.env();
            try (Shell shell = new Shell(runner.start(spec), env, ready.log())) {
              plain.steps().launcher().giveSecrets(task, shell.sandbox());
              announce(task, when, folders);
              return enter(task, shell, folders.keySet(), command);
            }
          } finally {
            runner.dropSnapshot(name + version);
          }
        };
    return plain.visit(task, machine, visit);
  }

  /** The local folders among a layer's sources, by their places. */
  private static SortedMap<String, Path> folders(Task task) throws IOException {
    SortedMap<String, Path> folders = new TreeMap<>();
    for (LocalSource source : task.node().work().localSources()) {
      if (!source.isOneFile()) {
        folders.put(place(source), source.path().toRealPath());
      }
    }
    if (folders.isEmpty()) {
      throw new InputException(
          task.name() + " has no local folder among its sources, so there is nothing for --mount");
    }
    // An inner mount would leave its mount point in the checkout.
    folders
        .keySet()
        .removeIf(
            inner -> folders.keySet().stream().anyMatch(outer -> inner.startsWith(outer + "/")));
    return folders;
  }

  private static String place(Source source) {
    return source.into().isEmpty() ? "/src" : "/src/" + source.into();
  }

  private void announce(Task task, String when, Map<String, Path> folders) {
    Work work = task.node().work();
    Consumer<Event> events = plain.steps().events();
    long hidden =
        work.sources().stream()
            .filter(
                source ->
                    folders.keySet().stream()
                        .anyMatch(folder -> (place(source) + "/").startsWith(folder + "/")))
            .count();
    if (hidden > folders.size()
        || (!folders.isEmpty() && !(work.patches().isEmpty() && work.edits().isEmpty()))) {
      events.accept(
          new Event.Warning(
              "a mounted folder is shown as it is, without the layer's patches, its edits, or other sources inside it"));
    }
    String kept =
        folders.isEmpty()
            ? "nothing done here is kept"
            : "only what you write in " + String.join(" and ", folders.keySet()) + " is kept";
    events.accept(
        new Event.Handover(
            "this is %s %s; 'varve_layer' runs the script, and %s"
                .formatted(task.name(), when, kept)));
  }

  private int enter(Task task, Shell shell, Set<String> mounted, List<String> command)
      throws IOException {
    List<String> arguments =
        new ArrayList<>(List.of(wishes.root ? "" : Iterables.getFirst(mounted, "")));
    arguments.addAll(CacheMounts.folders(task.node()).values());
    String[] facts =
        new String(shell.sandbox().output(Bash.script(SCRIPT, arguments)), UTF_8)
            .strip()
            .split(" ", -1);
    List<Long> ids = Stream.of(facts).skip(1).map(Long::valueOf).toList();
    Account user =
        new Account(
            ids.get(0) + ":" + ids.get(1),
            ids.get(0),
            ids.get(1),
            ids.subList(2, ids.size()),
            "/varve/home");
    Shell own =
        user.uid() == 0 ? shell : shell.withEnv(Map.of("HOME", user.home(), "USER", facts[0]));
    Command asRoot =
        StepShell.command(
            StepGpus.addTo(
                own, new Targets(wishes.gpu.map(SimulatedGpu::target).stream().toList())),
            command);
    Map<String, String> env = new HashMap<>(asRoot.env());
    if (Terminals.isInput()) {
      env.putIfAbsent("TERM", "xterm");
    }
    return shell
        .sandbox()
        .attach(user.uid() == 0 ? asRoot : Toolbox.runAs(user, "/", env, asRoot.arguments()));
  }
}
