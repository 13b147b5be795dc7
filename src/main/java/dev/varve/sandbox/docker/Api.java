package dev.varve.sandbox.docker;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.github.dockerjava.api.DockerClient;
import com.github.dockerjava.api.command.InspectImageResponse;
import com.github.dockerjava.api.command.SyncDockerCmd;
import com.github.dockerjava.api.model.HostConfig;
import com.github.dockerjava.core.DefaultDockerClientConfig;
import com.github.dockerjava.core.DockerClientConfig;
import com.github.dockerjava.core.DockerClientImpl;
import com.github.dockerjava.core.LocalDirectorySSLConfig;
import com.github.dockerjava.transport.DockerHttpClient;
import com.github.dockerjava.transport.DockerHttpClient.Request;
import com.github.dockerjava.transport.DockerHttpClient.Request.Method;
import com.github.dockerjava.transport.DockerHttpClient.Response;
import com.github.dockerjava.zerodep.ZerodepDockerHttpClient;
import dev.varve.Background;
import dev.varve.Content;
import dev.varve.VarveException;
import dev.varve.format.oci.Json;
import dev.varve.format.oci.Platform;
import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyManagementException;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import org.jspecify.annotations.Nullable;

/**
 * Docker's HTTP API through docker-java. Most requests are its typed commands. Exec, archives and
 * loads use its transport alone: the typed ones copy output a kilobyte at a time, and hide a failed
 * load.
 */
public final class Api implements Closeable {
  // Minor versions of API 1: Docker 19.03 and Docker 27.
  private static final int OLDEST = 40;
  private static final int NEWEST = 47;
  private static final Duration GREETING = Duration.ofSeconds(20);
  // A step may be silent for hours, and an engine may unpack for as long before it replies.
  private static final Duration FOREVER = Duration.ofDays(365);

  private final Endpoint endpoint;
  private final DockerHttpClient http;
  private final JsonNode server;
  private final int version;
  private final DockerClient client;
  private volatile @Nullable JsonNode info;

  private Api(Endpoint endpoint, DockerHttpClient http) throws IOException {
    this.endpoint = endpoint;
    this.http = http;
    Request.Builder request =
        Request.builder().method(Method.GET).path("/version").putHeader("Connection", "close");
    server = json(new Exchange(http, request, false, "cannot connect").send(null, GREETING));
    int offered = minor(server.path("ApiVersion"));
    if (offered < OLDEST) {
      throw new VarveException(
          "the engine at %s speaks API '%s', and Varve needs 1.%d; install Docker 20.10 or later"
              .formatted(endpoint, server.path("ApiVersion").asText(), OLDEST));
    }
    version = Math.max(minor(server.path("MinAPIVersion")), Math.min(offered, NEWEST));
    var config =
        new DefaultDockerClientConfig.Builder().withDockerHost(endpoint.address().toString());
    client =
        DockerClientImpl.getInstance(
            config.withApiVersion("1." + version).build(), new Interruptible());
  }

  /** Jackson is slow to study docker-java's largest models, so it starts before they are needed. */
  private static void loadAhead() {
    Runnable study =
        () -> {
          var mapper = DockerClientConfig.getDefaultObjectMapper();
          List.of(com.github.dockerjava.api.model.Container[].class, InspectImageResponse.class)
              .forEach(mapper::readerFor);
          mapper.writerFor(HostConfig.class);
        };
    Background.daemon("load-ahead", study).start();
  }

  /** Greets the engine and agrees on a version of the API. */
  static Api connect(Endpoint endpoint) throws IOException {
    loadAhead();

    ZerodepDockerHttpClient.Builder builder =
        new ZerodepDockerHttpClient.Builder()
            .dockerHost(endpoint.address())
            .connectionTimeout(GREETING);
    if (endpoint.isLocal()) {
      builder.sslConfig(Api::trustingNobody);
    }
    endpoint
        .certificates()
        .ifPresent(folder -> builder.sslConfig(new LocalDirectorySSLConfig(folder.toString())));

    DockerHttpClient http;
    try {
      http = builder.build();
    } catch (RuntimeException e) {
      throw new IOException("its TLS files cannot be used: " + e.getMessage(), e);
    }
    try {
      return new Api(endpoint, http);
    } catch (IOException | RuntimeException e) {
      http.close();
      throw e;
    }
  }

  /** Unused on a Unix socket, but spares docker-java reading the system's certificates. */
  private static SSLContext trustingNobody()
      throws NoSuchAlgorithmException, KeyManagementException {
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(new KeyManager[0], new TrustManager[0], null);
    return context;
  }

  /** Connects if an engine answers at a socket. */
  static Optional<Api> probe(Path socket) throws InterruptedIOException {
    try {
      return Files.exists(socket)
          ? Optional.of(connect(Endpoint.socket(socket)))
          : Optional.empty();
    } catch (InterruptedIOException e) {
      throw e;
    } catch (IOException e) {
      return Optional.empty();
    }
  }

  static String escape(String text) {
    return URLEncoder.encode(text, UTF_8).replace("+", "%20").replace("%2F", "/");
  }

  Endpoint endpoint() {
    return endpoint;
  }

  /** The product and its version, such as "Docker 28.5.2". */
  String product() {
    return (isPodman() ? "Podman " : "Docker ") + server.path("Version").asText();
  }

  boolean isPodman() {
    return server.at("/Components/0/Name").asText().startsWith("Podman");
  }

  /** Whether it runs on another processor than {@code platform} names, and so has to emulate. */
  boolean isForeignTo(Platform platform) {
    return !server.path("Arch").asText(platform.architecture()).equals(platform.architecture());
  }

  /** Docker's {@code userns-remap}, which is not its rootless mode. */
  boolean remapsUsers() throws IOException {
    return info().path("SecurityOptions").toString().contains("name=userns");
  }

  /** Docker reads zstd layers from version 23. */
  boolean readsZstd() {
    return version >= 42;
  }

  /** What {@code docker info} prints. It is slow to gather, so it is asked for once. */
  JsonNode info() throws IOException {
    JsonNode known = info;
    if (known == null) {
      known = get("/info");
      info = known;
    }
    return known;
  }

  JsonNode get(String path) throws IOException {
    return json(download(path));
  }

  /** Runs a typed command. The engine's refusal is an {@link EngineException}. */
  <T> T ask(Function<DockerClient, ? extends SyncDockerCmd<T>> command) throws IOException {
    try {
      return command.apply(client).exec();
    } catch (UncheckedIOException e) {
      throw e.getCause();
    } catch (RuntimeException e) {
      // docker-java wraps its failure to parse a reply.
      throw new IOException(
          "the engine at " + endpoint + " gave an unexpected reply: " + e.getMessage(), e);
    }
  }

  /** As {@link #ask}, but empty if the engine has no such thing. */
  <T> Optional<T> find(Function<DockerClient, ? extends SyncDockerCmd<T>> command)
      throws IOException {
    try {
      return Optional.of(ask(command));
    } catch (EngineException e) {
      if (e.isNotFound()) {
        return Optional.empty();
      }
      throw e;
    }
  }

  InputStream download(String path) throws IOException {
    return send(Method.GET, path, Request.builder(), null);
  }

  JsonNode post(String path, Object document) throws IOException {
    return json(open(path, document));
  }

  /** Posts a document, and gives the reply as it arrives. */
  InputStream open(String path, Object document) throws IOException {
    Request.Builder request =
        Request.builder()
            .putHeader("Content-Type", "application/json")
            .bodyBytes(Json.bytes(document));
    return send(Method.POST, path, request, null);
  }

  /** Streams a tar to the engine, and returns the text of the reply. */
  String upload(Method method, String path, Content tar) throws IOException {
    Request.Builder request = Request.builder().putHeader("Content-Type", "application/x-tar");
    try (InputStream reply = send(method, path, request, tar)) {
      return new String(reply.readAllBytes(), UTF_8);
    }
  }

  /** Removes something; false if it was gone already, or is in use. */
  boolean remove(Function<DockerClient, ? extends SyncDockerCmd<Void>> command) throws IOException {
    try {
      ask(command);
      return true;
    } catch (EngineException e) {
      if (e.isNotFound() || e.isConflict()) {
        return false;
      }
      throw e;
    }
  }

  @Override
  public void close() throws IOException {
    http.close();
  }

  private InputStream send(
      Method method, String path, Request.Builder request, @Nullable Content body)
      throws IOException {
    // Offered gzip, Docker compresses archives on one core, eight times slower than it sends them.
    return send(
        request
            .method(method)
            .path("/v1." + version + path)
            .putHeader("Accept-Encoding", "identity"),
        body);
  }

  private InputStream send(Request.Builder request, @Nullable Content body) throws IOException {
    // Podman and proxies close a connection that has been idle, and docker-java would still use it.
    request.putHeader("Connection", "close");
    return new Exchange(http, request, body != null, "the engine at " + endpoint)
        .send(body, FOREVER);
  }

  private JsonNode json(InputStream reply) throws IOException {
    try (reply) {
      byte[] bytes = reply.readAllBytes();
      return bytes.length == 0
          ? Json.object()
          : Json.read(bytes, JsonNode.class, "the reply of the engine at " + endpoint);
    }
  }

  private static int minor(JsonNode version) {
    String text = version.asText();
    return text.matches("1\\.\\d{1,4}") ? Integer.parseInt(text.substring(2)) : 0;
  }

  /** Carries the typed commands, so that they can be interrupted and fail as other requests do. */
  private final class Interruptible implements DockerHttpClient {
    @Override
    public Response execute(Request request) {
      try (InputStream reply = send(Request.builder().from(request), null)) {
        return new Success(new ByteArrayInputStream(reply.readAllBytes()));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    @Override
    public void close() {}
  }

  /** The body of a successful request. */
  private record Success(InputStream body) implements Response {

    @Override
    public int getStatusCode() {
      return 200;
    }

    @Override
    public Map<String, List<String>> getHeaders() {
      return Map.of();
    }

    @Override
    public InputStream getBody() {
      return body;
    }

    @Override
    public void close() {}
  }
}
