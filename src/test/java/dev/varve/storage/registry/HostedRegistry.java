package dev.varve.storage.registry;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.Headers;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Json;
import dev.varve.format.oci.Manifest;
import dev.varve.format.oci.MediaTypes;
import dev.varve.format.url.Url;
import dev.varve.storage.registry.Profile.Manner;
import dev.varve.testing.FaultyServer;
import dev.varve.testing.FaultyServer.Request;
import dev.varve.testing.FaultyServer.Response;
import dev.varve.testing.TestRegistry;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A hosted registry's manners, on loopback in front of the real {@link TestRegistry}. */
final class HostedRegistry implements AutoCloseable {
  private static final Pattern ROUTE =
      Pattern.compile("/v2/(.+?)/(blobs/uploads|blobs|manifests|referrers)/([^/]*)");
  private static final Pattern IMAGE_TYPE =
      Pattern.compile(
          "application/vnd\\.oci\\.(image\\.config\\.v1\\+json|image\\.layer\\.v1\\.tar(\\+gzip|\\+zstd)?|empty\\.v1\\+json)");
  private static final Set<String> ARTIFACT_TYPES =
      Set.of("application/vnd.cyclonedx+json", "application/vnd.in-toto+json");

  final Set<String> repositories = ConcurrentHashMap.newKeySet();
  final FaultyServer server = new FaultyServer(this::answer);
  volatile String password = "first";
  volatile boolean readOnly;

  private final Profile profile;
  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final Map<String, List<String>> scopesByToken = new ConcurrentHashMap<>();
  private final List<Manifest> referrers = new CopyOnWriteArrayList<>();

  HostedRegistry(Profile profile) throws IOException {
    this.profile = profile;
  }

  private Response answer(Request request) {
    if (request.uri().getPath().equals("/token")) {
      return token(request);
    }
    Matcher route = ROUTE.matcher(request.uri().getPath());
    if (!route.matches()) {
      return challenge();
    }
    String repository = route.group(1);
    boolean reads = Set.of("GET", "HEAD").contains(request.method());
    if (profile.has(Manner.TOKENS)) {
      String scope = "repository:" + repository + (reads ? ":pull" : ":pull,push");
      if (scopesByToken.getOrDefault(request.header("Authorization"), List.of()).stream()
          .noneMatch(given -> given.startsWith(scope))) {
        return challenge();
      }
    } else if (!hasPassword(request)) {
      return request.header("Authorization").isEmpty()
          ? challenge()
          : error(403, "DENIED", "Your authorization token has expired.");
    }
    if (!reads) {
      repositories.add(repository);
    }
    if (route.group(2).equals("referrers") && profile.has(Manner.REFERRERS)) {
      return referrers(Digest.parse(route.group(3)));
    }
    return !reads && route.group(2).equals("manifests")
        ? store(request, repository, route.group(3))
        : forward(request);
  }

  private Response token(Request request) {
    if (!hasPassword(request)) {
      return error(401, "UNAUTHORIZED", "wrong password");
    }
    List<String> granted = new ArrayList<>();
    for (MatchResult scope :
        Pattern.compile("scope=(repository:([^:]+):[a-z,]+)")
            .matcher(request.uri().getQuery())
            .results()
            .toList()) {
      boolean pushes = scope.group(1).endsWith("push") && !readOnly;
      if (pushes && profile.has(Manner.CREATES_WITH_TOKEN)) {
        repositories.add(scope.group(2));
      }
      if (pushes || !profile.has(Manner.HIDES_MISSING) || repositories.contains(scope.group(2))) {
        granted.add(pushes ? scope.group(1) : scope.group(1).replace(",push", ""));
      }
    }
    String token = UUID.randomUUID().toString();
    scopesByToken.put("Bearer " + token, granted);
    return Response.of(200, Json.bytes(Map.of("token", token)));
  }

  private Response store(Request request, String repository, String tag) {
    Manifest manifest = Manifest.parse(request.body(), "the pushed manifest");
    List<Descriptor> blobs = manifest.isIndex() ? List.of() : manifest.blobs();
    for (Descriptor blob : blobs) {
      boolean listed =
          IMAGE_TYPE.matcher(blob.mediaType()).matches()
              || ARTIFACT_TYPES.contains(blob.mediaType());
      if (!listed && (profile.has(Manner.LISTS_TYPES) || profile.has(Manner.CHECKS_IMAGES))) {
        return error(400, "MANIFEST_INVALID", "unknown media type: " + blob.mediaType());
      }
    }
    if (profile.has(Manner.LISTS_TYPES) && blobs.size() > 200) {
      return error(
          400, "MANIFEST_REFERENCE_LIMIT", blobs.size() + " references exceed the limit of 200");
    }
    if (profile.has(Manner.CHECKS_IMAGES)
        && !blobs.isEmpty()
        && manifest.config().mediaType().equals(MediaTypes.CONFIG)) {
      JsonNode config =
          Json.read(
              get(repository + "/blobs/" + manifest.config().digest()).body(),
              JsonNode.class,
              "the config");
      if (!config.has("os")
          || !config.has("architecture")
          || config.at("/rootfs/diff_ids").size() != manifest.layers().size()) {
        return error(400, "MANIFEST_INVALID", "the config does not fit the schema");
      }
    }
    if (profile.has(Manner.IMMUTABLE_TAGS)
        && !tag.startsWith("sha256:")
        && get(repository + "/manifests/" + tag).status() == 200) {
      return error(400, "TAG_INVALID", "the tag exists, and cannot be overwritten");
    }
    manifest.subject().ifPresent(subject -> referrers.add(manifest));
    return forward(request);
  }

  private Response referrers(Digest subject) {
    Manifest index =
        Manifest.index(
            referrers.stream()
                .filter(each -> each.subject().orElseThrow().digest().equals(subject))
                .map(Manifest::descriptor)
                .toList());
    return Response.of(200, index.bytes()).with("Content-Type", index.mediaType());
  }

  private Response get(String path) {
    Headers headers = new Headers();
    headers.add(
        "Accept",
        "application/vnd.oci.image.manifest.v1+json, application/vnd.oci.image.index.v1+json");
    return forward(new Request("GET", URI.create("/v2/" + path), headers, new byte[0]));
  }

  private Response forward(Request request) {
    String behind = "http://" + TestRegistry.address();
    HttpRequest.Builder copy =
        HttpRequest.newBuilder(URI.create(behind + request.uri()))
            .method(request.method(), HttpRequest.BodyPublishers.ofByteArray(request.body()));
    for (String name : List.of("Accept", "Content-Type", "Range")) {
      request.headers().getOrDefault(name, List.of()).forEach(value -> copy.header(name, value));
    }
    HttpResponse<byte[]> reply =
        client.sendAsync(copy.build(), HttpResponse.BodyHandlers.ofByteArray()).join();
    Response response = Response.of(reply.statusCode(), reply.body());
    for (String name :
        List.of("Content-Range", "Content-Type", "Docker-Content-Digest", "Location")) {
      for (String value : reply.headers().allValues(name)) {
        response = response.with(name, value.replace(behind, ""));
      }
    }
    return response;
  }

  private boolean hasPassword(Request request) {
    return request.header("Authorization").equals(Url.basicAuthorization("user:" + password));
  }

  private Response challenge() {
    return error(401, "UNAUTHORIZED", "")
        .with(
            "WWW-Authenticate",
            profile.has(Manner.TOKENS)
                ? "Bearer realm=\"" + server.url("/token") + "\",service=\"hosted\""
                : "Basic realm=\"hosted\"");
  }

  private static Response error(int status, String code, String detail) {
    return Response.of(
        status,
        Json.bytes(
            Map.of(
                "errors", List.of(Map.of("code", code, "message", "refused", "detail", detail)))));
  }

  @Override
  public void close() {
    server.close();
  }
}
