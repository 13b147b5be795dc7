package dev.varve.tool.doctor;

import com.fasterxml.jackson.databind.JsonNode;
import dev.varve.DockerConfig;
import dev.varve.Programs;
import dev.varve.VarveException;
import dev.varve.format.oci.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Checks what {@code docker login} stored. It runs no helper, and repeats no secret. */
final class Logins {
  private static final String CHECK = "credentials";

  private Logins() {}

  static Diagnosis check(Map<String, String> environment) {
    Path file = DockerConfig.folder(environment).resolve("config.json");
    JsonNode config;
    try {
      config =
          Files.exists(file)
              ? Json.read(Files.readAllBytes(file), JsonNode.class, "")
              : Json.object();
    } catch (IOException | VarveException e) {
      // A parser's message quotes the file.
      return Diagnosis.failed(
          CHECK,
          file + " cannot be read as JSON",
          "Mend it, or remove it and run 'docker login' again.");
    }
    List<String> missing =
        Stream.concat(
                Stream.of(config.path("credsStore")), config.path("credHelpers").valueStream())
            .map(JsonNode::asText)
            .filter(name -> !name.isEmpty())
            .map(name -> "docker-credential-" + name)
            .distinct()
            .filter(program -> new Programs(environment).find(program).isEmpty())
            .toList();
    if (!missing.isEmpty()) {
      return Diagnosis.warning(
          CHECK,
          file + " names a helper that is not on PATH: " + String.join(", ", missing),
          "Install it, or take it out of 'credsStore' and 'credHelpers' and run 'docker login' again.");
    }
    Set<String> registries = new TreeSet<>();
    config.path("auths").fieldNames().forEachRemaining(registries::add);
    config.path("credHelpers").fieldNames().forEachRemaining(registries::add);
    return Diagnosis.ok(
        CHECK,
        registries.isEmpty()
            ? "none in "
                + file
                + "; unless Podman or DOCKER_AUTH_CONFIG has one, run 'docker login REGISTRY' before pushing to one that asks"
            : "for " + String.join(", ", registries));
  }
}
