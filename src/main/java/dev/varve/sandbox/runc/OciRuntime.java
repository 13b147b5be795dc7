package dev.varve.sandbox.runc;

import dev.varve.InputException;
import dev.varve.Programs;
import dev.varve.VarveException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** crun or runc. Neither makes a cgroup, so steps stay within the limits of Varve's own. */
record OciRuntime(Path program) {
  static OciRuntime find(Map<String, String> environment) {
    String named = environment.getOrDefault("VARVE_OCI_RUNTIME", "");
    if (!List.of("", "crun", "runc").contains(named)) {
      throw new InputException("VARVE_OCI_RUNTIME is '" + named + "'; it takes crun or runc");
    }
    List<String> names = named.isEmpty() ? List.of("crun", "runc") : List.of(named);
    return names.stream()
        .flatMap(
            name -> new Programs(environment).find(name, "/usr/sbin", "/usr/local/sbin").stream())
        .findFirst()
        .map(path -> new OciRuntime(path.toAbsolutePath()))
        .orElseThrow(
            () ->
                new VarveException(
                    "%s is not installed; on Debian or Ubuntu: sudo apt-get install %s"
                        .formatted(String.join(" or ", names), names.get(0))));
  }

  /** The function of {@code overlay.sh} that readies a mount namespace for it. */
  String preparation() {
    return isCrun() ? "hide_second_cgroups" : "protect_cgroups";
  }

  private boolean isCrun() {
    return program.endsWith("crun");
  }

  /** A function of {@code overlay.sh} that runs the container {@code id}. */
  List<String> words(String function, String id) {
    return List.of(
        function,
        id,
        program.toString(),
        isCrun() ? "--cgroup-manager=disabled" : "--rootless=true");
  }
}
