package dev.varve.storage.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.security.auth.module.UnixSystem;
import dev.varve.DockerConfig;
import dev.varve.VarveException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * What {@code docker login}, GitLab's {@code DOCKER_AUTH_CONFIG} and {@code podman login} hold, in
 * that order. Read afresh each time, since helpers hand out short leases.
 */
final class Credentials {
  private static final String VARIABLE = "DOCKER_AUTH_CONFIG";

  private final Map<String, String> environment;
  private final Path dockerFile;
  private final Consumer<String> warnings;
  private final Set<String> warned = ConcurrentHashMap.newKeySet();
  private final Map<String, String> helperFailures = new ConcurrentHashMap<>();

  Credentials(Map<String, String> hostEnvironment, Consumer<String> warnings) {
    this.environment = Map.copyOf(hostEnvironment);
    this.dockerFile = DockerConfig.folder(hostEnvironment).resolve("config.json");
    this.warnings = warnings;
  }

  Optional<Credential> find(String registry, String repository) throws IOException {
    helperFailures.remove(registry);
    for (Supplier<Optional<AuthFile>> place : places()) {
      Optional<AuthFile> file = place.get();
      if (file.isPresent()) {
        Optional<Credential> found =
            fromHelpers(file.get(), registry).or(() -> file.get().stored(registry, repository));
        if (found.isPresent()) {
          return found;
        }
      }
    }
    return Optional.empty();
  }

  /** Why {@link #find} came back empty. */
  String whyNone(String registry) {
    return helperFailures.getOrDefault(
        registry,
        "%s has no credentials for this registry, nor has %s or Podman's auth.json"
            .formatted(dockerFile, VARIABLE));
  }

  /** Those that can be read; using a registry is what reports the others. */
  List<AuthFile> readableFiles() {
    List<AuthFile> files = new ArrayList<>();
    for (Supplier<Optional<AuthFile>> place : places()) {
      try {
        place.get().ifPresent(files::add);
      } catch (VarveException e) {
        warn(String.valueOf(e.getMessage()));
      }
    }
    return files;
  }

  /** A helper that fails ends nothing, since the image may be public. */
  private Optional<Credential> fromHelpers(AuthFile file, String registry) throws IOException {
    for (AuthFile.Helper helper : file.helpers(registry)) {
      try {
        Optional<Credential> found = new CredentialHelpers(environment).ask(helper);
        if (found.isPresent()) {
          return found;
        }
      } catch (VarveException e) {
        String failure = file.name() + ": " + e.getMessage();
        helperFailures.putIfAbsent(registry, failure);
        warn(failure);
      }
    }
    return Optional.empty();
  }

  private void warn(String message) {
    if (warned.add(message)) {
      warnings.accept(message);
    }
  }

  private List<Supplier<Optional<AuthFile>>> places() {
    List<Supplier<Optional<AuthFile>>> places = new ArrayList<>();
    places.add(() -> read(dockerFile, false));
    places.add(
        () ->
            variable(VARIABLE).map(json -> AuthFile.parse(VARIABLE, json.getBytes(UTF_8), false)));
    // After su, XDG_RUNTIME_DIR names a folder of another user.
    podmanFiles().filter(Files::isReadable).forEach(file -> places.add(() -> read(file, true)));
    return places;
  }

  /** As in containers-auth.json(5). */
  private Stream<Path> podmanFiles() {
    Optional<String> named = variable("REGISTRY_AUTH_FILE");
    if (named.isPresent()) {
      return Stream.of(Path.of(named.get()));
    }
    Path runtime =
        variable("XDG_RUNTIME_DIR")
            .map(folder -> Path.of(folder, "containers"))
            .orElseGet(() -> Path.of("/run/containers", Long.toString(new UnixSystem().getUid())));
    return Stream.concat(
            Stream.of(runtime),
            DockerConfig.userFolder(environment)
                .map(folder -> folder.resolve("containers"))
                .stream())
        .map(folder -> folder.resolve("auth.json"));
  }

  private Optional<String> variable(String name) {
    return Optional.ofNullable(environment.get(name)).filter(value -> !value.isBlank());
  }

  private static Optional<AuthFile> read(Path file, boolean hasNamespaces) {
    try {
      return Files.exists(file)
          ? Optional.of(AuthFile.parse(file.toString(), Files.readAllBytes(file), hasNamespaces))
          : Optional.empty();
    } catch (IOException e) {
      throw new VarveException(file + " cannot be read; check its permissions", e);
    }
  }
}
