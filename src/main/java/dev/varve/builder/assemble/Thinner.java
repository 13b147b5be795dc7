package dev.varve.builder.assemble;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.varve.builder.assemble.Thinning.Selection;
import dev.varve.format.layer.FolderLinks;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.Globs;
import dev.varve.format.tar.Name;
import dev.varve.gpu.rocm.Targets;
import dev.varve.input.resolve.ResolvedImage;
import dev.varve.inspect.check.CheckedImage;
import dev.varve.inspect.check.CheckedLayer;
import dev.varve.recipe.Layer;
import dev.varve.sandbox.Runner;
import dev.varve.sandbox.imagetest.TestResult;
import dev.varve.sandbox.imagetest.TestSuite;
import dev.varve.sandbox.imagetest.TestedImage;
import dev.varve.storage.cache.Cache;
import dev.varve.storage.cache.LayerResult;
import dev.varve.storage.progress.Event;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Decides what a runtime image keeps of each layer. Patterns alone take no sandbox. For {@code
 * needed}, the tests and the load test run in the whole image, and what they open stays.
 */
public record Thinner(
    ResolvedImage resolved,
    RuntimePatterns patterns,
    Assembler assembler,
    ShippedFiles files,
    TestSuite suite,
    Runner runner,
    Cache cache,
    Consumer<Event> events) {
  /** Enters the key of a thinning. Raise it whenever the same image could keep other files. */
  private static final int RULES = 1;

  private static final Pattern SCRIPT = Pattern.compile(".*\\.(sh|bash|py|js|rb|pl|pm)");
  private static final long LONGEST_SCRIPT = 1 << 20;

  /** What stands in for the targets of an image that names none: most of ROCm has code for it. */
  private static final Targets ANY_GPU = Targets.parse("gfx90a");

  public Thinning of(List<LayerResult> shipped) throws IOException {
    Map<String, Selection> given = patterns.of(resolved.base(), shipped);
    List<LayerResult> careful =
        shipped.stream()
            .filter(
                layer ->
                    given.containsKey(layer.name()) && (keepsNeeded(layer) || holdsPackages(layer)))
            .toList();
    if (careful.isEmpty()) {
      return new Thinning(given, null, null);
    }
    Digest key =
        Cache.key(
            "thinning",
            RULES,
            resolved.base().content(),
            files.identity(shipped),
            given,
            careful.stream().map(Thinner::keepsNeeded).toList(),
            resolved.recipe().accounts().isEmpty()
                ? assembler.settings()
                : List.of(assembler.settings(), resolved.recipe().accounts()),
            resolved.shippedTargets(),
            suite.identity(),
            NeededFiles.OPENED);
    Optional<Thinning> known = suite.reuse() ? cache.find(key, Thinning.class) : Optional.empty();
    if (known.isPresent()) {
      return known.get();
    }
    Thinning thinning = thin(shipped, given, careful);
    // A test that failed may have stopped short of what it opens.
    if (thinning.whole() == null
        || thinning.whole().tests().stream().noneMatch(TestResult::failed)) {
      cache.save(key, thinning, thinning.blobs());
    }
    return thinning;
  }

  private Thinning thin(
      List<LayerResult> shipped, Map<String, Selection> given, List<LayerResult> careful)
      throws IOException {
    Map<String, Selection> selections = new HashMap<>(given);
    careful.forEach(layer -> selections.remove(layer.name()));
    Assembler.Assembled assembled =
        assembler.assemble(shipped, new Thinning(Map.copyOf(selections), null, null));
    CheckedImage index = files.of(assembled, assembled.image());
    TestedImage traced =
        new TestedImage(assembled.image(), () -> index, runner, /* traced= */ true);
    WholeImage whole = new WholeImage(assembled, index, traced, assembler.blobs());

    Set<String> thinned = careful.stream().map(LayerResult::name).collect(toSet());
    ThinnedPackages packages = new ThinnedPackages(whole, thinned, assembler.store().scratch());
    Set<Name> staying = staying(whole, Maps.filterKeys(given, thinned::contains));
    staying.addAll(packages.withUpgrades(replacing(index, thinned)));

    Thinning.Baseline baseline = null;
    NeededFiles needed = new NeededFiles(index);
    if (careful.stream().anyMatch(Thinner::keepsNeeded)) {
      staying.forEach(needed::add);
      addStarted(whole, staying, needed);
      baseline = addOpened(whole, needed);
    }
    for (LayerResult layer : careful) {
      Selection own = requireNonNull(given.get(layer.name()));
      selections.put(
          layer.name(),
          keepsNeeded(layer) ? own.plus(needed.patternsFor(names(index, layer))) : own);
    }
    Set<Name> shipping = staying(whole, Maps.filterKeys(selections, thinned::contains));
    shipping.addAll(staying);
    shipping.addAll(packages.papers(shipping));
    for (LayerResult layer : careful) {
      Selection own = requireNonNull(selections.get(layer.name()));
      Globs covered = Globs.of(own.patterns());
      Stream<Name> more =
          shipping.stream()
              .filter(name -> whole.layerOf(name).equals(layer.name()) && !covered.matches(name));
      selections.put(layer.name(), own.plus(more.sorted().map(FolderLinks::literal).toList()));
    }
    Optional<Entries> database = packages.database(shipping);
    return new Thinning(
        selections,
        database.isPresent() ? assembler.packager().write(database.get()) : null,
        baseline);
  }

  /** The files of the whole image that are left if some of its layers keep only a selection. */
  private static Set<Name> staying(WholeImage whole, Map<String, Selection> selections) {
    Map<String, Globs> kept =
        Map.copyOf(Maps.transformValues(selections, selection -> Globs.of(selection.patterns())));
    Set<Name> staying = new TreeSet<>();
    for (Name name : whole.contents().nodes().keySet()) {
      Globs patterns = kept.get(whole.layerOf(name));
      if (!whole.contents().isFolder(name) && (patterns == null || patterns.matches(name))) {
        staying.add(name);
      }
    }
    return staying;
  }

  /** Without these files, those that they replace in a layer that stays whole would come back. */
  private static Set<Name> replacing(CheckedImage image, Set<String> thinned) {
    Set<Name> below = new HashSet<>();
    Set<Name> replacing = new HashSet<>();
    for (CheckedLayer layer : image.layers()) {
      Stream<Name> names = layer.index().listing().files().stream().map(image.contents()::locate);
      if (thinned.contains(layer.name())) {
        names
            .filter(below::contains)
            .filter(name -> image.contents().nodes().containsKey(name))
            .forEach(replacing::add);
      } else {
        names.forEach(below::add);
      }
    }
    return replacing;
  }

  private static List<Name> names(CheckedImage image, LayerResult layer) {
    return image.layers().stream()
        .filter(one -> one.name().equals(layer.name()))
        .flatMap(one -> one.index().listing().names().stream())
        .toList();
  }

  /** What the configuration starts, what its scripts name, and what runs the user's own scripts. */
  private static void addStarted(WholeImage whole, Set<Name> staying, NeededFiles needed)
      throws IOException {
    CheckedImage image = whole.files();
    image.startup().paths().forEach(needed::start);
    image.startup().words().forEach(needed::mention);
    needed.add(Name.of(image.startup().workdir()));
    // One script of the user's may import or source any other, so all of those count as started.
    Predicate<Name> starts =
        file -> staying.contains(file) && whole.contents().header(file).isPresent();
    Predicate<Name> runs = starts.or(file -> SCRIPT.matcher(file.fileName()).matches());
    List<Name> own =
        whole.contents().nodes().keySet().stream().filter(runs.and(image::isUsers)).toList();
    own.forEach(needed::start);
    Set<Name> read = new HashSet<>();
    Set<Name> scripts = Set.copyOf(needed.started());
    while (read.addAll(scripts)) {
      Set<Name> texts =
          Sets.filter(
              scripts,
              file ->
                  !whole.contents().binaries().containsKey(file)
                      && whole.contents().entry(file).orElseThrow().size() <= LONGEST_SCRIPT);
      whole.texts(texts).forEach(needed::mentionIn);
      scripts =
          needed.started().stream()
              .filter(file -> image.isUsers(file) && !read.contains(file))
              .collect(toSet());
    }
  }

  /** Runs the tests, and then the load test of all that stays so far. */
  private Thinning.Baseline addOpened(WholeImage whole, NeededFiles needed) throws IOException {
    if (!suite.tests().isEmpty()) {
      events.accept(
          new Event.Notice("Running the tests in the whole image, to see what they open"));
    }
    List<TestResult> tests = suite.run(whole.traced());
    whole.traced().opened().stream().sorted().forEach(needed::opened);

    Set<Name> loadable =
        new TreeSet<>(Sets.filter(whole.contents().binaries().keySet(), needed::keeps));
    Targets gpus = resolved.recipe().targets().isEmpty() ? ANY_GPU : resolved.recipe().targets();
    List<TestResult> loaded = suite.survey(whole.traced(), loadable::contains, gpus);
    whole.traced().opened().stream().sorted().forEach(needed::opened);
    return new Thinning.Baseline(tests, gpus, loadable.stream().map(Name::latin1).toList(), loaded);
  }

  public static boolean keepsNeeded(LayerResult layer) {
    return layer.node().layer().output().runtime().orElse(List.of()).contains(Layer.Output.NEEDED);
  }

  private static boolean holdsPackages(LayerResult layer) {
    return layer.record().changesDatabase()
        || layer.node().work().pip().isPresent()
        || layer.node().work().conda().isPresent();
  }
}
