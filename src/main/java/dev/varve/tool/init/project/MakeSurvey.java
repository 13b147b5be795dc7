package dev.varve.tool.init.project;

import static dev.varve.tool.init.knowledge.Conventions.USUAL;

import com.google.common.base.Splitter;
import dev.varve.tool.init.project.BuildSystem.MakeBuild;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What a project needs that has only makefiles. */
record MakeSurvey(BuildFiles files) implements NativeSurvey {
  private static final Pattern LEADS_ON =
      Pattern.compile("(?m)^\\s*-?include\\s|^\\t.*(\\bmake\\b|\\$[({]MAKE[)}])");
  private static final Pattern REFERENCE = Pattern.compile("\\$[({](\\w+)[:)}]");
  private static final Pattern CONDITION =
      Pattern.compile(
          "(?m)^[ \\t]*(?:else\\s+)?(?:ifn?def\\s+(\\w+)|ifn?eq\\W+(?:strip\\W+)?(\\w+)[)}\"' ]*,?[\"' ]*(\\w*))");
  private static final Pattern RULE = Pattern.compile("(?m)^(\\w[\\w .-]*):(?!:?=)(.*)");
  private static final Pattern WORDS = Pattern.compile("\\s+");

  static MakeSurvey of(Project project, String file) {
    BuildFiles top = BuildFiles.of(project, List.of(file));
    if (!top.holds(LEADS_ON)) {
      return new MakeSurvey(top);
    }
    Stream<String> others = project.checkout().beside(file, USUAL.makePart()).stream();
    return new MakeSurvey(
        BuildFiles.of(project, Stream.concat(Stream.of(file), others).distinct().toList()));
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
  public MakeBuild report(Needs needs) {
    files.report(needs);
    Map<String, Setting> variables = new LinkedHashMap<>();
    Stream.concat(
            CONDITION.matcher(files.text()).results().map(this::hipSwitch),
            REFERENCE
                .matcher(files.text())
                .results()
                .map(use -> use.group(1))
                .distinct()
                .map(this::setting))
        .flatMap(Optional::stream)
        .forEach(setting -> variables.putIfAbsent(setting.name(), setting));

    Map<String, List<String>> rules = rules();
    List<String> goals = new ArrayList<>();
    rules.keySet().stream().filter(USUAL.hipGoal().asMatchPredicate()).limit(1).forEach(goals::add);
    rules.getOrDefault(goals.isEmpty() ? "all" : goals.get(0), List.of()).stream()
        .filter(USUAL.runningGoal().asMatchPredicate())
        .forEach(goal -> goals.add("--assume-old=" + goal));
    return new MakeBuild(
        file(),
        usesHip(),
        files.holds(USUAL.hipCompiler()),
        List.copyOf(variables.values()),
        goals,
        rules.containsKey("install"),
        files.fixedGpus());
  }

  /** The goals of the first makefile, each with its prerequisites. */
  private Map<String, List<String>> rules() {
    Map<String, List<String>> rules = new LinkedHashMap<>();
    Splitter words = Splitter.on(WORDS).omitEmptyStrings();
    String text = BuildFiles.of(files.project(), List.of(file())).text();
    for (MatchResult rule : RULE.matcher(text).results().toList()) {
      words
          .split(rule.group(1))
          .forEach(goal -> rules.putIfAbsent(goal, words.splitToList(rule.group(2))));
    }
    return rules;
  }

  /** What makes a condition choose HIP, unless the makefile works its variable out itself. */
  private Optional<Setting> hipSwitch(MatchResult condition) {
    String name = condition.group(1) == null ? condition.group(2) : condition.group(1);
    String value = condition.group(3) == null ? "" : condition.group(3);
    if (name.equals("HIP_PLATFORM") || !values(name).allMatch(given -> given.matches("[\\w+]*"))) {
      return Optional.empty();
    }
    if (USUAL.choosesHip(name, value)) {
      return Optional.of(Setting.hipSwitch(name, value));
    }
    boolean flag = !name.matches("(?i).*hipcc") && values(name).noneMatch(USUAL::meansHip);
    return flag && USUAL.meansHip(name)
        ? Optional.of(Setting.hipSwitch(name, value.matches("(?i)true|on|yes|y") ? value : "1"))
        : Optional.empty();
  }

  private Optional<Setting> setting(String name) {
    String preset = values(name).findFirst().orElse("");
    if (USUAL.rocmFolder().matcher(name).matches()) {
      return Optional.of(Setting.rocmFolder(name));
    }
    boolean pasted =
        files.holds(Pattern.compile("--(offload-arch|amdgpu-target)=\\$[({]" + name + "[)}]"))
            && !files.holds(Pattern.compile("foreach " + name + "\\s*,"));
    // One that holds flags is made from the list, or names its GPUs itself.
    boolean flags = values(name).anyMatch(value -> value.matches("(?!\\$.shell).*--\\w.*"));
    if (flags || !(pasted || USUAL.takesTargets(name, preset))) {
      return Optional.empty();
    }
    return Optional.of(Setting.targets(name, Separator.of(name, files.text(), preset).orElse(" ")));
  }

  private Stream<String> values(String name) {
    return Pattern.compile("(?m)^[ \\t]*(?:(?:export|override) +)?" + name + "[ \\t]*[:?+]*=(.*)")
        .matcher(files.text())
        .results()
        .map(assignment -> assignment.group(1).strip());
  }
}
