package dev.varve.builder.step;

import dev.varve.Varve;
import dev.varve.builder.copy.FileCopies;
import dev.varve.builder.copy.LayerDraft;
import dev.varve.builder.rootfs.FileIndexes;
import dev.varve.builder.rootfs.LinkerCache;
import dev.varve.format.tar.BodySpool;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.input.lock.Pinning;
import dev.varve.input.packages.CondaInstaller;
import dev.varve.input.packages.Installer;
import dev.varve.input.packages.PipInstaller;
import dev.varve.input.packages.QuickCopies;
import dev.varve.input.source.DownloadCache;
import dev.varve.input.source.SourceTree;
import dev.varve.recipe.Packages;
import dev.varve.recipe.Pin;
import dev.varve.recipe.Pip;
import dev.varve.recipe.plan.Node;
import dev.varve.recipe.plan.Script;
import dev.varve.recipe.source.DebianSource;
import dev.varve.recipe.source.Source;
import dev.varve.sandbox.Shell;
import dev.varve.storage.cache.LayerResult;
import dev.varve.storage.progress.CheckException;
import dev.varve.storage.progress.Event;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Pins a step's packages, and brings those and its sources into its sandbox. */
public record InputStager(
    Pinning pinning,
    Installer.Tools tools,
    DownloadCache downloadCache,
    QuickCopies quick,
    FileIndexes indexes,
    FileCopies files,
    Consumer<Event> events) {
  /**
   * Seconds after the newest file below them. An installer that goes by time, such as CMake, make
   * or {@code cp -u}, would otherwise keep the lower layer's file.
   */
  private static final int SOURCES_LATER_BY = 2;

  private static final Set<Pin.Kind> UNCOUNTED =
      Set.of(Pin.Kind.KEY, Pin.Kind.DEBIAN_SOURCE, Pin.Kind.PIP_BUILD, Pin.Kind.CONDA_CLIENT);

  /**
   * Downloads what the lock pins for a layer, and returns that. Keys and files inside the image are
   * left to {@link #stage}.
   */
  public List<Pin> prefetch(Node node) throws IOException {
    List<Pin> pins = pinning.pins(node).orElse(List.of());
    downloadCache.recover(pins, List.of());
    Predicate<Pin> isRemote =
        pin -> pin.isFile() && pin.kind() != Pin.Kind.KEY && pin.url().startsWith("http");
    tools.downloads().fetchAll(quick.expect(pins).stream().filter(isRemote).toList(), quick::start);
    return pins;
  }

  /** Those that have work in a layer, in the order in which they run. */
  private List<Installer> installers(Task task) throws IOException {
    Node node = task.node();
    List<DebianSource> debian = node.work().debianSources();
    List<Installer> all = new ArrayList<>();
    if (node.packages().isPresent() || !debian.isEmpty()) {
      all.add(
          Installer.ofSystem(
              task.system().orElseThrow(), node.packages().orElse(Packages.NONE), debian, tools));
    }
    if (!Script.of(node.layer()).preparation().isEmpty()) {
      all.add(new Patcher(task));
    }
    node.work().conda().ifPresent(conda -> all.add(new CondaInstaller(conda, tools)));
    for (Pip pip : node.work().pip().stream().toList()) {
      all.add(
          new PipInstaller(
              pip, pip.buildOnly() ? List.of() : unshipped(task), exports(task), tools));
    }
    return all;
  }

  /** What the layer takes from other layers. */
  private static List<Entries> exports(Task task) {
    return task.node().work().layerSources().stream().<Entries>map(task.sources()::get).toList();
  }

  /** The Python distributions that only the build has. */
  private List<Name> unshipped(Task task) throws IOException {
    Set<Name> all = new TreeSet<>();
    for (LayerResult layer : task.buildOnly()) {
      for (Name name : indexes.listing(layer.record()).files()) {
        Stream.of(name, name.parent()).filter(InputStager::isDistribution).forEach(all::add);
      }
    }
    return List.copyOf(all);
  }

  /**
   * pip cannot see a distribution that ships if a build-only layer has removed it, and would add a
   * second one.
   */
  private void refuseReplaced(Task task, List<Pin> pins) throws IOException {
    boolean ships = task.node().work().pip().filter(pip -> !pip.buildOnly()).isPresent();
    for (LayerResult layer : ships ? task.buildOnly() : List.<LayerResult>of()) {
      for (Name removed : indexes.listing(layer.record()).whiteouts()) {
        String name = removed.fileName().replaceFirst("-.*", "").replaceAll("[_.]+", "-");
        if (isDistribution(removed)
            && pins.stream()
                .anyMatch(
                    pin ->
                        pin.kind() != Pin.Kind.PIP_BUILD
                            && pin.isPython()
                            && pin.name().equalsIgnoreCase(name))) {
          throw new CheckException(
              "it needs %s, of which the build-only layer %s has replaced the version that ships; have that layer install into a 'venv', or ship it"
                  .formatted(name, layer.name()));
        }
      }
    }
  }

  private static boolean isDistribution(Name name) {
    return name.fileName().matches(".*\\.(dist|egg)-info");
  }

  /** Pins a layer's packages. The sandbox needs a network, and is spoilt afterwards. */
  List<Pin> resolve(Task task, Shell shell) throws IOException {
    List<Pin> pins = new ArrayList<>();
    Deque<Installer> resolved = new ArrayDeque<>();
    // They may be a package manager's settings. A Debian source is not there until it is pinned.
    if (task.node().work().debianSources().isEmpty()) {
      copyFiles(task, pins, shell);
    }
    for (Installer installer : installers(task)) {
      if (installer.readsSources()) {
        LinkerCache.refresh(task.below(), shell.sandbox());
        copySources(task, pins, shell, UnaryOperator.identity());
        while (!resolved.isEmpty()) {
          resolved.element().stage(pins, shell);
          resolved.remove().install(pins, shell);
        }
      }
      pins.addAll(installer.resolve(shell));
      resolved.add(installer);
    }
    return pins;
  }

  /** Brings in sources, patches and pinned files. All of them land outside the layer. */
  BuildTrees stage(Task task, List<Pin> pins, Shell shell) throws IOException {
    events.accept(new Event.Phase(task.name(), "fetching inputs"));
    refuseReplaced(task, pins);
    downloadCache.recover(pins, task.node().work().sources());
    long time =
        task.operation().datesSources()
            ? indexes.base(task.base()).newest() + SOURCES_LATER_BY
            : Varve.EPOCH.getEpochSecond();
    BuildTrees trees = new BuildTrees(task, pins, shell.sandbox(), time);
    copySources(task, pins, shell, trees::dating);
    for (Installer installer : installers(task)) {
      installer.stage(pins, shell);
    }
    LinkerCache.refresh(task.below(), shell.sandbox());
    quick.lend(pins, shell.sandbox());
    return trees;
  }

  /** Installs what was staged, and returns the shell in which the layer's script can run. */
  Shell install(Task task, List<Pin> pins, Shell shell) throws IOException {
    long count = pins.stream().filter(pin -> !UNCOUNTED.contains(pin.kind())).count();
    if (count > 0) {
      events.accept(
          new Event.Phase(
              task.name(), "installing " + count + (count == 1 ? " package" : " packages")));
    }
    copyFiles(task, pins, shell);
    for (Installer installer : installers(task)) {
      installer.install(pins, shell);
    }
    return withBuildVenv(task, shell);
  }

  /** What a layer's {@code files} lay on those below it. */
  LayerDraft copies(Task task, List<Pin> pins, BodySpool spool) throws IOException {
    downloadCache.recover(List.of(), task.node().work().sources());
    return files.draft(
        task.node().work().files(), trees(task, pins), task.base(), task.below(), spool);
  }

  private void copyFiles(Task task, List<Pin> pins, Shell shell) throws IOException {
    if (!task.node().work().files().isEmpty()) {
      try (BodySpool spool = new BodySpool(tools.store().scratch())) {
        shell.sandbox().copyIn("/", copies(task, pins, spool)::into);
      }
    }
  }

  /** Puts the environment of build-only Python packages on the path, if there is one. */
  static Shell withBuildVenv(Task task, Shell shell) {
    return task.node().work().pip().filter(Pip::buildOnly).isPresent()
        ? shell.withEnv(Map.of("PATH", PipInstaller.BUILD_VENV + "/bin:" + shell.env().get("PATH")))
        : shell;
  }

  private void copySources(Task task, List<Pin> pins, Shell shell, UnaryOperator<EntrySink> dating)
      throws IOException {
    for (SourceTree tree : trees(task, pins)) {
      // Docker refuses a link that leads out of the folder that it unpacks in.
      shell.sandbox().copyIn("/", sink -> tree.into(dating.apply(sink.below(Name.of("src")))));
    }
  }

  /** A layer's sources, in order. A Debian source is left out until it is pinned. */
  private List<SourceTree> trees(Task task, List<Pin> pins) throws IOException {
    Iterator<Pin> tarballs =
        pins.stream().filter(pin -> pin.kind() == Pin.Kind.DEBIAN_SOURCE).iterator();
    List<SourceTree> trees = new ArrayList<>();
    for (Source source : task.node().work().sources()) {
      SourceTree opened = task.sources().get(source);
      if (opened != null) {
        trees.add(opened);
      } else if (tarballs.hasNext()) {
        trees.add(tools.sources().archive(tools.downloads().fetch(tarballs.next()), source.into()));
      }
    }
    return trees;
  }
}
