package dev.varve.tool.init.project;

import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** What projects call things; {@code conventions.toml} explains each. */
record Conventions(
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
    Pattern forceBuild,
    Pattern cudaRequirement,
    Pattern runsCmake,
    Pattern compiles,
    Map<String, Pattern> unwanted,
    Map<String, Pattern> newInRocm,
    Map<String, String> pythonModules,
    Map<String, String> cmakeVariables) {
  static final Conventions USUAL = Toml.resource(Conventions.class, "conventions.toml");

  boolean meansHip(String name) {
    return hipSwitch.matcher(name).matches();
  }

  boolean takesTargets(String name, String preset) {
    return targetsVariable.matcher(name).matches()
        || (preset.matches("gfx\\w+([;, ]+gfx[\\w:+-]+)*")
            && !name.matches("(?i).*(default|supported).*"));
  }
}
