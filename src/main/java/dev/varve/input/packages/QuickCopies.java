package dev.varve.input.packages;

import dev.varve.Background;
import dev.varve.Programs;
import dev.varve.VarveException;
import dev.varve.format.tar.Name;
import dev.varve.recipe.Pin;
import dev.varve.sandbox.Sandbox;
import dev.varve.storage.store.DerivedFiles;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;

/**
 * Takes xz, which is most of an install's work, away from dpkg and rpm. Payloads are decoded on all
 * cores as they arrive, into copies that the store keeps by the package's digest. A package with no
 * copy, for whatever reason, is installed from its own file.
 */
public final class QuickCopies implements AutoCloseable {
  /** A copy lies below this folder, at the path of its package. The install scripts look there. */
  private static final String FOLDER = "/varve/quick";

  /** The copies that one build uses may take one part in so many of the free disk. */
  private static final int SHARE_OF_DISK = 8;

  private final Store store;
  private final DerivedFiles kept;
  private final Optional<Recoder> recoder;
  private final CopyChoice choice;
  private final Background workers;
  private final Map<Pin, Future<Optional<Path>>> started = new ConcurrentHashMap<>();

  public QuickCopies(Store store) {
    this(store, new Programs(System.getenv()), Runtime.getRuntime().availableProcessors());
  }

  QuickCopies(Store store, Programs programs, int cores) {
    this.store = store;
    this.kept = new DerivedFiles(store);
    this.recoder = programs.find("xz").map(xz -> new Recoder(store, xz, cores));
    this.choice = new CopyChoice(cores, store.freeSpace() / SHARE_OF_DISK);
    this.workers = new Background("recode", cores);
  }

  /** Notes the files of a layer that is to be built, and returns them with the largest first. */
  public List<Pin> expect(List<Pin> layer) {
    List<Pin> all = layer.stream().sorted(Comparator.comparing(Pin::size).reversed()).toList();
    choice.add(all.stream().filter(Pin::isInstalledBySystem).toList(), store.freeSpace());
    return all;
  }

  /** Starts on an expected file that the store now has, if it is to get a copy. */
  public void start(Pin pin) {
    if (choice.wants(pin)) {
      started.computeIfAbsent(pin, key -> workers.start(() -> make(pin)));
    }
  }

  /** Lends a sandbox the copies of the packages that were staged in it. */
  public void lend(List<Pin> layer, Sandbox sandbox) throws IOException {
    Map<Name, Path> files = sandbox.lendsInPlace() ? collect(layer) : Map.of();
    if (!files.isEmpty()) {
      sandbox.lend(files);
    }
  }

  /** Waits for the copies that are worth it, and adds any others that are there already. */
  Map<Name, Path> collect(List<Pin> layer) throws IOException {
    List<Pin> packages = expect(layer).stream().filter(Pin::isInstalledBySystem).toList();
    packages.forEach(this::start);
    Map<Name, Path> files = new TreeMap<>();
    for (Pin pin : packages) {
      ready(pin).ifPresent(copy -> files.put(Name.of(FOLDER + PinnedFiles.path(pin)), copy));
    }
    return files;
  }

  private Optional<Path> ready(Pin pin) throws IOException {
    Future<Optional<Path>> work = started.get(pin);
    return work == null ? kept.find(name(pin)) : Background.await(work);
  }

  private Optional<Path> make(Pin pin) {

    try {
      return recoder.isEmpty()
          ? kept.find(name(pin))
          : kept.get(name(pin), file -> recoder.get().copy(pin, file));
    } catch (IOException | VarveException | LinkageError e) {
      // If the package is at fault, its manager will say so. Zstd's library may not load here.
      return Optional.empty();
    }
  }

  private static String name(Pin pin) {
    return "quick " + pin.kind() + " " + pin.sha256();
  }

  @Override
  public void close() {
    workers.close();
  }
}
