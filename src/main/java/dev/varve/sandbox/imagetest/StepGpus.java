package dev.varve.sandbox.imagetest;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.format.tar.Entries;
import dev.varve.gpu.rocm.Targets;
import dev.varve.sandbox.Shell;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Shows simulated GPUs to a step or a shell, which sees one of them at a time. */
public final class StepGpus {
  /** Each GPU's files, and a script that sets its variables; see {@code varve_on_gpu}. */
  private static final String EACH = ImageSandbox.FOLDER + "/gpus/";

  private static final String LIST = "VARVE_SIMULATED_GPUS";

  private StepGpus() {}

  /** Puts the GPUs into a sandbox, and returns the shell whose programs see the first. */
  public static Shell addTo(Shell shell, Targets targets) throws IOException {
    if (targets.isEmpty()) {
      return shell;
    }
    List<SimulatedGpu> gpus = targets.list().stream().map(SimulatedGpu::new).toList();
    SimulatedGpu first = gpus.get(0);
    Entries files =
        sink -> {
          ImageSandbox.furnish(Optional.of(first), sink);
          for (SimulatedGpu gpu : gpus) {
            gpu.writeFiles(EACH + gpu.target(), sink);
            sink.addFile(EACH + gpu.target() + ".sh", switching(first, gpu).getBytes(UTF_8));
          }
        };
    shell.sandbox().copyIn("/", files);
    return shell.withEnv(variables(targets, shell.env()));
  }

  /**
   * The variables of a shell that was given these GPUs, with its {@code own} in place of theirs.
   */
  public static Map<String, String> takeFrom(Shell shell, Targets gpus, Map<String, String> own) {
    Map<String, String> env = new HashMap<>(shell.env());
    if (!gpus.isEmpty()) {
      variables(gpus, own)
          .keySet()
          .forEach(name -> env.compute(name, (same, theirs) -> own.get(name)));
    }
    return env;
  }

  private static Map<String, String> variables(Targets gpus, Map<String, String> own) {
    Map<String, String> all = new HashMap<>(new SimulatedGpu(gpus.list().get(0)).variables());
    all.put(LIST, gpus.join(" "));
    all.put(
        "LD_PRELOAD",
        (ImageSandbox.FOLDER + "/driver.so " + own.getOrDefault("LD_PRELOAD", "")).strip());
    // MIOpen notes there which kernel was the quickest, and no time here means anything.
    all.put("MIOPEN_USER_DB_PATH", ImageSandbox.EMPTY_HOME);
    return all;
  }

  private static String switching(SimulatedGpu from, SimulatedGpu to) {
    StringBuilder script =
        new StringBuilder("unset " + String.join(" ", from.variables().keySet()) + "\n");
    to.variables().forEach((name, value) -> script.append("export " + name + "=" + value + "\n"));
    return script + "export VARVE_GPU_FOLDER=" + EACH + to.target() + "\n";
  }

  /** What a command's failure may be due to, as the end of a sentence. Empty if it saw no GPU. */
  public static String explain(Shell shell) throws IOException {
    if (!shell.env().containsKey(LIST)) {
      return "";
    }
    return ImageSandbox.report(shell.sandbox())
        .limit()
        .map(limit -> ", and met a limit of the simulated GPU: " + limit)
        .orElse(", on a simulated GPU, which computes nothing");
  }
}
