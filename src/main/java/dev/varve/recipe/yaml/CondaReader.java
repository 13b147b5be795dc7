package dev.varve.recipe.yaml;

import static com.google.common.base.Strings.nullToEmpty;
import static com.google.common.io.Files.simplifyPath;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.Iterables;
import com.google.common.collect.ListMultimap;
import dev.varve.recipe.Conda;
import dev.varve.recipe.expr.Items;
import dev.varve.recipe.expr.Origin;
import dev.varve.recipe.expr.Scalar;
import dev.varve.recipe.expr.Table;
import dev.varve.recipe.expr.Value;
import dev.varve.recipe.schema.Grammar;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a layer's {@code conda}, and the {@code environment.yml} that it may name. */
final class CondaReader {
  /** The folder in /src for the local files that an environment.yml gives to pip. */
  static final String PIP_FILES = ".conda";

  private static final String PREFIX = "/opt/conda";
  private static final Pattern LOCAL_PACKAGE =
      Pattern.compile("(\\.\\.?|[^:@]*/[^:@\\[]*|[^:@]*\\.(?:whl|tar\\.gz|zip))(\\[.*])?");
  private static final Pattern PIP_OPTION = Pattern.compile("(-\\w|--[\\w-]+)[\\s=]*(.*)");
  private static final Map<String, String> PIP_KEYS =
      Map.of(
          "-r",
          "requirements",
          "--requirement",
          "requirements",
          "-c",
          "constraints",
          "--constraint",
          "constraints",
          "-i",
          "index-url",
          "--index-url",
          "index-url",
          "--extra-index-url",
          "extra-index-urls");

  private CondaReader() {}

  /** The layer as if it listed all that its environment brings: packages, pip's, and variables. */
  static Table spelledOut(Table layer) {
    Table conda = layer.tableOrEmpty("conda");
    Optional<Scalar> file =
        conda
            .text("file")
            .or(() -> conda.texts("packages").stream().filter(CondaReader::isFile).findFirst());
    if (file.isEmpty() && conda.texts("packages").isEmpty()) {
      return layer;
    }
    Table written = file.map(CondaReader::environment).orElse(Table.empty(conda.origin()));
    List<Value> dependencies =
        written.get("dependencies").map(CondaReader::items).orElse(List.of());
    List<Value> packages =
        new ArrayList<>(conda.texts("packages").stream().filter(name -> !isFile(name)).toList());
    List<Scalar> wheels = new ArrayList<>();
    for (Value dependency : dependencies) {
      if (dependency instanceof Table table && table.entries().keySet().equals(Set.of("pip"))) {
        wheels.addAll(table.texts("pip"));
        packages.add(new Scalar("pip", table.origin()));
      } else {
        packages.add(dependency.single());
      }
    }
    List<Value> channels = new ArrayList<>(conda.texts("channels"));
    channels.addAll(written.texts("channels"));
    Map<String, Value> step = new HashMap<>(conda.entries());
    step.putAll(
        Map.of(
            "packages",
            new Items(packages, conda.origin()),
            "channels",
            new Items(channels, conda.origin())));
    file.ifPresent(name -> step.put("file", name));

    Map<String, Value> all = new HashMap<>(layer.entries());
    Map<String, Value> implied = new HashMap<>();
    if (conda.flag("activate", true)) {
      implied.put(
          "paths",
          new Table(
              Map.of("PATH", new Scalar(prefix(conda) + "/bin", conda.origin())), conda.origin()));
      written.get("variables").ifPresent(variables -> implied.put("env", variables));
    }
    if (!wheels.isEmpty()) {
      if (layer.has("pip")) {
        throw wheels
            .get(0)
            .error("the layer has a 'pip' of its own too; move that to a later layer");
      }
      List<Value> sources = new ArrayList<>(layer.tables("sources"));
      implied.put("pip", pip(wheels, prefix(conda), sources));
      all.put("sources", new Items(sources, layer.origin()));
    }
    all.put("conda", new Table(step, conda.origin()));
    return Grammar.BODY.merge(
        Grammar.BODY.check(new Table(implied, layer.origin())),
        new Table(all, layer.origin()),
        false);
  }

  /** Reads the step of a layer that has been {@link #spelledOut}. */
  static Optional<Conda> read(Table conda) {
    List<String> channels =
        conda.strings("channels").stream()
            .filter(name -> !name.equals("nodefaults"))
            .distinct()
            .toList();
    return Optional.of(
            new Conda(
                conda.strings("packages").stream().distinct().toList(),
                channels.isEmpty() ? List.of("conda-forge") : channels,
                prefix(conda),
                conda.text("file").map(Scalar::hostFile)))
        .filter(step -> !step.packages().isEmpty());
  }

  private static String prefix(Table conda) {
    return simplifyPath(conda.text("prefix").map(Scalar::absolutePath).orElse(PREFIX));
  }

  private static boolean isFile(Scalar name) {
    return name.text().matches(".*\\.ya?ml");
  }

  private static Table environment(Scalar file) {
    try {
      if (Yaml.read(file.hostFile()) instanceof Table table
          && table.get("dependencies").filter(Value::holds).isPresent()) {
        return table;
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    throw file.error(file.text() + " is no environment.yml, since it lists no 'dependencies'");
  }

  private static List<Value> items(Value list) {
    return list instanceof Items items ? items.items() : List.of(list);
  }

  /** Makes a source of a path that is relative to the environment.yml, and returns its place. */
  private static Scalar staged(Scalar path, List<Value> sources) {
    if (path.text().matches("/.*|.*://.*")) {
      return path;
    }
    Path local = path.hostPath();
    Scalar into = path.with(PIP_FILES + "/" + (sources.size() + 1));
    sources.add(new Table(Map.of("path", path, "into", into), path.origin()));
    return path.with(
        "./" + into.text() + (Files.isDirectory(local) ? "" : "/" + local.getFileName()));
  }

  private static Scalar requirement(Scalar line, List<Value> sources) {
    Matcher local = LOCAL_PACKAGE.matcher(line.text());
    return local.matches()
        ? line.with(staged(line.with(local.group(1)), sources).text() + nullToEmpty(local.group(2)))
        : line;
  }

  /** conda hands these lines to pip as a file of requirements, in the environment.yml's folder. */
  private static Table pip(List<Scalar> lines, String prefix, List<Value> sources) {
    Origin origin = lines.get(0).origin();
    ListMultimap<String, Value> keys = ArrayListMultimap.create();
    for (Scalar line : lines) {
      Matcher option = PIP_OPTION.matcher(line.text());
      if (!option.matches()) {
        keys.put("packages", requirement(line, sources));
      } else if (option.group(1).matches("-e|--editable")) {
        keys.put("packages", requirement(line.with(option.group(2)), sources));
      } else if (PIP_KEYS.containsKey(option.group(1))) {
        String key = PIP_KEYS.get(option.group(1));
        Scalar value = line.with(option.group(2));
        keys.put(
            key,
            key.contains("index")
                ? value
                : staged(value.with(value.text().replaceFirst("^file:(//)?", "")), sources));
      } else {
        throw line.error(
            "Varve takes "
                + option.group(1)
                + " only in a file of requirements; write it there, and name that with -r");
      }
    }
    Map<String, Value> step =
        new HashMap<>(Map.of("python", new Scalar(prefix + "/bin/python", origin)));
    for (String key : keys.keySet()) {
      step.put(
          key,
          key.equals("index-url")
              ? Iterables.getLast(keys.get(key))
              : new Items(keys.get(key), origin));
    }
    return new Table(step, origin);
  }
}
