package dev.varve.tool.init;

import static dev.varve.recipe.plan.Script.quote;
import static java.util.stream.Collectors.joining;

import dev.varve.tool.init.project.BuildSystem.FixedGpus;
import dev.varve.tool.init.project.BuildSystem.MakeBuild;
import dev.varve.tool.init.project.BuildSystem.MesonBuild;
import dev.varve.tool.init.project.BuildSystem.PythonBuild;
import dev.varve.tool.init.project.Setting;
import java.util.ArrayList;
import java.util.List;

/** The lines of a project's {@code run} step, for the builds that have no step of their own. */
final class BuildScript {
  private final List<String> lines = new ArrayList<>();

  private BuildScript() {}

  static List<String> make(MakeBuild make, boolean hip) {
    List<Setting> variables = new ArrayList<>(make.variables());
    if (hip && !make.namesCompiler()) {
      variables.add(new Setting("CXX", "hipcc", "compiles HIP as C++"));
    }
    if (make.installs()) {
      variables.add(new Setting("PREFIX", "/usr/local", "where to install"));
      variables.add(new Setting("prefix", "/usr/local", "GNU's name for that"));
    }
    BuildScript script = new BuildScript();
    script.retarget(make.fixedGpus(), hip);
    String name = make.file().substring(make.file().lastIndexOf('/') + 1);
    String command =
        "make"
            + (make.source().equals(".") ? "" : " -C " + quote(make.source()))
            + (name.matches("(GNUm|[Mm])akefile") ? "" : " -f " + quote(name))
            + script.options("", variables);
    script.lines.add(command + words(make.goals()));
    script.install(
        make.installs(),
        command
            + words(make.goals().stream().filter(goal -> goal.startsWith("-")).toList())
            + " install");
    return script.lines;
  }

  static List<String> meson(MesonBuild meson, boolean hip) {
    BuildScript script = new BuildScript();
    script.retarget(meson.fixedGpus(), hip);
    String options = script.options("-D", meson.options());
    script.lines.add(
        "meson setup _build %s --prefix=/usr/local --libdir=lib --buildtype=release -Db_ndebug=true%s"
            .formatted(quote(meson.source()), options));
    script.lines.add("meson compile -C _build -j \"$JOBS\"");
    script.install(meson.installs(), "meson install -C _build --no-rebuild");
    return script.lines;
  }

  static List<String> wheel(PythonBuild python, boolean hip) {
    BuildScript script = new BuildScript();
    String options = "";
    if (python.inner().orElse(null) instanceof MesonBuild meson) {
      script.retarget(meson.fixedGpus(), hip);
      options = script.options("-Csetup-args=-D", meson.options()) + " -Ccompile-args=-j\"$JOBS\"";
    }
    String offline = "--no-cache-dir --no-index --no-deps";
    script.lines.add(
        "pip wheel " + offline + " --no-build-isolation --verbose -w dist ." + options);
    script.lines.add("pip install " + offline + " --force-reinstall dist/*.whl");
    return script.lines;
  }

  static List<String> skeleton() {
    return List.of(
        "# Fill in: the commands that build the project and install it in /usr/local, such as",
        "#   hipcc $HIP_TARGETS_FLAGS -O3 -o /usr/local/bin/app app.hip",
        "# Then take out the next two lines.",
        "echo \"Write the project's build commands under 'run' in the image file.\" >&2",
        "exit 1");
  }

  /** For a build that leaves its programs and libraries where it made them. */
  static List<String> collect() {
    List<String> lines = new ArrayList<>();
    lines.add(
        "# The project installs nothing, so this takes the programs and libraries that it built.");
    lines.addAll(Snippets.lines("install-built.sh"));
    return lines;
  }

  private void install(boolean installs, String command) {
    lines.addAll(installs ? List.of(command) : collect());
  }

  private void retarget(FixedGpus fixed, boolean hip) {
    if (hip && !fixed.files().isEmpty()) {
      lines.add("# The project names GPUs itself, so this puts the image's in their place.");
      lines.add(
          "sed -i -E \"s/%s/--offload-arch=${GPU_TARGETS//;/,}/g\" --%s"
              .formatted(fixed.pattern(), words(fixed.files())));
    }
  }

  /** Declares them, each with its reason, and gives what passes them to a command. */
  private String options(String prefix, List<Setting> settings) {
    if (settings.isEmpty()) {
      return "";
    }
    lines.add("options=(");
    settings.forEach(one -> lines.add("  " + prefix + one.inShell() + " # " + one.reason()));
    lines.add(")");
    return " \"${options[@]}\"";
  }

  private static String words(List<String> words) {
    return words.stream().map(word -> " " + quote(word)).collect(joining());
  }
}
