package dev.varve.recipe;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/** One item of a layer's script. Folders are relative to {@code /src}. */
public sealed interface Action {
  /** An instruction of a Dockerfile, which is all that its layer does. */
  non-sealed interface FromDockerfile extends Action {
    /** As it is written. */
    String text();
  }

  /** A bash script. */
  record Run(String script) implements Action {}

  /**
   * Configures, builds and installs a CMake project.
   *
   * @param program the cmake to run
   * @param generator absent for CMake's own choice
   * @param options cache variables, without {@code -D}
   * @param userWritten those of them that come from no built-in layer, and so are expected to be
   *     used
   * @param targets what to build; empty for the default target
   */
  record CMake(
      String program,
      String source,
      String buildFolder,
      String prefix,
      String buildType,
      Optional<String> generator,
      Map<String, String> options,
      List<String> userWritten,
      List<String> targets,
      boolean install)
      implements Action {}

  /**
   * Configures, makes and installs an autotools project.
   *
   * @param bootstrap the command that writes the configure script; empty if it is there already
   */
  record Autotools(
      String source, List<String> bootstrap, String configure, String prefix, List<String> options)
      implements Action {}
}
