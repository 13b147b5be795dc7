package dev.varve.builder.step;

import dev.varve.Varve;
import dev.varve.builder.rootfs.FileIndexes;
import dev.varve.builder.rootfs.LinkerCache;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.input.packages.PackageManager;
import dev.varve.input.packages.PipInstaller;
import dev.varve.input.resolve.ResolvedImage;
import dev.varve.input.source.DownloadCache;
import dev.varve.input.source.SourceTree;
import dev.varve.input.source.Sources;
import dev.varve.recipe.DebianSource;
import dev.varve.recipe.Packages;
import dev.varve.recipe.Pin;
import dev.varve.recipe.Pip;
import dev.varve.recipe.Source;
import dev.varve.recipe.Work;
import dev.varve.recipe.plan.Node;
import dev.varve.recipe.plan.Revision;
import dev.varve.recipe.plan.Script;
import dev.varve.sandbox.Shell;
import dev.varve.storage.progress.Event;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/**
 * Resolves a step's package names to pinned files, and brings those and its sources into its
 * sandbox.
 */
public record InputStager(
    ResolvedImage image,
    Sources sources,
    PackageManager.Tools tools,
    DownloadCache downloadCache,
    FileIndexes indexes,
    Consumer<Event> events) {
  /**
   * Seconds after the newest file below them. An installer that goes by time, such as CMake, make
   * or {@code cp -u}, would otherwise keep the lower layer's file.
   */
  private static final int SOURCES_LATER_BY = 2;

  /**
   * Downloads what the lock pins for a layer. Keys and files inside the image are left to {@link
   * #stage}.
   */
  public void prefetch(Node node) throws IOException {
    List<Pin> pins = image.pinning().pins(node).orElse(List.of());
    downloadCache.recover(pins, List.of());
    tools
        .downloads()
        .fetchAll(
            pins.stream()
                .filter(
                    pin ->
                        pin.isFile() && pin.kind() != Pin.Kind.KEY && pin.url().startsWith("http"))
                .toList());
  }

  /** Pins a layer's packages. The sandbox needs a network, and is spoilt afterwards. */
  List<Pin> resolve(Task task, Shell shell) throws IOException {
    Optional<Pip> pip = task.node().work().pip();
    if (pip.isPresent()) {
      LinkerCache.refresh(task.below(), shell.sandbox());
    }
    List<Pin> pins = new ArrayList<>();
    Optional<Packages> packages = task.node().packages();
    if (packages.filter(Packages::installsFiles).isPresent()) {
      for (Source source : task.node().work().sources()) {
        SourceTree tree = task.sources().get(source);
        if (tree != null) {
          copyIn(tree, shell, UnaryOperator.identity());
        }
      }
    }
    if (packages.isPresent()) {
      pins.addAll(manager().resolve(packages.get(), shell));
    }
    for (DebianSource debian : task.node().work().debianSources()) {
      pins.add(manager().resolveSource(debian, shell));
    }
    if (pip.isPresent()) {
      // What pip picks depends on the interpreter and on the requirement files as they will be.
      copyIn(task, pins, shell, UnaryOperator.identity());
      installAndPatch(task, pins, shell);
      pins.addAll(new PipInstaller(tools, sources).resolve(pip.get(), shell));
    }
    return pins;
  }

  /** Brings in sources, patches and pinned files. All of them land outside the layer. */
  BuildTrees stage(Task task, List<Pin> pins, Shell shell) throws IOException {
    events.accept(new Event.Phase(task.name(), "fetching inputs"));
    downloadCache.recover(pins, task.node().work().sources());
    long time =
        Revision.datesSources(task.node().layer())
            ? indexes.base(image.base()).newest() + SOURCES_LATER_BY
            : Varve.EPOCH.getEpochSecond();
    BuildTrees trees = BuildTrees.prepare(task, pins, shell.sandbox(), time);
    copyIn(task, pins, shell, trees::dating);
    LinkerCache.refresh(task.below(), shell.sandbox());
    return trees;
  }

  /** Installs what was staged, and returns the shell in which the layer's script can run. */
  Shell install(Task task, List<Pin> pins, Shell shell) throws IOException {
    long count =
        pins.stream()
            .filter(
                pin ->
                    pin.kind() != Pin.Kind.KEY
                        && pin.kind() != Pin.Kind.DEBIAN_SOURCE
                        && pin.kind() != Pin.Kind.PIP_BUILD)
            .count();
    if (count > 0) {
      events.accept(
          new Event.Phase(
              task.name(), "installing " + count + (count == 1 ? " package" : " packages")));
    }
    installAndPatch(task, pins, shell);
    Optional<Pip> pip = task.node().work().pip();
    if (pip.isPresent()) {
      new PipInstaller(tools, sources)
          .install(pip.get(), pins.stream().filter(Pin::isPython).toList(), shell);
    }
    return withBuildVenv(task, shell);
  }

  /**
   * Puts the virtual environment of build-only Python packages on the path, if the layer has one.
   */
  static Shell withBuildVenv(Task task, Shell shell) {
    return task.node().work().pip().filter(Pip::buildOnly).isPresent()
        ? shell.withEnv(Map.of("PATH", PipInstaller.BUILD_VENV + "/bin:" + shell.env().get("PATH")))
        : shell;
  }

  private void copyIn(Task task, List<Pin> pins, Shell shell, UnaryOperator<EntrySink> dating)
      throws IOException {
    Work work = task.node().work();
    Iterator<Pin> tarballs = only(pins, Pin.Kind.DEBIAN_SOURCE).iterator();
    for (Source source : work.sources()) {
      SourceTree opened = task.sources().get(source);
      SourceTree tree =
          opened != null
              ? opened
              : sources.archive(tools.downloads().fetch(tarballs.next()), source.into());
      copyIn(tree, shell, dating);
    }
    if (!work.patches().isEmpty()) {
      shell
          .sandbox()
          .copyIn(
              "/",
              sink -> {
                for (int i = 0; i < work.patches().size(); i++) {
                  sink.addFile(Script.patchPath(i, work.patches().get(i)), task.patches().get(i));
                }
              });
    }
    if (task.node().packages().isPresent()) {
      manager().stage(systemPins(pins), shell);
    }
    List<Pin> python = pins.stream().filter(Pin::isPython).toList();
    if (!python.isEmpty()) {
      new PipInstaller(tools, sources).stage(python, shell);
    }
  }

  private static void copyIn(SourceTree tree, Shell shell, UnaryOperator<EntrySink> dating)
      throws IOException {
    // Docker refuses a link that leads out of the folder that it unpacks in.
    shell.sandbox().copyIn("/", sink -> tree.into(dating.apply(sink.below(Name.of("src")))));
  }

  private void installAndPatch(Task task, List<Pin> pins, Shell shell) throws IOException {
    Optional<Packages> packages = task.node().packages();
    if (packages.isPresent()) {
      manager().install(packages.get(), systemPins(pins), shell);
    }
    if (!Script.of(task.node().layer()).preparation().isEmpty()) {
      StepScripts.run(StepScripts.PREPARATION, "patching its sources", shell);
    }
  }

  private PackageManager manager() {
    return PackageManager.of(image.system().orElseThrow(), tools);
  }

  private static List<Pin> systemPins(List<Pin> pins) {
    return pins.stream()
        .filter(pin -> !pin.isPython() && pin.kind() != Pin.Kind.DEBIAN_SOURCE)
        .toList();
  }

  private static List<Pin> only(List<Pin> pins, Pin.Kind kind) {
    return pins.stream().filter(pin -> pin.kind() == kind).toList();
  }
}
