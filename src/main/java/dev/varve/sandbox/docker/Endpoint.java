package dev.varve.sandbox.docker;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Maps;
import dev.varve.DockerConfig;
import dev.varve.VarveException;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Json;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * Where an engine listens.
 *
 * @param certificates the folder of ca.pem, cert.pem and key.pem, for TLS
 * @param origin what named this engine, for messages
 */
record Endpoint(URI address, Optional<Path> certificates, String origin) {
  private static final List<String> TLS_FILES = List.of("ca.pem", "cert.pem", "key.pem");

  static Endpoint socket(Path socket) {
    return parse("unix://" + socket.toAbsolutePath(), Optional.empty(), "the socket");
  }

  /** The engine that the user chose, by the rules of the docker command. */
  static Optional<Endpoint> named(Map<String, String> environment) throws IOException {
    Function<String, Optional<String>> variable =
        name -> Optional.ofNullable(environment.get(name)).filter(value -> !value.isBlank());
    Path config = DockerConfig.folder(Maps.filterValues(environment, value -> !value.isBlank()));
    Optional<String> host = variable.apply("DOCKER_HOST");
    if (host.isPresent()) {
      Optional<Path> certificates =
          variable
              .apply("DOCKER_TLS_VERIFY")
              .or(() -> variable.apply("DOCKER_TLS"))
              .map(on -> variable.apply("DOCKER_CERT_PATH").map(Path::of).orElse(config));
      return Optional.of(parse(host.get().strip(), certificates, "DOCKER_HOST"));
    }
    Optional<String> chosen = variable.apply("DOCKER_CONTEXT");
    String context =
        chosen.isPresent()
            ? chosen.get()
            : read(config.resolve("config.json")).path("currentContext").asText();
    return context.isEmpty() || context.equals("default")
        ? Optional.empty()
        : Optional.of(context(config.resolve("contexts"), context));
  }

  /** Where Docker and Podman listen unless told otherwise. */
  static List<Path> usualSockets(Map<String, String> environment) {
    List<Path> sockets = new ArrayList<>(List.of(Path.of("/var/run/docker.sock")));
    String runtime = environment.getOrDefault("XDG_RUNTIME_DIR", "");
    if (!runtime.isEmpty()) {
      sockets.add(Path.of(runtime, "docker.sock"));
      sockets.add(Path.of(runtime, "podman/podman.sock"));
    }
    sockets.add(Path.of("/run/podman/podman.sock"));
    return sockets;
  }

  boolean isLocal() {
    return address.getScheme().equals("unix");
  }

  /** The options that point the docker command at this engine. */
  List<String> cliOptions() {
    List<String> options = new ArrayList<>(List.of("--host", toString()));
    for (Path folder : certificates.stream().toList()) {
      options.addAll(List.of("--tlsverify", "--tlscacert=" + folder.resolve("ca.pem")));
      options.add("--tlscert=" + folder.resolve("cert.pem"));
      options.add("--tlskey=" + folder.resolve("key.pem"));
    }
    return options;
  }

  @Override
  public String toString() {
    return isLocal() ? "unix://" + address.getPath() : address.toString();
  }

  private static Endpoint context(Path contexts, String name) throws IOException {
    String id = Digest.of(name).hex();
    String origin = "the Docker context '" + name + "'";
    JsonNode meta = read(contexts.resolve("meta").resolve(id).resolve("meta.json"));
    String host = meta.at("/Endpoints/docker/Host").asText();
    if (host.isEmpty()) {
      throw new VarveException(
          origin + " is not in " + contexts + "; choose one that 'docker context ls' lists");
    }
    Path tls = contexts.resolve("tls").resolve(id).resolve("docker");
    return parse(host, Optional.of(tls).filter(Files::isDirectory), origin);
  }

  private static JsonNode read(Path file) throws IOException {
    byte[] bytes = Files.isReadable(file) ? Files.readAllBytes(file) : new byte[0];
    return bytes.length == 0 ? Json.object() : Json.read(bytes, JsonNode.class, file.toString());
  }

  private static Endpoint parse(String host, Optional<Path> certificates, String origin) {
    if (host.startsWith("ssh://")) {
      throw new VarveException(
          ("%s is %s, but Varve does not speak SSH. Forward the socket with 'ssh -NL"
                  + " /tmp/engine.sock:/var/run/docker.sock HOST', then set"
                  + " DOCKER_HOST=unix:///tmp/engine.sock")
              .formatted(origin, host));
    }
    String wrong = origin + " is '" + host + "'; expected unix:///PATH or tcp://HOST:PORT";
    try {
      if (host.startsWith("unix:///")) {
        URI socket = new URI("unix", "", host.substring("unix://".length()), null, null);
        return new Endpoint(socket, Optional.empty(), origin);
      }
      URI tcp = new URI(host.contains("://") ? host : "tcp://" + host);
      if (!tcp.getScheme().equals("tcp") || tcp.getHost() == null) {
        throw new VarveException(wrong);
      }
      certificates.ifPresent(folder -> requireTlsFiles(folder, origin));
      int port = tcp.getPort() >= 0 ? tcp.getPort() : certificates.isPresent() ? 2376 : 2375;
      return new Endpoint(new URI("tcp://" + tcp.getHost() + ":" + port), certificates, origin);
    } catch (URISyntaxException e) {
      throw new VarveException(wrong, e);
    }
  }

  // Without all three, docker-java falls back to plain HTTP and says nothing.
  private static void requireTlsFiles(Path folder, String origin) {
    for (String file : TLS_FILES) {
      if (!Files.isReadable(folder.resolve(file))) {
        throw new VarveException(
            "%s asks for TLS, which needs %s in %s, but %s cannot be read there"
                .formatted(origin, String.join(", ", TLS_FILES), folder, file));
      }
    }
  }
}
