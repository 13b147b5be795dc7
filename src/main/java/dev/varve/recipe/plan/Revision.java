package dev.varve.recipe.plan;

import com.google.common.collect.ImmutableList;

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
  UNIT_IDS("unit id rules", "names a HIP file's symbols alike for any list of GPUs"),
  PIP_ORDER("pip order", "installs in pip's own order, wherever pip's settings say"),
  FRESH_TREES(
      "build tree rules", "empties a cache mount that another recipe or an unfinished step filled"),
  COMPILER_INPUTS(
      "compiler input rules",
      "tells the compile caches of a compiler's libraries, and of files that assembly includes"),
  SECRET_FORMS(
      "secret forms",
      "also looks for parts of secrets, for encoded ones, and for passwords of URLs"),
  LITTER("litter rules", "keeps the logs that a script writes"),
  PRODUCT_TIMES(
      "times of products", "dates what a build on the host left among the sources before them"),
  PACKAGE_CLOCK("clock of packages", "tells packages' scripts the fixed time"),
  ATTRIBUTES("attribute rules", "keeps extended attributes and ACLs as the step left them");

  /** The first that each release lacked, the latest release first. */
  public static final ImmutableList<Revision> AFTER_EACH_RELEASE =
      ImmutableList.of(PIP_ORDER, SOURCE_TIMES);

  private final String input;
  private final String change;

  Revision(String input, String change) {
    this.input = input;
    this.change = change;
  }

  public KeyInput input() {
    return KeyInput.Kind.REVISION.of(input);
  }

  public String reason() {
    return "this version of Varve " + change;
  }
}
