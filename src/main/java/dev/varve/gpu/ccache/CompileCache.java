package dev.varve.gpu.ccache;

import dev.varve.Varve;

/** The shell that puts ccache in front of a step's compilers, and caches each GPU's code apart. */
public final class CompileCache {
  private CompileCache() {}

  /** The text of one of its scripts. */
  public static String script(String name) {
    return Varve.resource(CompileCache.class, name);
  }
}
