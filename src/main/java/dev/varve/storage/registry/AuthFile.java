package dev.varve.storage.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.VarveException;
import dev.varve.format.oci.Json;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Docker's {@code config.json} or Podman's {@code auth.json}. Jib's reader takes only a file, knows
 * no namespaces, drops most identity tokens, and hides why a helper failed.
 *
 * @param name the file or variable, for messages
 * @param hasNamespaces whether a key such as {@code quay.io/team} is for that team alone, as Podman
 *     has it. Docker ignores the path.
 */
record AuthFile(String name, JsonNode root, boolean hasNamespaces) {
  private static final Set<String> DOCKER_HUB_NAMES =
      Set.of("index.docker.io", "registry-1.docker.io", "registry.hub.docker.com");

  /** A helper, and the name by which it knows a registry. */
  record Helper(String suffix, String server) {}

  static AuthFile parse(String name, byte[] json, boolean hasNamespaces) {
    try {
      boolean isBlank = new String(json, UTF_8).isBlank();
      return new AuthFile(
          name, isBlank ? Json.object() : Json.read(json, ObjectNode.class, name), hasNamespaces);
    } catch (VarveException e) {
      throw unreadable(name);
    }
  }

  /** Takes no cause: a parser's message quotes the file, which holds passwords. */
  private static VarveException unreadable(String name) {
    return new VarveException(
        name + " cannot be read as Docker's configuration; mend it or log in again");
  }

  /** The helpers to ask about a registry, in order. */
  List<Helper> helpers(String registry) {
    List<Helper> helpers = new ArrayList<>();
    for (Map.Entry<String, JsonNode> entry : root.path("credHelpers").properties()) {
      if (host(entry.getKey()).equals(registry)) {
        helpers.add(new Helper(entry.getValue().asText(""), entry.getKey()));
      }
    }
    String store = root.path("credsStore").asText("");
    if (registry.equals(Reference.DOCKER_HUB)) {
      helpers.add(new Helper(store, "https://index.docker.io/v1/"));
    }
    helpers.add(new Helper(store, registry));
    return helpers.stream().filter(helper -> !helper.suffix().isEmpty()).distinct().toList();
  }

  /** What each helper's name ends in, for whichever registry. */
  Stream<String> helperSuffixes() {
    return Stream.concat(root.path("credHelpers").valueStream(), Stream.of(root.path("credsStore")))
        .map(suffix -> suffix.asText(""))
        .filter(suffix -> !suffix.isEmpty());
  }

  /** The entry of {@code auths} that fits best. */
  Optional<Credential> stored(String registry, String repository) {
    return root.path("auths").properties().stream()
        .filter(entry -> host(entry.getKey()).equals(registry))
        .filter(entry -> !hasNamespaces || (repository + "/").startsWith(namespace(entry.getKey())))
        .sorted(Comparator.comparing(entry -> -fit(entry.getKey(), registry)))
        .flatMap(entry -> credential(entry.getValue()).stream())
        .findFirst();
  }

  private int fit(String key, String registry) {
    return hasNamespaces ? namespace(key).length() : key.equals(registry) ? 1 : 0;
  }

  private static String host(String key) {
    String host = key.replaceFirst("^https?://", "").replaceFirst("/.*", "");
    return DOCKER_HUB_NAMES.contains(host) ? Reference.DOCKER_HUB : host;
  }

  /** Empty, or ending in a slash. The path of a key with a scheme is an API's, such as /v1/. */
  private static String namespace(String key) {
    return key.contains("://") ? "" : (key + "/").replaceFirst("^[^/]*/+", "").replace("//", "/");
  }

  private Optional<Credential> credential(JsonNode entry) {
    String token = entry.path("identitytoken").asText("");
    if (!token.isEmpty()) {
      return Optional.of(new Credential(Credential.TOKEN_USER, token, name));
    }
    String auth = entry.path("auth").asText("");
    if (auth.isEmpty()) {
      String user = entry.path("username").asText("");
      return user.isEmpty()
          ? Optional.empty()
          : Optional.of(new Credential(user, entry.path("password").asText(""), name));
    }
    try {
      String[] pair = new String(Base64.getMimeDecoder().decode(auth), UTF_8).split(":", 2);
      if (pair.length < 2) {
        throw unreadable(name);
      }
      return Optional.of(new Credential(pair[0], pair[1], name));
    } catch (IllegalArgumentException notBase64) {
      throw unreadable(name);
    }
  }
}
