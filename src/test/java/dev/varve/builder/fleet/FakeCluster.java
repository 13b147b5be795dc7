package dev.varve.builder.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.format.oci.Json;
import dev.varve.testing.FaultyServer;
import dev.varve.testing.FaultyServer.Request;
import dev.varve.testing.FaultyServer.Response;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** An API server with room for one Job. Tests play its controller and its node. */
final class FakeCluster implements AutoCloseable {
  static final String RUNNING =
      "{phase: Running, containerStatuses: [{name: varve, state: {running: {}}}]}";

  private static final KubernetesSerialization YAML = new KubernetesSerialization();

  final FaultyServer server = new FaultyServer(this::answer);
  private final List<String> log = new ArrayList<>();
  private ObjectNode job;
  private List<String> pods = List.of(RUNNING);
  private List<String> events = List.of();
  private int created;

  FakeCluster() throws IOException {}

  static String exited(int code, String reason) {
    return "{phase: %s, containerStatuses: [{name: varve, state: {terminated: {exitCode: %d, reason: %s}}}]}"
        .formatted(code == 0 ? "Succeeded" : "Failed", code, reason);
  }

  /** Each is a pod's status, in YAML. */
  synchronized void pods(String... statuses) {
    pods = List.of(statuses);
  }

  synchronized void events(String... yaml) {
    events = List.of(yaml);
  }

  /** Two lines have the same second. */
  synchronized void print(String line) {
    log.add("2030-01-01T00:00:%02d.%09dZ %s\n".formatted(log.size() / 2, log.size(), line));
  }

  synchronized void complete() {
    pods(exited(0, "Completed"));
    end("Complete", "CompletionsReached");
  }

  synchronized void end(String type, String reason) {
    job.set(
        "status",
        yaml(
            "conditions: [{type: %s, status: 'True', reason: %s, message: ended}]"
                .formatted(type, reason)));
  }

  synchronized boolean hasJob() {
    return job != null;
  }

  /** How many Jobs there have been. */
  synchronized int created() {
    return created;
  }

  private synchronized Response answer(Request request) {
    String path = request.uri().getPath();
    return switch (request.method() + " " + path.substring(path.lastIndexOf('/') + 1)) {
      case "POST jobs" -> job == null ? create(request) : refusal(409, "it exists");
      case "POST secrets" -> Response.of(201, request.body());
      case "GET jobs" -> list(Stream.ofNullable(job));
      case "GET job" -> job == null ? refusal(404, "none") : Response.of(200, Json.bytes(job));
      case "DELETE job" -> delete(request);
      case "GET pods" -> list(Stream.iterate(0, i -> i + 1).limit(pods.size()).map(this::pod));
      case "GET events" -> list(events.stream().map(FakeCluster::yaml));
      case "GET log" -> log(request.uri().getQuery().replaceFirst(".*?(sinceTime=(.*)Z)?$", "$2"));
      default -> refusal(400, request.line());
    };
  }

  private Response create(Request request) {
    job = Json.read(request.body(), ObjectNode.class, "a Job");
    job.withObject("/metadata").put("uid", "uid-" + ++created);
    job.withObject("/spec/selector/matchLabels").put("job", "job");
    return Response.of(201, Json.bytes(job));
  }

  private Response delete(Request request) {
    JsonNode options = Json.read(request.body(), JsonNode.class, "options");
    if (job == null || !options.at("/preconditions/uid").equals(job.at("/metadata/uid"))) {
      return refusal(job == null ? 404 : 409, "another Job");
    }
    job = null;
    return Response.of(200, "{}".getBytes(UTF_8));
  }

  private JsonNode pod(int index) {
    return yaml(
        "{metadata: {name: pod%d, namespace: default, uid: p%<d, creationTimestamp: '%<d'}, spec: {nodeName: node}, status: %s}"
            .formatted(index, pods.get(index)));
  }

  private Response log(String since) {
    List<String> lines = log.stream().filter(line -> line.compareTo(since) >= 0).toList();
    return Response.of(200, String.join("", lines).getBytes(UTF_8));
  }

  private static Response list(Stream<? extends JsonNode> items) {
    return Response.of(200, Json.bytes(Map.of("items", items.toList())));
  }

  static Response refusal(int code, String message) {
    return Response.of(
        code,
        Json.bytes(Map.of("apiVersion", "v1", "kind", "Status", "code", code, "message", message)));
  }

  private static JsonNode yaml(String text) {
    return YAML.unmarshal("---\n" + text, JsonNode.class);
  }

  @Override
  public void close() {
    server.close();
  }
}
