package dev.varve.recipe.plan;

import dev.varve.format.layer.FolderLinks;
import dev.varve.gpu.rocm.Targets;
import dev.varve.recipe.Layer;
import dev.varve.recipe.Packages;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * A change since key format 1 in what a step does. It enters the keys of the layers that it can
 * affect and of no others, which therefore stay cached. A new one takes an input name that no file,
 * variable or package can give; no name may change.
 */
public enum Revision {
  SOURCE_TIMES("times of sources", "dates sources later than the files that they may replace"),
  BUILD_TREES("cache mount rules", "keeps stale files in a cache mount out of the layer"),
  VISIBLE_KERNELS("visible kernels", "shows a hip step the kernels of its own GPUs alone"),
  EXCLUDE_LINKS("exclude rules", "follows links in 'exclude'"),
  CCACHE("ccache rules", "tells ccache of all that decides what a compiler gives"),
  APT_PRIORITIES("priority rules", "keeps a repository's priority from others on its host"),
  PIP_PARITY("pip rules", "installs the same files as plain pip"),
  RPM_QUERIES("rpm query rules", "keeps rpm's database reproducible, and free of stale pages"),
  SECRET_SEARCH("secret search", "also looks for secrets in names, links and attributes"),
  UNIT_IDS("unit id rules", "names a HIP file's symbols alike for any list of GPUs");

  private static final Pattern QUERIES_RPM = Pattern.compile("\\b(auditwheel|dnf|rpm|yum) ");

  private final String input;
  private final String change;

  Revision(String input, String change) {
    this.input = input;
    this.change = change;
  }

  /**
   * The inputs that revisions add to a layer's key.
   *
   * @param visibleKernels the GPUs whose kernels it sees, if the layers below have any to hide
   */
  public static Map<KeyInput, String> inputs(Layer layer, Targets visibleKernels, boolean usesRpm) {
    Map<KeyInput, String> inputs = new HashMap<>();
    if (datesSources(layer)) {
      inputs.put(SOURCE_TIMES.input(), "2");
    }
    if (!layer.work().steps().isEmpty() && !layer.sandbox().caches().isEmpty()) {
      inputs.put(BUILD_TREES.input(), "2");
    }
    if (!layer.work().steps().isEmpty() && !layer.sandbox().secrets().isEmpty()) {
      inputs.put(SECRET_SEARCH.input(), "2");
    }
    if (!layer.work().steps().isEmpty() && layer.sandbox().ccache()) {
      inputs.put(CCACHE.input(), "2");
      layer.hip().ifPresent(hip -> inputs.put(UNIT_IDS.input(), "2"));
    }
    if (layer.work().packages().stream()
        .flatMap(packages -> packages.repositories().stream())
        .anyMatch(Packages.Repository::isPinnedByHost)) {
      inputs.put(APT_PRIORITIES.input(), "2");
    }
    // The first release kept an installed package of the same version in place of a URL's.
    if (layer
        .work()
        .pip()
        .filter(
            pip ->
                !pip.requirements().isEmpty()
                    || pip.packages().stream().anyMatch(name -> name.contains("/")))
        .isPresent()) {
      inputs.put(PIP_PARITY.input(), "2");
    }
    if ((usesRpm && layer.work().packages().isPresent())
        || QUERIES_RPM.matcher(Script.of(layer).steps()).find()) {
      inputs.put(RPM_QUERIES.input(), "2");
    }
    if (layer.output().exclude().stream().anyMatch(FolderLinks::mayCross)) {
      inputs.put(EXCLUDE_LINKS.input(), "2");
    }
    if (!visibleKernels.isEmpty()) {
      inputs.put(VISIBLE_KERNELS.input(), visibleKernels.join(";"));
    }
    return inputs;
  }

  /** Only a script can run an installer that goes by time: pip, apt and dnf always overwrite. */
  public static boolean datesSources(Layer layer) {
    return !layer.work().sources().isEmpty() && !layer.work().steps().isEmpty();
  }

  KeyInput input() {
    return KeyInput.Kind.REVISION.of(input);
  }

  String reason() {
    return "this version of Varve " + change;
  }
}
