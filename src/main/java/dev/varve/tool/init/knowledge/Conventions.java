package dev.varve.tool.init.knowledge;

import com.google.common.base.Splitter;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** What projects call things; {@code conventions.toml} explains each. */
public record Conventions(
    Pattern hipSwitch,
    Pattern gpuSwitch,
    Pattern backendVariable,
    List<String> backendValues,
    Pattern rivalSwitch,
    Pattern targetsVariable,
    List<String> cmakeTargets,
    List<String> environmentTargets,
    Pattern deviceCode,
    Pattern ownHipCompiler,
    Pattern needsHipCxx,
    Pattern download,
    Pattern versionFromGit,
    Pattern rocmVersion,
    List<String> rocmReleases,
    Pattern sourceFile,
    Pattern kernel,
    Pattern sideFolder,
    Pattern refusesHipBelow,
    Pattern makefile,
    Pattern makePart,
    Pattern hipGoal,
    Pattern runningGoal,
    Pattern rocmFolder,
    Pattern hipInBuildFile,
    Pattern hipCompiler,
    Pattern namesDependency,
    Pattern fixedGpus,
    Pattern nativeCpu,
    Pattern mesonFindsHipcc,
    Pattern forceBuild,
    Pattern cudaRequirement,
    Pattern runsCmake,
    Pattern runsMeson,
    Pattern compiles,
    Map<String, Pattern> separators,
    Map<String, Pattern> unwanted,
    Map<String, Pattern> newInRocm,
    Map<String, String> pythonModules,
    Map<String, String> cmakeVariables) {
  public static final Conventions USUAL = Toml.resource(Conventions.class, "conventions.toml");

  public boolean meansHip(String name) {
    return hipSwitch.matcher(name).matches();
  }

  /** Whether this value of an option does. By itself, "amd" may be a CPU, or a target of SYCL. */
  public boolean choosesHip(String option, String value) {
    return meansHip(value)
        && !rivalSwitch.matcher(option).matches()
        && (!value.equalsIgnoreCase("amd")
            || backendVariable.matcher(option).matches()
            || gpuSwitch.matcher(option).matches());
  }

  /** Whether one of the words of a path is HIP's name, as in {@code bench-hip/Makefile}. */
  public boolean isNamedForHip(String path) {
    return Splitter.onPattern("[/._-]").splitToStream(path).anyMatch(this::meansHip);
  }

  public boolean takesTargets(String name, String preset) {
    return targetsVariable.matcher(name).matches()
        || (preset.matches("gfx\\w+([;, ]+gfx[\\w:+-]+)*")
            && !name.matches("(?i).*(default|supported).*"));
  }
}
