package dev.varve.recipe.yaml;

import dev.varve.format.tar.Globs;
import dev.varve.recipe.Action;
import dev.varve.recipe.Pip;
import dev.varve.recipe.Work;
import dev.varve.recipe.expr.Scalar;
import dev.varve.recipe.expr.Scope;
import dev.varve.recipe.expr.Table;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads what a layer does in its container. */
final class WorkReader {
  private WorkReader() {}

  static Work read(Table layer, Scope scope) {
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
        layer.tables("sources").stream().map(SourceReader::read).toList(),
        layer.table("packages").flatMap(packages::read),
        layer.tables("patches").stream().flatMap(WorkReader::patches).toList(),
        layer.tables("edits").stream().map(WorkReader::edit).toList(),
        layer.table("pip").flatMap(WorkReader::pip),
        steps.flatMap(Optional::stream).toList(),
        layer.string("check"));
  }

  /** Checks a pattern's syntax. */
  static String glob(Scalar pattern) {
    pattern.parse(text -> Globs.of(List.of(text)));
    return pattern.text();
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
            step.flag("build-only", false));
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
