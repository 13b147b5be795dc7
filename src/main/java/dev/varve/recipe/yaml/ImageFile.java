package dev.varve.recipe.yaml;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Maps;
import dev.varve.InputException;
import dev.varve.format.url.Url;
import dev.varve.gpu.rocm.Targets;
import dev.varve.recipe.BuildFile;
import dev.varve.recipe.ImageTest;
import dev.varve.recipe.Layer;
import dev.varve.recipe.Os;
import dev.varve.recipe.Policy;
import dev.varve.recipe.Recipe;
import dev.varve.recipe.Settings;
import dev.varve.recipe.UnknownSystemException;
import dev.varve.recipe.expr.Functions;
import dev.varve.recipe.expr.Items;
import dev.varve.recipe.expr.Origin;
import dev.varve.recipe.expr.Scalar;
import dev.varve.recipe.expr.Scope;
import dev.varve.recipe.expr.Spelling;
import dev.varve.recipe.expr.Table;
import dev.varve.recipe.expr.Value;
import dev.varve.recipe.schema.Grammar;
import dev.varve.recipe.schema.Mistakes;
import dev.varve.recipe.schema.ScalarShape;
import dev.varve.recipe.source.Base;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * An image file, read and checked as far as that can be done without knowing the base's system.
 * {@link #resolve} does the rest.
 */
public final class ImageFile implements BuildFile {
  private static final Pattern EXPANSION =
      Pattern.compile(
          "(^|:)\\$\\{?[A-Za-z_]|\\$\\(|`.+`|(^|[ =]|-[IL])\\$(?!\\{?ORIGIN)\\{?[A-Za-z_]\\w*}?/");

  /** Every layer may see all before it, so more would take minutes to plan. */
  private static final int MOST_LAYERS = 500;

  private static final Pattern TAG = Pattern.compile("\\w[\\w.-]{0,127}");

  private final Path path;
  private final String cell;
  private final ImageDocument document;
  private final List<Assignment> assignments;
  private final Map<String, String> parameters;
  private final Scope scope;
  private final Base base;
  private final Optional<Base> runtimeBase;
  private final Mistakes mistakes;
  private final Optional<Os> system;
  private final Targets targets;

  private ImageFile(
      Path path, ImageDocument document, Matrix.Cell cell, Overrides overrides, Mistakes mistakes) {
    this.path = path;
    this.mistakes = mistakes;
    this.cell = cell.name();
    this.document = document;
    this.assignments = overrides.sets().stream().map(Assignment::parse).toList();

    Table keys = document.keys();
    Parameters declared =
        new Parameters(
            cell.declaring(keys.tableOrEmpty("parameters")),
            cell.parameters(),
            assignments.stream().filter(set -> set.layer().isEmpty()).toList());
    this.scope = declared.bind(Scope.EMPTY, keys.origin());
    this.parameters = declared.values(scope);
    this.base =
        option("--base", overrides.base()).map(BaseReader::read).orElseGet(this::writtenBase);
    this.runtimeBase =
        keys.table("runtime-base")
            .map(written -> Grammar.BASE.expand(written, scope))
            .filter(written -> written.entries().values().stream().anyMatch(Value::holds))
            .map(BaseReader::read);
    this.system = bootstrapped(base).or(this::writtenSystem);
    this.targets =
        option("--targets", overrides.targets())
            .or(() -> cell.values().text(Matrix.TARGETS))
            .map(Functions::targets)
            .orElseGet(() -> writtenTargets("targets"));
  }

  /** Reads a file that describes one image. */
  public static ImageFile read(Path file, Overrides overrides) throws IOException {
    return single(readAll(file, overrides));
  }

  /** The only image of some cells, for a command that works on one. */
  public static ImageFile single(List<ImageFile> cells) {
    if (cells.size() > 1) {
      String names = cells.stream().map(ImageFile::cell).collect(joining(", "));
      throw new InputException(
          cells.get(0).path + " has a matrix; choose one of its cells with --cell: " + names);
    }
    return cells.get(0);
  }

  /** Reads a file as each cell of its matrix sees it. */
  public static List<ImageFile> readAll(Path file, Overrides overrides) throws IOException {
    if (!Files.exists(file) || Files.isDirectory(file)) {
      String found = Files.exists(file) ? "a folder" : "no such file";
      throw new InputException(file + ": expected an image file, found " + found);
    }
    Mistakes mistakes =
        new Mistakes(Yaml.read(file), (tree, os) -> check(file, tree, overrides, os));
    try {
      return cells(file, mistakes, overrides);
    } catch (InputException first) {
      throw mistakes.all(first, Optional.empty());
    }
  }

  private static List<ImageFile> cells(Path file, Mistakes mistakes, Overrides overrides)
      throws IOException {
    ImageDocument document = ImageDocument.read(file, mistakes.tree());
    return Matrix.cells(document.keys().tableOrEmpty("matrix"), overrides).stream()
        .map(cell -> new ImageFile(file, document, cell, overrides, mistakes))
        .toList();
  }

  /** Throws the first mistake of another text of the file. */
  private static void check(Path file, Value tree, Overrides overrides, Optional<Os> os)
      throws IOException {
    for (ImageFile cell : cells(file, new Mistakes(tree, (other, system) -> {}), overrides)) {
      cell.read(os.or(cell::system));
    }
  }

  @Override
  public String cell() {
    return cell;
  }

  @Override
  public List<String> tags() {
    List<Scalar> written = written("tags", imageScope(system)).map(Value::texts).orElse(List.of());
    if (written.isEmpty()) {
      return List.of(cell.isEmpty() ? "latest" : cell);
    }
    return written.stream()
        .map(tag -> tag.matching(TAG, "a tag of up to 128 letters, digits, '.', '_' and '-'"))
        .distinct()
        .toList();
  }

  private Scope imageScope(Optional<Os> os) {
    return scope.withSystem(os).with("targets", use -> Items.of(targets.names(), use));
  }

  @Override
  public Path path() {
    return path;
  }

  @Override
  public List<Path> files() {
    return document.files();
  }

  @Override
  public Path lockPath() {
    Path lock =
        path.resolveSibling(path.getFileName().toString().replaceFirst("\\.ya?ml$", "") + ".lock");
    return cell.isEmpty() ? lock : lock.resolveSibling(name() + "." + cell + ".lock");
  }

  @Override
  public String name() {
    return path.getFileName().toString().replaceFirst("(?<=.)\\.[^.]*$", "");
  }

  public Base base() {
    return base;
  }

  /** What the image ships on under {@code --runtime}, if not on its base. */
  public Optional<Base> runtimeBase() {
    return runtimeBase;
  }

  /** The base's system, as far as the file tells it. */
  public Optional<Os> system() {
    return system;
  }

  /** Works out the layers for a system. Without one, whatever depends on it is an error. */
  public Recipe resolve(Optional<Os> os) {
    try {
      return read(os);
    } catch (UnknownSystemException e) {
      throw e;
    } catch (InputException first) {
      throw mistakes.all(first, os);
    }
  }

  private Recipe read(Optional<Os> os) {
    Scope image = imageScope(os);
    Set<String> warnings = new LinkedHashSet<>();
    Instances spelling = new Instances(image, parameters, assignments, warnings::add);
    List<Instance> instances =
        document.layers().values().stream().flatMap(layer -> spelling.of(layer).stream()).toList();
    if (instances.size() > MOST_LAYERS) {
      throw document
          .keys()
          .error(
              "it has %d layers, and Varve takes at most %d; join some"
                  .formatted(instances.size(), MOST_LAYERS));
    }
    checkAssignedLayers(instances);

    NeedsReader needs = new NeedsReader(instances, document.layers().keySet());
    List<Layer> layers =
        instances.stream().map(layer -> LayerReader.read(layer, needs, targets)).toList();
    Table keys =
        Grammar.IMAGE.expand(
            document.keys().without("parameters", "base", "runtime-base", "matrix", "tags"), image);
    Settings settings = SettingsReader.read(keys);
    warnOfVariables(settings, warnings);
    for (Layer layer : layers) {
      warnOfVariables(layer.settings(), warnings);
      warnOfLiterals("build-env", layer.work().buildEnv(), warnings);
    }
    Targets kept = writtenTargets("keep-targets");
    Policy policy = SettingsReader.policy(keys);
    List<String> shown = warnings.stream().map(Url::redact).toList();
    boolean slim = keys.flag("slim", false);
    List<ImageTest> tests = TestsReader.read(keys, targets);
    return new Recipe(
        name(),
        targets,
        kept,
        slim,
        settings,
        policy,
        SettingsReader.accounts(keys),
        layers,
        tests,
        shown);
  }

  private void checkAssignedLayers(List<Instance> instances) {
    Set<String> known = new LinkedHashSet<>(document.layers().keySet());
    instances.forEach(layer -> known.add(layer.name()));
    for (Assignment assignment : assignments) {
      Optional<String> unknown = assignment.layer().filter(name -> !known.contains(name));
      if (unknown.isPresent()) {
        String hint = Spelling.hint(unknown.get(), known);
        throw assignment.value().error("unknown layer '" + unknown.get() + "'" + hint);
      }
    }
  }

  private static void warnOfVariables(Settings settings, Set<String> warnings) {
    for (String name :
        Maps.filterValues(settings.env(), value -> !Url.findAll(value).isEmpty()).keySet()) {
      warnings.add("the image gets " + name + " without the credentials in its URL");
    }
    warnOfLiterals("env", settings.env(), warnings);
  }

  private static void warnOfLiterals(String key, Map<String, String> env, Set<String> warnings) {
    String text = "%s is set to '%s' literally: variables in '%s' are not expanded";
    Maps.filterValues(env, value -> EXPANSION.matcher(value).find())
        .forEach((name, value) -> warnings.add(text.formatted(name, value, key)));
  }

  private Base writtenBase() {
    Table keys = document.keys();
    String missing = "an image file needs 'base', such as 'base: ubuntu:24.04'";
    Table written = keys.table("base").orElseThrow(() -> keys.error(missing));
    return BaseReader.read(Grammar.BASE.expand(written, scope));
  }

  private Optional<Os> writtenSystem() {
    return written("system", scope)
        .filter(Value::holds)
        .map(name -> name.single().parse(Os::named));
  }

  private Targets writtenTargets(String key) {
    return written(key, scope).map(Functions::targets).orElse(Targets.NONE);
  }

  private Optional<Value> written(String key, Scope names) {
    return document.keys().get(key).map(value -> ScalarShape.TEXT_OR_LIST.expand(value, names));
  }

  private static Optional<Os> bootstrapped(Base base) {
    return base instanceof Base.Bootstrap bootstrap
        ? Os.ofCodename(bootstrap.suite())
        : Optional.empty();
  }

  private static Optional<Scalar> option(String name, Optional<String> value) {
    return value.map(text -> new Scalar(text, Origin.ofOption(name)));
  }
}
