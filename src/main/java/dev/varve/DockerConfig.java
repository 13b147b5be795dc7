package dev.varve;

import java.nio.file.Path;
import java.util.Map;

/** Finds the docker command's configuration: {@code $DOCKER_CONFIG}, or else {@code ~/.docker}. */
public final class DockerConfig {
  private DockerConfig() {}

  public static Path folder(Map<String, String> environment) {
    String folder = environment.getOrDefault("DOCKER_CONFIG", "");
    String home = environment.getOrDefault("HOME", System.getProperty("user.home"));
    return folder.isEmpty() ? Path.of(home, ".docker") : Path.of(folder);
  }
}
