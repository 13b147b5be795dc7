package dev.varve.sandbox.imagetest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.varve.format.tar.Entries;
import dev.varve.sandbox.Shell;
import java.io.IOException;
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
  public static Shell addTo(Shell shell, List<SimulatedGpu> gpus) throws IOException {
    if (gpus.isEmpty()) {
      return shell;
    }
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
    String preload =
        ImageSandbox.FOLDER + "/driver.so " + shell.env().getOrDefault("LD_PRELOAD", "");
    return shell
        .withEnv(first.variables())
        .withEnv(
            Map.of(
                "LD_PRELOAD",
                preload.strip(),
                LIST,
                gpus.stream().map(gpu -> gpu.target().toString()).collect(joining(" ")),
                // MIOpen notes there which kernel was the quickest, and no time here means
                // anything.
                "MIOPEN_USER_DB_PATH",
                ImageSandbox.EMPTY_HOME));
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
