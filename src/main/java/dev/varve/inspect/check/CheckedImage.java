package dev.varve.inspect.check;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toCollection;

import com.google.common.base.Suppliers;
import dev.varve.format.oci.ImageConfig;
import dev.varve.format.tar.Globs;
import dev.varve.format.tar.Name;
import dev.varve.gpu.elf.Elf;
import dev.varve.inspect.Contents;
import dev.varve.inspect.Excerpts;
import dev.varve.inspect.Linker;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * An image as its indexes show it: its files, who made each, and which of them it is there for. A
 * fault in one of those is an error, and a fault in any other file is a warning. Threads may share
 * it, as the tests of several GPUs do.
 */
public final class CheckedImage {
  /** AMD's own, also where a script unpacks it. */
  private static final Globs VENDORS = Globs.of(List.of("/opt/rocm*"));

  /** rocBLAS and PyTorch do without these on a GPU that they lack. */
  private static final Pattern OPTIONAL = Pattern.compile("lib(hipblaslt|hipsparselt|aotriton)");

  private final List<CheckedLayer> layers;
  private final ImageConfig config;
  private final Contents contents;
  private final Map<Name, Elf> linkages;
  private final Linker linker;
  private final Map<Name, Linker.Loading> loadings = new ConcurrentHashMap<>();
  private final Map<String, Set<Name>> packagedByLayer = new ConcurrentHashMap<>();
  private final Supplier<Startup> startup = Suppliers.memoize(() -> new Startup(this));
  private final Supplier<Set<Name>> entryPoints = Suppliers.memoize(this::findEntryPoints);
  private final Supplier<Set<Name>> reached = Suppliers.memoize(this::findReached);

  public CheckedImage(List<CheckedLayer> layers, ImageConfig config) {
    this.layers = layers;
    this.config = config;
    this.contents = new Contents(layers.stream().map(CheckedLayer::index).toList(), 0);
    this.linkages = contents.linkages();
    this.linker = new Linker(contents, config.environment());
  }

  public List<CheckedLayer> layers() {
    return layers;
  }

  public ImageConfig config() {
    return config;
  }

  public Contents contents() {
    return contents;
  }

  public Map<Name, Elf> linkages() {
    return linkages;
  }

  public Linker linker() {
    return linker;
  }

  public Startup startup() {
    return startup.get();
  }

  /** What the loader makes of one of the {@link #linkages}. */
  public Linker.Loading load(Name file) {
    return loadings.computeIfAbsent(
        file, name -> linker.load(name, requireNonNull(linkages.get(name))));
  }

  /** The layer of a name that is in the tree. */
  public CheckedLayer layerOf(Name name) {
    return layers.get(contents.layerOf(name));
  }

  /** Whether a step of the user's made a file, and no package brought it. */
  public boolean isUsers(Name file) {
    CheckedLayer layer = layerOf(file);
    return layer.step().isPresent()
        && !VENDORS.matches(file)
        && !packagedByLayer.computeIfAbsent(layer.name(), this::packaged).contains(file);
  }

  /** Whether its layer excuses a file's device code from serving the image's targets. */
  public boolean isExempt(Name file) {
    return layerOf(file).step().filter(step -> step.exempt().matches(file)).isPresent();
  }

  /** The binaries that the configuration starts, and those that the user's steps built. */
  Set<Name> entryPoints() {
    return entryPoints.get();
  }

  /** Whether a file is one of the {@link #entryPoints}, or a library that one of them loads. */
  public boolean isReached(Name file) {
    return reached.get().contains(file);
  }

  /** Whether a file is reached, and the image would not do without its device code. */
  public boolean countsOn(Name file) {
    return isReached(file) && !doesWithout(file);
  }

  /** Whether a library is optional, and none of the entry points links it outright. */
  public boolean doesWithout(Name library) {
    Matcher optional = OPTIONAL.matcher(library.fileName());
    return optional.lookingAt()
        && entryPoints().stream()
            .flatMap(user -> Stream.ofNullable(linkages.get(user)))
            .flatMap(elf -> elf.needed().stream())
            .noneMatch(needed -> needed.startsWith(optional.group()));
  }

  private Set<Name> findEntryPoints() {
    return Stream.concat(
            startup().files().stream(), contents.binaries().keySet().stream().filter(this::isUsers))
        .collect(toCollection(TreeSet::new));
  }

  private Set<Name> findReached() {
    Set<Name> all = new HashSet<>(entryPoints());
    entryPoints().stream()
        .filter(linkages::containsKey)
        .forEach(file -> all.addAll(load(file).libraries().values()));
    return all;
  }

  /** A Python project that was installed from a folder is the user's own. */
  private Set<Name> packaged(String layer) {
    Map<Name, List<String>> excerpts = new HashMap<>();
    layers.stream()
        .filter(part -> part.name().equals(layer))
        .forEach(part -> excerpts.putAll(part.index().facts().excerpts()));
    Set<Name> owned = new HashSet<>();
    excerpts.forEach(
        (list, paths) -> {
          Name origin = list.parent().resolve(Name.of("direct_url.json"));
          if (Excerpts.listsPaths(list) && !Excerpts.LOCAL.equals(excerpts.get(origin))) {
            paths.forEach(path -> owned.add(contents.locate(contents.parse(path))));
          }
        });
    return owned;
  }
}
