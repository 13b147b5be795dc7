package dev.varve.recipe.yaml;

import static com.google.common.io.Files.simplifyPath;

import dev.varve.format.tar.Globs;
import dev.varve.recipe.Action;
import dev.varve.recipe.Pip;
import dev.varve.recipe.Work;
import dev.varve.recipe.expr.Scalar;
import dev.varve.recipe.expr.Scope;
import dev.varve.recipe.expr.Table;
import dev.varve.recipe.source.Source;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads what a layer does in its container. */
final class WorkReader {
  private static final Pattern OWNER = Pattern.compile("\\w[\\w.-]*(:\\w[\\w.-]*)?");
  private static final Pattern MODE =
      Pattern.compile("0?[0-7]{3,4}|([ugoa]+[-+=][rwxXst]*)(,[ugoa]+[-+=][rwxXst]*)*|[+]x");

  private WorkReader() {}

  /** {@code exporting} gives the layers that a source's name means. */
  static Work read(Table layer, Scope scope, Function<Scalar, List<String>> exporting) {
    List<Source> sources = new ArrayList<>();
    layer.tables("sources").forEach(source -> sources.add(SourceReader.read(source, exporting)));
    List<Work.FileCopy> files = new ArrayList<>();
    boolean hasSources =
        sources.stream().anyMatch(source -> !source.into().startsWith(CondaReader.PIP_FILES + "/"));
    for (Table copy : layer.tables("files")) {
      Table from = copy.tableOrEmpty("from");
      if (hasSources && from.entries().keySet().equals(Set.of("path"))) {
        files.add(copy(copy, layer, from.required("path").sourcePath()));
      } else if (from.string("path").filter(path -> path.contains("*")).isPresent()) {
        throw copy.error("a pattern chooses among the layer's 'sources'; list its folder there");
      } else {
        Source own = SourceReader.read(from, ".files/" + (files.size() + 1), exporting);
        sources.add(own);
        files.add(copy(copy, layer, own.into() + (own.isOneFile() ? "/*" : "")));
      }
    }
    PackagesReader packages = new PackagesReader(scope);
    Stream<Optional<Action>> steps =
        Stream.of(
            layer.string("prepare").map(Action.Run::new),
            layer.enabled("cmake").map(WorkReader::cmake),
            layer.enabled("autotools").map(WorkReader::autotools),
            layer.string("run").map(Action.Run::new));
    return new Work(
        packages.names(layer.tableOrEmpty("build-packages")),
        SettingsReader.variables(layer.tableOrEmpty("build-env")),
        List.copyOf(sources),
        List.copyOf(files),
        layer.table("packages").flatMap(packages::read),
        layer.tables("patches").stream().flatMap(WorkReader::patches).toList(),
        layer.tables("edits").stream().map(WorkReader::edit).toList(),
        layer.table("conda").flatMap(CondaReader::read),
        layer.table("pip").flatMap(WorkReader::pip),
        steps.flatMap(Optional::stream).toList(),
        layer.string("check"));
  }

  /** Checks a pattern's syntax. */
  static String glob(Scalar pattern) {
    pattern.parse(text -> Globs.of(List.of(text)));
    return pattern.text();
  }

  private static Work.FileCopy copy(Table copy, Table layer, String from) {
    if (!layer.tables("patches").isEmpty() || !layer.tables("edits").isEmpty()) {
      throw copy.error(
          "'files' copies sources as they are, before 'patches' and 'edits'; copy a changed file with 'run'");
    }
    Scalar to = copy.required("to");
    return new Work.FileCopy(
        from,
        simplifyPath(to.absolutePath()) + (to.text().matches(".+/\\.?") ? "/" : ""),
        copy.text("owner").map(owner -> owner.matching(OWNER, "USER or USER:GROUP")).orElse(""),
        copy.text("mode")
            .map(
                mode ->
                    mode.with(mode.text().replaceFirst("^0o", ""))
                        .matching(MODE, "a mode such as 640 or a+x"))
            .orElse(""));
  }

  private static Stream<Work.Patch> patches(Table patch) {
    if (!patch.has("file")) {
      throw patch.error("this patch needs 'file'");
    }
    int strip = patch.text("strip").map(Scalar::number).orElse(1);
    return patch.texts("file").stream()
        .map(file -> new Work.Patch(file.hostFile(), strip, folder(patch, "in")));
  }

  private static Work.Edit edit(Table edit) {
    Scalar files = edit.required("files");
    return new Work.Edit(
        glob(files.with(files.sourcePath())),
        edit.required("find").text(),
        edit.string("replace").orElse(""));
  }

  private static Optional<Pip> pip(Table step) {
    Pip pip =
        new Pip(
            step.string("python").orElse("python3"),
            step.strings("packages"),
            step.texts("requirements").stream().map(Scalar::sourcePath).toList(),
            step.text("index-url").map(SourceReader::url),
            step.texts("extra-index-urls").stream().map(SourceReader::url).toList(),
            step.text("venv").map(Scalar::absolutePath),
            step.flag("build-only", false),
            new Pip.Choice(
                step.texts("constraints").stream().map(Scalar::sourcePath).toList(),
                step.strings("extras"),
                step.strings("groups")));
    if (pip.lockFile().isPresent()
        && (pip.files().size() > 1 || !pip.localWheels().equals(pip.packages()))) {
      throw step.error(
          pip.lockFile().get()
              + " is installed as it stands, so only local wheels can go with it; install the rest in another layer");
    }
    if (pip.lockFile().isEmpty()
        && !(pip.choice().extras().isEmpty() && pip.choice().groups().isEmpty())) {
      throw step.error(
          "'extras' and 'groups' go with a pylock.toml or a uv.lock under 'requirements'");
    }
    if (pip.buildOnly() && pip.venv().isPresent()) {
      throw step.error("'build-only' has a virtual environment of its own; leave out 'venv'");
    }
    return pip.packages().isEmpty() && pip.requirements().isEmpty()
        ? Optional.empty()
        : Optional.of(pip);
  }

  private static Action cmake(Table step) {
    Map<String, String> options = new LinkedHashMap<>();
    Table written = step.tableOrEmpty("options");
    List<String> userWritten = new ArrayList<>();
    written.forEach(
        (given, value) -> {
          String name = given.replaceFirst("^-D", "");
          options.put(name, String.join(";", value.strings()));
          if (!value.origin().builtIn()) {
            userWritten.add(name.replaceFirst(":.*", ""));
          }
        });
    return new Action.CMake(
        step.string("program").orElse("cmake"),
        projectFolder(step),
        step.text("build-folder").map(WorkReader::buildFolder).orElse("_build"),
        prefix(step),
        step.string("build-type").orElse("Release"),
        step.string("generator"),
        options,
        userWritten,
        step.strings("targets"),
        step.flag("install", true));
  }

  /** A build folder may lie outside /src, so that it can be a cache. */
  private static String buildFolder(Scalar folder) {
    return folder.text().startsWith("/") ? folder.text() : nonEmpty(folder.sourcePath());
  }

  private static Action autotools(Table step) {
    return new Action.Autotools(
        projectFolder(step),
        step.strings("bootstrap"),
        step.string("configure").orElse("./configure"),
        prefix(step),
        step.strings("options"));
  }

  private static String prefix(Table step) {
    return step.text("prefix").map(Scalar::absolutePath).orElse("/usr/local");
  }

  private static String projectFolder(Table step) {
    return nonEmpty(folder(step, "source"));
  }

  private static String folder(Table table, String key) {
    return table.text(key).map(Scalar::sourcePath).orElse("");
  }

  private static String nonEmpty(String folder) {
    return folder.isEmpty() ? "." : folder;
  }
}
