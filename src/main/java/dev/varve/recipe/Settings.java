package dev.varve.recipe;

import com.google.common.collect.Maps;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * The runtime configuration that a layer or an image file sets: environment, entrypoint, user and
 * the like. What is absent is inherited.
 *
 * @param paths folders to put in front of search paths such as {@code PATH}
 * @param ports each as {@code NUMBER/PROTOCOL}
 */
public record Settings(
    Map<String, String> env,
    Map<String, List<String>> paths,
    Optional<List<String>> entrypoint,
    Optional<List<String>> command,
    Optional<String> user,
    Optional<String> workdir,
    Map<String, String> labels,
    List<String> ports,
    List<String> volumes,
    Optional<String> stopSignal,
    Optional<Healthcheck> healthcheck) {
  public static final Settings NONE =
      new Settings(
          Map.of(),
          Map.of(),
          Optional.empty(),
          Optional.empty(),
          Optional.empty(),
          Optional.empty(),
          Map.of(),
          List.of(),
          List.of(),
          Optional.empty(),
          Optional.empty());

  /** These variables and search paths, and no other setting. */
  public Settings withOnlyVariables(Predicate<String> names) {
    return new Settings(
        Maps.filterKeys(env, names::test),
        Maps.filterKeys(paths, names::test),
        NONE.entrypoint,
        NONE.command,
        NONE.user,
        NONE.workdir,
        Map.of(),
        List.of(),
        List.of(),
        NONE.stopSignal,
        NONE.healthcheck);
  }
}
