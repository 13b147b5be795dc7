package dev.varve.tool.doctor;

import com.google.common.io.MoreFiles;
import dev.varve.builder.slim.ImageSlimmer;
import dev.varve.format.oci.ImageConfig;
import dev.varve.gpu.rocm.GfxOverride;
import dev.varve.gpu.rocm.Target;
import dev.varve.gpu.rocm.Targets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The AMD GPUs that a host's kernel knows, from the topology of its KFD driver. */
public record HostGpus(Path root) {
  private static final Pattern VERSION =
      Pattern.compile("(?m)^gfx_target_version ([1-9]\\d{4,5})$");

  /** Whether an image has code for each. A GPU that it lacks can stop a program on the others. */
  Diagnosis match(String name, ImageConfig config) throws IOException {
    Targets gpus = read();
    Map<String, String> environment = config.environment();
    String compiled =
        environment.getOrDefault("GPU_TARGETS", environment.getOrDefault("PYTORCH_ROCM_ARCH", ""));
    Targets built =
        Targets.parse(
            config.settings().path("Labels").path(ImageSlimmer.TARGETS_LABEL).asText(compiled));
    if (gpus.isEmpty()) {
      return Diagnosis.warning(
          "gpu",
          "this host's kernel lists no AMD GPU",
          "To run " + name + " here, load the amdgpu driver.");
    }
    if (built.isEmpty()) {
      return Diagnosis.warning(
          "gpu",
          "this host has " + gpus.join(", ") + ", and " + name + " names no targets",
          "See what it holds with 'varve inspect'.");
    }
    Targets missing =
        GfxOverride.effective(gpus, environment)
            .filter(
                gpu ->
                    built.list().stream()
                        .noneMatch(target -> Target.parse(target.processor()).runsOn(gpu)));
    String found =
        "this host has %s, and %s is for %s".formatted(gpus.join(", "), name, built.join(", "));
    String remedy = "Add " + missing.join(", ") + " to its targets";
    if (missing.isEmpty()) {
      return Diagnosis.ok("gpu", found);
    }
    return missing.list().size() < gpus.list().size()
        ? Diagnosis.warning("gpu", found, remedy + ", or hide that with ROCR_VISIBLE_DEVICES.")
        : Diagnosis.failed(
            "gpu", found, remedy + ", or see HSA_OVERRIDE_GFX_VERSION in docs/using.md.");
  }

  /** A node that is a CPU has the version 0. Of a GPU's, 90010 is 9.0.10, or gfx90a. */
  public Targets read() throws IOException {
    Path nodes = root.resolve("sys/class/kfd/kfd/topology/nodes");
    List<Target> gpus = new ArrayList<>();
    for (Path node : Files.isDirectory(nodes) ? MoreFiles.listFiles(nodes) : List.<Path>of()) {
      Matcher version = VERSION.matcher(properties(node));
      if (version.find()) {
        int number = Integer.parseInt(version.group(1));
        gpus.add(
            Target.parse("gfx%d%x%x".formatted(number / 10_000, number / 100 % 100, number % 100)));
      }
    }
    return new Targets(gpus);
  }

  private static String properties(Path node) {
    try {
      return Files.readString(node.resolve("properties"));
    } catch (IOException forbidden) {
      return ""; // The kernel refuses those of a GPU that this container was not given.
    }
  }
}
