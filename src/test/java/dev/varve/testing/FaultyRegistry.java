package dev.varve.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Json;
import dev.varve.format.oci.Manifest;
import dev.varve.format.oci.MediaTypes;
import dev.varve.format.url.Url;
import dev.varve.testing.FaultyServer.Request;
import dev.varve.testing.FaultyServer.Response;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URLDecoder;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;

/** A registry in memory. Its {@link #server} counts requests and bytes, and takes faults. */
public final class FaultyRegistry implements AutoCloseable {
  private static final Pattern ROUTE =
      Pattern.compile("/v2/(.+?)/(blobs/uploads|blobs|manifests|referrers)/([^/]*)");

  private enum Auth {
    NONE,
    BASIC,
    TOKEN
  }

  private final FaultyServer server;
  private final Map<String, byte[]> blobs = new HashMap<>();
  private final Map<String, Manifest> manifests = new TreeMap<>();
  private final Map<String, ByteArrayOutputStream> uploads = new HashMap<>();
  private final Map<String, List<String>> scopesByToken = new HashMap<>();
  private Auth auth = Auth.NONE;
  private String user = "";
  private String password = "";
  private boolean referrersApi;
  private int serial;

  public FaultyRegistry() throws IOException {
    this(Optional.empty());
  }

  public FaultyRegistry(Optional<SSLContext> tls) throws IOException {
    server = new FaultyServer(this::answer, tls);
  }

  public FaultyServer server() {
    return server;
  }

  /** {@code 127.0.0.1:PORT}. */
  public String address() {
    return server.address();
  }

  public synchronized void requirePassword(String user, String password) {
    this.auth = Auth.BASIC;
    this.user = user;
    this.password = password;
  }

  /** Tokens come from {@code /token}: for the password, or for it as a refresh token. */
  public synchronized void requireToken(String user, String password) {
    requirePassword(user, password);
    this.auth = Auth.TOKEN;
  }

  public synchronized void expireTokens() {
    scopesByToken.clear();
  }

  public synchronized void offerReferrersApi() {
    referrersApi = true;
  }

  public synchronized Descriptor put(String repository, String mediaType, byte[] blob) {
    blobs.put(repository + "@" + Digest.of(blob), blob);
    return Descriptor.of(mediaType, blob);
  }

  public synchronized void put(String repository, String tagOrDigest, Manifest manifest) {
    manifests.put(repository + "@" + tagOrDigest, manifest);
    manifests.put(repository + "@" + manifest.digest(), manifest);
  }

  public synchronized Optional<byte[]> blob(String repository, Digest digest) {
    return Optional.ofNullable(blobs.get(repository + "@" + digest));
  }

  public synchronized Optional<Manifest> manifest(String repository, String tagOrDigest) {
    return Optional.ofNullable(manifests.get(repository + "@" + tagOrDigest));
  }

  /** A reply in the protocol's format for errors. */
  public static Response error(int status, String code) {
    Map<String, String> error = Map.of("code", code, "message", code.toLowerCase(Locale.ROOT));
    return Response.of(status, Json.bytes(Map.of("errors", List.of(error))));
  }

  private synchronized Response answer(Request request) {
    if (request.uri().getPath().equals("/token")) {
      return token(request);
    }
    Matcher route = ROUTE.matcher(request.uri().getPath());
    if (!route.matches()) {
      return auth == Auth.NONE ? Response.of(200) : challenge();
    }
    String repository = route.group(1);
    String name = route.group(3);
    boolean isRead = Set.of("GET", "HEAD").contains(request.method());
    if (!allows(request, repository, isRead ? "pull" : "pull,push")) {
      return challenge();
    }
    return switch (route.group(2)) {
      case "blobs" ->
          blob(repository, Digest.parse(name))
              .map(bytes -> Response.file(request, bytes))
              .orElse(error(404, "BLOB_UNKNOWN"));
      case "manifests" ->
          isRead
              ? manifest(repository, name)
                  .map(FaultyRegistry::serve)
                  .orElse(error(404, "MANIFEST_UNKNOWN"))
              : store(request, repository, name);
      case "referrers" -> referrersApi ? referrers(repository, name) : Response.of(404);
      default -> name.isEmpty() ? begin(request, repository) : upload(request, repository, name);
    };
  }

  private Response challenge() {
    String bearer = "Bearer realm=\"" + server.url("/token") + "\",service=\"faulty\"";
    return error(401, "UNAUTHORIZED")
        .with("WWW-Authenticate", auth == Auth.BASIC ? "Basic realm=\"faulty\"" : bearer);
  }

  private boolean hasPassword(Request request) {
    return request.header("Authorization").equals(Url.basicAuthorization(user + ":" + password));
  }

  private boolean allows(Request request, String repository, String actions) {
    return switch (auth) {
      case NONE -> true;
      case BASIC -> hasPassword(request);
      case TOKEN ->
          scopesByToken.getOrDefault(request.header("Authorization"), List.of()).stream()
              .anyMatch(scope -> scope.startsWith("repository:" + repository + ":" + actions));
    };
  }

  private Response token(Request request) {
    if (!hasPassword(request) && !values(request, "refresh_token").contains(password)) {
      return error(401, "UNAUTHORIZED");
    }
    // A JWT is in base64url, whose - and _ trip a plain base64 decoder.
    String token = "e30.Pz8-Pz8_" + serial++ + ".c2ln";
    scopesByToken.put("Bearer " + token, values(request, "scope"));
    String field = request.method().equals("POST") ? "access_token" : "token";
    return Response.of(200, Json.bytes(Map.of(field, token)));
  }

  /** The values of a parameter in the query or the form. */
  private static List<String> values(Request request, String name) {
    String form = request.method().equals("POST") ? new String(request.body(), UTF_8) : "";
    return Pattern.compile("&")
        .splitAsStream(request.uri().getRawQuery() + "&" + form)
        .filter(pair -> pair.startsWith(name + "="))
        .map(pair -> URLDecoder.decode(pair.substring(name.length() + 1), UTF_8))
        .toList();
  }

  private Response begin(Request request, String repository) {
    for (String source : values(request, "from")) {
      Optional<byte[]> blob = blob(source, Digest.parse(values(request, "mount").get(0)));
      if (blob.isPresent() && allows(request, source, "pull")) {
        put(repository, MediaTypes.BYTES, blob.get());
        return Response.of(201);
      }
    }
    String id = "upload-" + serial++;
    uploads.put(id, new ByteArrayOutputStream());
    return Response.of(202).with("Location", "/v2/" + repository + "/blobs/uploads/" + id);
  }

  private Response upload(Request request, String repository, String id) {
    ByteArrayOutputStream upload = uploads.get(id);
    if (upload == null) {
      return error(404, "BLOB_UPLOAD_UNKNOWN");
    }
    upload.writeBytes(request.body());
    if (request.method().equals("PATCH")) {
      return Response.of(202).with("Location", request.uri().getPath());
    }
    byte[] bytes = uploads.remove(id).toByteArray();
    if (!values(request, "digest").contains(Digest.of(bytes).toString())) {
      return error(400, "DIGEST_INVALID");
    }
    put(repository, MediaTypes.BYTES, bytes);
    return Response.of(201);
  }

  private Response store(Request request, String repository, String tagOrDigest) {
    Manifest manifest = Manifest.parse(request.body(), "the pushed manifest");
    if (!request.header("Content-Type").equals(manifest.mediaType())) {
      return error(400, "MANIFEST_INVALID");
    }
    if (manifest.blobs().stream().anyMatch(blob -> blob(repository, blob.digest()).isEmpty())) {
      return error(400, "MANIFEST_BLOB_UNKNOWN");
    }
    put(repository, tagOrDigest, manifest);
    return Response.of(201).with("Docker-Content-Digest", manifest.digest().toString());
  }

  private Response referrers(String repository, String subject) {
    return serve(
        Manifest.index(
            manifests.entrySet().stream()
                .filter(entry -> entry.getKey().startsWith(repository + "@sha256:"))
                .map(Map.Entry::getValue)
                .filter(
                    manifest ->
                        manifest
                            .subject()
                            .map(Descriptor::digest)
                            .equals(Optional.of(Digest.parse(subject))))
                .map(Manifest::descriptor)
                .toList()));
  }

  private static Response serve(Manifest manifest) {
    return Response.of(200, manifest.bytes())
        .with("Content-Type", manifest.mediaType())
        .with("Docker-Content-Digest", manifest.digest().toString());
  }

  @Override
  public void close() {
    server.close();
  }
}
