package dev.varve.gpu.rocm;

import com.google.common.collect.Maps;
import java.util.Collection;
import java.util.Map;
import java.util.function.BiPredicate;

/**
 * The GPUs that an image is cut down to.
 *
 * @param required those that it runs on. Whatever has no code for one of them is left whole, since
 *     a runtime may fall back on another GPU's
 * @param optional those whose code stays too, where there is any
 */
public record Wanted(Targets required, Targets optional) {
  public static Wanted only(Targets targets) {
    return new Wanted(targets, Targets.NONE);
  }

  /** For an image whose environment may make its GPUs pass for others. */
  public static Wanted of(Targets targets, Targets kept, Map<String, String> environment) {
    return new Wanted(GfxOverride.effective(targets, environment), targets.plus(kept));
  }

  public Targets all() {
    return required.plus(optional);
  }

  /** The required GPUs that can load none of {@code built}. */
  public Targets lackingIn(Targets built) {
    return required.filter(gpu -> built.list().stream().noneMatch(code -> mayLoad(gpu, code)));
  }

  /** The required GPUs that none of these slices of kernel files serves. */
  public Targets lackingIn(Collection<String> slices) {
    return required.filter(
        gpu -> slices.stream().noneMatch(slice -> KernelFiles.serves(slice, gpu)));
  }

  /** Which of one bundle's targets stay. */
  public Targets keptOf(Targets built) {
    if (!lackingIn(built).isEmpty()) {
      return built;
    }
    // The runtime turns to SPIR-V only for a GPU that has no code of its own.
    BiPredicate<Target, Target> uses =
        (gpu, code) ->
            code.isPortable() ? gpu.isPortable() || !built.cover(gpu) : mayLoad(gpu, code);
    return built.filter(code -> all().list().stream().anyMatch(gpu -> uses.test(gpu, code)));
  }

  /** Whether some GPU that {@code gpu} describes could pick this code. */
  private static boolean mayLoad(Target gpu, Target code) {
    return code.isPortable()
        || (KernelFiles.serves(code.processor(), gpu)
            && Maps.difference(gpu.features(), code.features()).entriesDiffering().isEmpty());
  }
}
