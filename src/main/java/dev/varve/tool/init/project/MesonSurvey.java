package dev.varve.tool.init.project;

import static dev.varve.tool.init.knowledge.Conventions.USUAL;

import dev.varve.tool.init.project.BuildSystem.Compiler;
import dev.varve.tool.init.project.BuildSystem.MesonBuild;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What a Meson project needs, from its options and the names in its build files. */
record MesonSurvey(BuildFiles files, List<MesonOption> options) implements NativeSurvey {
  private static final Pattern BUILD_FILE = Pattern.compile("meson\\.build");
  private static final Pattern INSTALLS = Pattern.compile("\\binstall\\s*:\\s*(?!false)\\w");
  private static final Pattern WERROR = Pattern.compile("werror'?\\s*[=:]\\s*true");

  static MesonSurvey of(Project project, String file) {
    List<String> declaring =
        Stream.of("meson.options", "meson_options.txt")
            .map(name -> Checkout.folderOf(file) + "/" + name)
            .toList();
    return new MesonSurvey(
        BuildFiles.of(project, project.checkout().beside(file, BUILD_FILE)),
        MesonOption.parse(BuildFiles.of(project, declaring).text()));
  }

  @Override
  public String file() {
    return files.first();
  }

  @Override
  public boolean usesHip() {
    return files.useHip();
  }

  @Override
  public MesonBuild report(Needs needs) {
    files.report(needs);
    List<Setting> settings =
        Stream.concat(
                options.stream(),
                Stream.of(new MesonOption("werror", "boolean", "true", List.of()))
                    .filter(builtIn -> files.holds(WERROR)))
            .flatMap(option -> setting(option).stream())
            .toList();
    // Meson has no language HIP, so a project that does not call hipcc takes it for its C++
    // compiler.
    Compiler compiler =
        files.holds(USUAL.mesonFindsHipcc()) || !usesHip() ? Compiler.GCC : Compiler.HIPCC;
    return new MesonBuild(
        file(), usesHip(), compiler, settings, files.holds(INSTALLS), files.fixedGpus());
  }

  private Optional<Setting> setting(MesonOption option) {
    String name = option.name().replace('-', '_');
    if (option.isSwitch()) {
      if (USUAL.meansHip(name)) {
        return Optional.of(Setting.hipSwitch(option.name(), option.word(true)));
      }
      if (usesHip() && USUAL.gpuSwitch().matcher(name).matches()) {
        return Optional.of(new Setting(option.name(), option.word(true), "turns GPUs on"));
      }
      return whyOff(name)
          .filter(reason -> !option.isOff())
          .map(reason -> new Setting(option.name(), option.word(false), reason));
    }
    if (USUAL.takesTargets(name, option.preset())) {
      String separator =
          option.type().equals("array")
              ? ","
              : Separator.of(option.name(), files.text(), option.preset()).orElse(",");
      return Optional.of(Setting.targets(option.name(), separator));
    }
    return option.choices().stream()
        .filter(choice -> USUAL.choosesHip(name, choice))
        .findFirst()
        .map(choice -> Setting.hipSwitch(option.name(), choice));
  }

  private Optional<String> whyOff(String name) {
    if (usesHip() && USUAL.rivalSwitch().matcher(name).matches()) {
      return Optional.of("it is for another vendor's GPUs");
    }
    return USUAL.unwanted().entrySet().stream()
        .filter(unwanted -> unwanted.getValue().matcher(name).matches())
        .map(Map.Entry::getKey)
        .findFirst();
  }
}
