package dev.varve.step;

import dev.varve.packages.PackageManager;
import dev.varve.packages.PipInstaller;
import dev.varve.plan.Script;
import dev.varve.recipe.Os;
import dev.varve.recipe.Packages;
import dev.varve.recipe.Pin;
import dev.varve.recipe.Pip;
import dev.varve.recipe.Source;
import dev.varve.recipe.Work;
import dev.varve.source.SourceTree;
import dev.varve.source.Sources;
import dev.varve.tar.Entries;
import dev.varve.tar.EntrySink;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;

/**
 * Finds the files that a layer's names stand for, and puts them and its sources into a container.
 */
public final class InputStager {

  private final Os system;
  private final Sources sources;
  private final PackageManager.Tools tools;

  public InputStager(Os system, Sources sources, PackageManager.Tools tools) {
    this.system = system;
    this.sources = sources;
    this.tools = tools;
  }

  /** Pins a layer's packages, in a container that has a network and is thrown away afterwards. */
  List<Pin> resolve(Task task, Workbench bench, OutputStream log) throws IOException {
    List<Pin> pins = new ArrayList<>();
    Optional<Packages> packages = task.node().packages();
    if (packages.isPresent()) {
      pins.addAll(manager().resolve(packages.get(), shell(bench, log)));
    }
    for (Source source : task.node().work().sources()) {
      if (source instanceof Source.Debian debian) {
        pins.add(manager().resolveSource(debian, shell(bench, log)));
      }
    }
    Optional<Pip> pip = task.node().work().pip();
    if (pip.isPresent()) {
      // What pip picks depends on the interpreter and on the requirement files as they will be.
      deliver(task, pins, bench, UnaryOperator.identity(), log);
      prepare(task, pins, bench, log);
      pins.addAll(new PipInstaller(tools).resolve(pip.get(), shell(bench, log)));
    }
    return pins;
  }

  /** Copies in sources, patches and pinned files. All of them land where no layer looks. */
  void deliver(
      Task task, List<Pin> pins, Workbench bench, UnaryOperator<EntrySink> dating, OutputStream log)
      throws IOException {
    Work work = task.node().work();
    Iterator<Pin> tarballs = only(pins, Pin.Kind.DEBIAN_SOURCE).iterator();
    for (Source source : work.sources()) {
      SourceTree tree = task.sources().get(source);
      if (tree == null) {
        Pin pin = tarballs.next();
        tree = sources.archive(tools.downloads().fetch(pin), source.into());
      }
      Entries files = tree;
      bench.container().unpack("/src", sink -> files.into(dating.apply(sink)));
    }
    if (!work.patches().isEmpty()) {
      bench
          .container()
          .upload(
              "/",
              sink -> {
                for (int i = 0; i < work.patches().size(); i++) {
                  Workbench.add(
                      sink, Script.patchPath(i, work.patches().get(i)), task.patches().get(i));
                }
              });
    }
    if (task.node().packages().isPresent()) {
      manager().stage(systemPins(pins), shell(bench, log));
    }
    List<Pin> python = only(pins, Pin.Kind.PIP);
    if (!python.isEmpty()) {
      new PipInstaller(tools).stage(python, shell(bench, log));
    }
  }

  /** Installs what was delivered, so that the layer's own steps can run. */
  void install(Task task, List<Pin> pins, Workbench bench, OutputStream log) throws IOException {
    prepare(task, pins, bench, log);
    Optional<Pip> pip = task.node().work().pip();
    if (pip.isPresent()) {
      new PipInstaller(tools).install(pip.get(), only(pins, Pin.Kind.PIP), shell(bench, log));
      useBuildVenv(task, bench);
    }
  }

  public static void useBuildVenv(Task task, Workbench bench) {
    if (task.node().work().pip().filter(Pip::buildOnly).isPresent()) {
      bench.addEnvironment(
          Map.of("PATH", PipInstaller.BUILD_VENV + "/bin:" + bench.environment().get("PATH")));
    }
  }

  private void prepare(Task task, List<Pin> pins, Workbench bench, OutputStream log)
      throws IOException {
    Optional<Packages> packages = task.node().packages();
    if (packages.isPresent()) {
      manager().install(packages.get(), systemPins(pins), shell(bench, log));
    }
    if (!Script.of(task.node().layer()).preparation().isEmpty()) {
      bench.run(Workbench.PREPARATION, "patching its sources", log);
    }
  }

  private PackageManager manager() {
    return PackageManager.of(system, tools);
  }

  private static PackageManager.Shell shell(Workbench bench, OutputStream log) {
    return new PackageManager.Shell(bench.container(), bench.environment(), log);
  }

  private static List<Pin> systemPins(List<Pin> pins) {
    return pins.stream()
        .filter(pin -> pin.kind() != Pin.Kind.PIP && pin.kind() != Pin.Kind.DEBIAN_SOURCE)
        .toList();
  }

  private static List<Pin> only(List<Pin> pins, Pin.Kind kind) {
    return pins.stream().filter(pin -> pin.kind() == kind).toList();
  }
}
