package dev.varve.storage.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Joiner;
import dev.varve.VarveException;
import dev.varve.format.oci.Json;
import dev.varve.format.oci.Manifest;
import dev.varve.format.url.Url;
import dev.varve.storage.net.Hosts;
import dev.varve.storage.net.Http;
import dev.varve.storage.net.Reply;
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
  private record Authorization(String header, Optional<Credential> madeFrom) {}

  private final String registry;
  private final Credentials credentials;
  private final Http http;
  private final Map<List<TokenScope>, Authorization> authorizations = new HashMap<>();
  private @Nullable Challenge challenge;
  private volatile Optional<Credential> lastUsed = Optional.empty();
  private volatile boolean knowsUser;

  Login(String registry, Credentials credentials, Http http) {
    this.registry = registry;
    this.credentials = credentials;
    this.http = http;
  }

  /** Takes note of a 401, and forgets the authorization that met it. */
  synchronized void challenged(Reply reply, Optional<String> rejected) {
    Challenge.of(reply).ifPresent(latest -> challenge = latest);
    rejected.ifPresent(
        stale -> authorizations.values().removeIf(known -> known.header().equals(stale)));
  }

  /** Takes note of a 403, which is ECR's answer to a password that has expired. */
  synchronized void forbidden(List<TokenScope> scopes) throws IOException {
    Authorization used = authorizations.get(scopes);
    if (used != null && !used.madeFrom().equals(credential(scopes))) {
      authorizations.remove(scopes);
    }
  }

  private Optional<Credential> credential(List<TokenScope> scopes) throws IOException {
    return credentials.find(registry, scopes.get(0).repository());
  }

  /** The Authorization header for {@code scopes} at {@code server}; empty if there is none. */
  synchronized Optional<String> authorization(URI server, List<TokenScope> scopes)
      throws IOException {
    Challenge asked = challenge;
    if (asked != null && !authorizations.containsKey(scopes)) {
      Optional<Credential> credential = credential(scopes);
      lastUsed = credential;
      if (asked.isBearer()) {
        String token = token(asked, server, scopes, credential);
        authorizations.put(scopes, new Authorization("Bearer " + token, credential));
      } else {
        credential.ifPresent(
            found -> authorizations.put(scopes, new Authorization(basic(found), credential)));
      }
    }
    return Optional.ofNullable(authorizations.get(scopes)).map(Authorization::header);
  }

  /** Whether the token service has accepted the credentials, whatever rights it then gave. */
  boolean knowsUser() {
    return knowsUser;
  }

  /** What to add to the message about a reply; empty unless access was denied. */
  String advice(Reply reply) {
    if (!RegistryError.isDenial(reply.status())) {
      return "";
    }
    String state =
        lastUsed
            .map(
                found ->
                    "the credentials from " + found.origin() + " are wrong or give no such access")
            .orElseGet(() -> credentials.whyNone(registry));
    return "; " + state + ". Check the name, or run: docker login " + registry;
  }

  private String token(
      Challenge asked, URI server, List<TokenScope> scopes, Optional<Credential> credential)
      throws IOException {
    URI realm = realm(asked, server);
    StringJoiner query = new StringJoiner("&");
    query.add("service=" + encode(asked.parameters().getOrDefault("service", registry)));
    scopes.forEach(scope -> query.add("scope=" + encode(scope.toString())));
    try (Reply reply = askForToken(realm, query.toString(), credential)) {
      knowsUser = credential.isPresent() && (reply.isSuccess() || reply.status() == 403);
      if (!reply.isSuccess()) {
        throw RegistryError.of(
            reply, "get a token for " + Joiner.on(" and ").join(scopes), advice(reply));
      }
      return readToken(reply);
    }
  }

  private Reply askForToken(URI realm, String query, Optional<Credential> credential)
      throws IOException {
    if (credential.isPresent() && credential.get().isIdentityToken()) {
      String form =
          query
              + "&client_id=varve&grant_type=refresh_token&refresh_token="
              + encode(credential.get().secret());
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
    return Url.basicAuthorization(credential.user() + ":" + credential.secret());
  }

  private static String encode(String text) {
    return URLEncoder.encode(text, UTF_8);
  }
}
