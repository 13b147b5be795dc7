package dev.varve.storage.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.format.oci.Json;
import dev.varve.storage.net.Mirrors;
import dev.varve.storage.net.Network;
import dev.varve.storage.net.RetryPolicy;
import dev.varve.testing.FaultyRegistry;
import dev.varve.testing.FaultyServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A registry that can misbehave, a sample image, and clients with an empty Docker folder. */
abstract class RegistryFixture {
  static final RetryPolicy BRIEF = new RetryPolicy(3, Duration.ofMillis(1), Duration.ofSeconds(20));

  @TempDir Path folder;
  final Sample sample = Sample.image();
  final List<String> warnings = new CopyOnWriteArrayList<>();
  FaultyRegistry registry;
  FaultyServer server;

  @BeforeEach
  void startRegistry() throws IOException {
    registry = new FaultyRegistry();
    server = registry.server();
  }

  @AfterEach
  void stopRegistry() {
    registry.close();
  }

  Registries registries() {
    return registries(new Network(Mirrors.NONE, Map.of(), List.of(), false, false, BRIEF));
  }

  Registries registries(Network network, String... insecure) {
    return new Registries(
        network, Set.of(insecure), Map.of("DOCKER_CONFIG", folder.toString()), warnings::add);
  }

  String name(String repositoryAndTag) {
    return registry.address() + "/" + repositoryAndTag;
  }

  Repository repository(String repository) {
    return registries().open(Reference.parse(name(repository)));
  }

  void logIn(String host, String userAndPassword) throws IOException {
    String auth = Base64.getEncoder().encodeToString(userAndPassword.getBytes(UTF_8));
    configure(Map.of("auths", Map.of(host, Map.of("auth", auth))));
  }

  void configure(Map<String, ?> dockerConfig) throws IOException {
    Files.write(folder.resolve("config.json"), Json.bytes(dockerConfig));
  }

  void useTokens() throws IOException {
    registry.requireToken("me", "secret");
    logIn(registry.address(), "me:secret");
  }
}
