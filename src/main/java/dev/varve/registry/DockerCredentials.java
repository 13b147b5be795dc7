package dev.varve.registry;

import com.google.cloud.tools.jib.api.Credential;
import com.google.cloud.tools.jib.api.LogEvent;
import com.google.cloud.tools.jib.registry.credentials.DockerConfigCredentialRetriever;
import dev.varve.DockerConfig;
import dev.varve.VarveException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** What {@code docker login} stored. Read afresh each time, since helpers hand out short leases. */
final class DockerCredentials {
  /** The key that Docker files Docker Hub under. Jib would not ask a credential store for it. */
  private static final String DOCKER_HUB_KEY = "https://index.docker.io/v1/";

  private final Path file;
  private final Consumer<String> warnings;
  private final Set<String> warned = ConcurrentHashMap.newKeySet();

  DockerCredentials(Map<String, String> hostEnvironment, Consumer<String> warnings) {
    this.file = DockerConfig.folder(hostEnvironment).resolve("config.json");
    this.warnings = warnings;
  }

  Path file() {
    return file;
  }

  Optional<Credential> find(String registry) {
    if (!Files.exists(file)) {
      return Optional.empty();
    }
    return registry.equals(Reference.DOCKER_HUB)
        ? lookUp(DOCKER_HUB_KEY).or(() -> lookUp(registry))
        : lookUp(registry);
  }

  private Optional<Credential> lookUp(String key) {
    try {
      return DockerConfigCredentialRetriever.create(key, file).retrieve(this::report);
    } catch (IOException | IllegalArgumentException | IndexOutOfBoundsException e) {
      // The cause is left out: a parser's message quotes the file, which holds passwords.
      throw new VarveException(
          file + " cannot be read as Docker's configuration; mend it or run docker login again");
    }
  }

  /** Having no entry is normal for public images. Later lines may quote a helper's output. */
  private void report(LogEvent event) {
    String message = event.getMessage().lines().findFirst().orElse("");
    if (event.getLevel() == LogEvent.Level.WARN
        && !message.contains("has nothing for")
        && !message.startsWith(" ")
        && warned.add(message)) {
      warnings.accept(file + ": " + message);
    }
  }
}
