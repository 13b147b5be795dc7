package dev.varve.tool.init.project;

import static dev.varve.tool.init.knowledge.Conventions.USUAL;

import com.google.common.base.Splitter;
import dev.varve.gpu.rocm.Targets;
import dev.varve.tool.init.cmake.BuildHost;
import dev.varve.tool.init.cmake.ListFiles;
import dev.varve.tool.init.cmake.Trace;
import dev.varve.tool.init.cmake.Trace.Call;
import dev.varve.tool.init.cmake.Trace.Failure;
import dev.varve.tool.init.cmake.Truth;
import dev.varve.tool.init.cmake.Values;
import dev.varve.tool.init.project.BuildSystem.Compiler;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** One dry run of a CMake project, with what it was given. A change makes another. */
final class CMakeTrial {
  /** Two GPUs that no project names itself. */
  private static final List<String> PROBES = List.of("gfx9998", "gfx9999");

  private static final Pattern GPU_FLAG =
      Pattern.compile("--(?:offload-arch|amdgpu-target)=([\\w:+,-]+)");

  private record Subject(ListFiles files, Project project) {}

  private final Subject subject;
  private final Map<String, Setting> settings;
  private final Compiler compiler;
  private final String rocm;
  private final Trace trace;
  private final long hipLookups;
  private final long deviceCalls;

  private CMakeTrial(
      Subject subject, Map<String, Setting> settings, Compiler compiler, String rocm) {
    this.subject = subject;
    this.settings = settings;
    this.compiler = compiler;
    this.rocm = rocm;
    Map<String, String> options = new HashMap<>();
    Targets targets = subject.project().targets();
    String gpus = targets.join(";");
    USUAL.cmakeTargets().forEach(name -> options.put(name, gpus));
    settings.forEach(
        (name, setting) ->
            options.put(name, setting.separator().map(targets::join).orElse(setting.value())));
    trace = subject.files().dryRun(host(), options);
    hipLookups =
        trace.lookups().stream()
            .filter(lookup -> lookup.names().stream().anyMatch(subject.project().catalog()::isRocm))
            .count();
    deviceCalls =
        calls(USUAL.deviceCode()).count()
            + trace
                .calls("add_executable", "add_library", "target_sources")
                .filter(this::listsKernels)
                .count();
  }

  /** The project as it comes, with hipcc and the newest ROCm. */
  static CMakeTrial of(ListFiles files, Project project) {
    List<String> releases = USUAL.rocmReleases();
    return new CMakeTrial(
        new Subject(files, project), Map.of(), Compiler.HIPCC, releases.get(releases.size() - 1));
  }

  /** An environment variable is named {@code ENV{NAME}}. */
  CMakeTrial with(Setting setting) {
    Map<String, Setting> more = new LinkedHashMap<>(settings);
    more.put(setting.name(), setting);
    return new CMakeTrial(subject, more, compiler, rocm);
  }

  CMakeTrial with(Compiler other) {
    return new CMakeTrial(subject, settings, other, rocm);
  }

  CMakeTrial withRocm(String release) {
    return new CMakeTrial(subject, settings, compiler, release);
  }

  Trace trace() {
    return trace;
  }

  Compiler compiler() {
    return compiler;
  }

  List<Setting> settings() {
    return List.copyOf(settings.values());
  }

  boolean sets(String name) {
    return settings.containsKey(name);
  }

  /** The boolean options that are on because the project has them so. */
  Stream<String> onByDefault() {
    return trace.options().values().stream()
        .filter(option -> option.flag() && Truth.of(option.preset()) != Truth.NO)
        .map(Trace.Option::name)
        .filter(name -> !sets(name));
  }

  /** One for looking for ROCm, and one for compiling device code. */
  int reach() {
    return Long.signum(hipLookups) + Long.signum(deviceCalls);
  }

  /** How many commands had to do with HIP. */
  long hipCalls() {
    return hipLookups + deviceCalls;
  }

  List<Failure> sureFailures() {
    return trace.failures().stream().filter(failure -> failure.call().certain()).toList();
  }

  boolean isNoWorseThan(CMakeTrial other) {
    return reach() >= other.reach() && sureFailures().size() <= other.sureFailures().size();
  }

  /** The calls in which this is found, each read as "name argument argument". */
  Stream<Call> calls(Pattern pattern) {
    return trace.calls().stream()
        .filter(
            call -> pattern.matcher(call.name() + " " + String.join(" ", call.arguments())).find());
  }

  /** Whether, with this between them, only the first of a variable's GPUs gets into a flag. */
  boolean garbles(String name, String separator) {
    List<String> flagged =
        with(new Setting(name, String.join(separator, PROBES), "")).trace.calls().stream()
            .flatMap(call -> call.arguments().stream())
            .flatMap(argument -> GPU_FLAG.matcher(argument).results())
            .flatMap(flag -> Splitter.on(',').splitToStream(flag.group(1)))
            .toList();
    return flagged.contains(PROBES.get(0)) && !flagged.contains(PROBES.get(1));
  }

  /** Some projects leave HIP to the C++ compiler, so that only their sources show it. */
  private boolean listsKernels(Call call) {
    return subject
        .files()
        .named(call)
        .anyMatch(subject.project().sources().deviceFiles()::contains);
  }

  private BuildHost host() {
    Map<String, String> variables = new HashMap<>();
    USUAL
        .cmakeVariables()
        .forEach((name, value) -> variables.put(name, value.replace("?", Values.UNKNOWN)));
    USUAL
        .environmentTargets()
        .forEach(name -> variables.put("ENV{" + name + "}", subject.project().targets().join(";")));
    variables.put(
        "CMAKE_CXX_COMPILER",
        switch (compiler) {
          case GCC -> "/usr/bin/g++";
          case CLANG -> "/usr/bin/clang++";
          case HIPCC -> "/usr/bin/hipcc";
        });
    variables.put("CMAKE_CXX_COMPILER_ID", compiler == Compiler.GCC ? "GNU" : "Clang");
    return new BuildHost(variables, subject.project().catalog()::provides, this::version);
  }

  private Optional<String> version(String variable) {
    Matcher name = USUAL.rocmVersion().matcher(variable);
    if (!name.matches()) {
      return Optional.empty();
    }
    String whole = rocm + ".99";
    int part =
        List.of("major", "minor", "patch")
            .indexOf(String.valueOf(name.group(1)).toLowerCase(Locale.ROOT));
    return Optional.of(part < 0 ? whole : Splitter.on('.').splitToList(whole).get(part));
  }
}
