package dev.varve.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.cloud.tools.jib.api.Credential;
import dev.varve.VarveException;
import dev.varve.net.Hosts;
import dev.varve.net.Http;
import dev.varve.net.Reply;
import dev.varve.oci.Json;
import dev.varve.oci.Manifest;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Authentication to one registry, with basic auth or bearer tokens. Jib's token code works only
 * over Jib's own transport, and fails on tokens that hold {@code -} or {@code _} when asked to
 * mount.
 *
 * @see <a href="https://distribution.github.io/distribution/spec/auth/token/">The token
 *     protocol</a>
 */
final class Login {
  private final String registry;
  private final DockerCredentials credentials;
  private final Http http;
  private final Map<List<String>, String> authorizations = new HashMap<>();
  private @Nullable Challenge challenge;
  private volatile boolean anonymous = true;

  Login(String registry, DockerCredentials credentials, Http http) {
    this.registry = registry;
    this.credentials = credentials;
    this.http = http;
  }

  /** Takes note of a 401, and forgets the authorization that met it. */
  synchronized void challenged(Reply reply, Optional<String> rejected) {
    Challenge.of(reply).ifPresent(latest -> challenge = latest);
    rejected.ifPresent(stale -> authorizations.values().removeIf(stale::equals));
  }

  /** The Authorization header for {@code scopes} at {@code server}; empty if there is none. */
  synchronized Optional<String> authorization(URI server, List<String> scopes) throws IOException {
    Challenge asked = challenge;
    if (asked != null && !authorizations.containsKey(scopes)) {
      Optional<Credential> credential = credentials.find(registry);
      anonymous = credential.isEmpty();
      if (asked.isBearer()) {
        authorizations.put(scopes, "Bearer " + token(asked, server, scopes, credential));
      } else {
        credential.ifPresent(found -> authorizations.put(scopes, basic(found)));
      }
    }
    return Optional.ofNullable(authorizations.get(scopes));
  }

  boolean isAnonymous() {
    return anonymous;
  }

  /** What to add to the message about a reply; empty unless access was denied. */
  String advice(Reply reply) {
    if (!RegistryError.isDenial(reply.status())) {
      return "";
    }
    String state =
        anonymous
            ? "; %s has no credentials for this registry"
            : "; the credentials from %s are wrong or give no such access";
    return state.formatted(credentials.file())
        + ". Check the name, or run: docker login "
        + registry;
  }

  private String token(
      Challenge asked, URI server, List<String> scopes, Optional<Credential> credential)
      throws IOException {
    URI realm = realm(asked, server);
    StringJoiner query = new StringJoiner("&");
    query.add("service=" + encode(asked.parameters().getOrDefault("service", registry)));
    scopes.forEach(scope -> query.add("scope=" + encode(scope)));
    try (Reply reply = askForToken(realm, query.toString(), credential)) {
      if (!reply.isSuccess()) {
        throw RegistryError.of(
            reply, "get a token for " + String.join(" and ", scopes), advice(reply));
      }
      return readToken(reply);
    }
  }

  private Reply askForToken(URI realm, String query, Optional<Credential> credential)
      throws IOException {
    if (credential.isPresent() && credential.get().isOAuth2RefreshToken()) {
      String form =
          query
              + "&client_id=varve&grant_type=refresh_token&refresh_token="
              + encode(credential.get().getPassword());
      return http.send(
          "POST",
          realm,
          Map.of("Content-Type", "application/x-www-form-urlencoded"),
          out -> out.write(form.getBytes(UTF_8)));
    }
    return http.send(
        "GET",
        URI.create(realm + (realm.getRawQuery() == null ? "?" : "&") + query),
        credential.map(found -> Map.of("Authorization", basic(found))).orElse(Map.of()));
  }

  private URI realm(Challenge asked, URI server) throws IOException {
    String realm = asked.parameters().getOrDefault("realm", "");
    String complaint =
        "%s wants tokens to be fetched from '%s'; expected an https address"
            .formatted(registry, realm);
    try {
      URI uri = URI.create(realm);
      if (!Hosts.mayLead(server, uri)) {
        throw new IOException(complaint);
      }
      return uri;
    } catch (IllegalArgumentException e) {
      throw new IOException(complaint, e);
    }
  }

  private static String readToken(Reply reply) throws IOException {
    JsonNode answer;
    try {
      answer = Json.read(reply.body().readNBytes(Manifest.MAX_SIZE), JsonNode.class, "the reply");
    } catch (VarveException notJson) {
      answer = Json.object();
    }
    return Stream.of(answer.path("token").asText(""), answer.path("access_token").asText(""))
        .filter(token -> token.matches("\\p{Graph}+"))
        .findFirst()
        .orElseThrow(() -> new IOException(Hosts.printable(reply.uri()) + " gave no token"));
  }

  private static String basic(Credential credential) {
    return Http.basic(credential.getUsername() + ":" + credential.getPassword());
  }

  private static String encode(String text) {
    return URLEncoder.encode(text, UTF_8);
  }
}
