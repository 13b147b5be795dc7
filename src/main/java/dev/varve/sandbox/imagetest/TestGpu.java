package dev.varve.sandbox.imagetest;

import dev.varve.gpu.rocm.GfxOverride;
import dev.varve.gpu.rocm.Target;
import dev.varve.gpu.rocm.Targets;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/** The GPU that a test sees. */
public sealed interface TestGpu permits SimulatedGpu, TestGpu.Real {
  /** The host's own GPUs, of which the runtime uses the first. */
  record Real(Target target) implements TestGpu {
    public static final List<String> DEVICES = List.of("/dev/kfd", "/dev/dri");
  }

  /** As reports name it. */
  Target target();

  /** The target whose code is loaded, with every feature that a code object may ask for. */
  default Target loads(Map<String, String> environment) {
    Target gpu = target().member();
    Targets passesFor = GfxOverride.effective(new Targets(List.of(gpu)), environment);
    SortedMap<String, Boolean> features =
        new TreeMap<>(Map.of("sramecc", true, "xnack", "1".equals(environment.get("HSA_XNACK"))));
    features.putAll(gpu.features());
    return new Target(passesFor.list().get(0).processor(), features);
  }
}
