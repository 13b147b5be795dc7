package dev.varve;

import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/** Finds the docker command's configuration: {@code $DOCKER_CONFIG}, or else {@code ~/.docker}. */
public final class DockerConfig {
  private DockerConfig() {}

  public static Path folder(Map<String, String> environment) {
    String folder = environment.getOrDefault("DOCKER_CONFIG", "");
    String home = environment.getOrDefault("HOME", System.getProperty("user.home"));
    return folder.isEmpty() ? Path.of(home, ".docker") : Path.of(folder);
  }

  /**
   * Where rootless engines keep their configuration: {@code $XDG_CONFIG_HOME}, or else {@code
   * ~/.config}.
   */
  public static Optional<Path> userFolder(Map<String, String> environment) {
    String folder = environment.getOrDefault("XDG_CONFIG_HOME", "");
    String home = environment.getOrDefault("HOME", "");
    if (!folder.isBlank()) {
      return Optional.of(Path.of(folder));
    }
    return home.isBlank() ? Optional.empty() : Optional.of(Path.of(home, ".config"));
  }
}
