package dev.varve.builder.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Throwables;
import dev.varve.InputException;
import dev.varve.Varve;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Json;
import dev.varve.recipe.plan.BuildUnit;
import dev.varve.storage.registry.Reference;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Writes a build's Jobs: {@code job.json}, with what each layer needs and what the user has set.
 */
final class JobManifests {
  /** The annotation that names a Job's Secret. */
  static final String SECRET = "dev.varve/secret";

  /** The annotation that is equal for Jobs whose pods would be placed and limited alike. */
  static final String SETTINGS = "dev.varve/settings";

  private static final Pattern TOLERATION =
      Pattern.compile("([^=:]+)(?:=([^:]*))?(?::(NoSchedule|PreferNoSchedule|NoExecute))?");

  /**
   * What a Job asks for.
   *
   * @param memory in bytes, as {@code disk} is
   */
  record Requests(int cores, long memory, long disk) {}

  private final ObjectNode common =
      Json.read(
          Varve.resource(JobManifests.class, "job.json").getBytes(UTF_8),
          ObjectNode.class,
          "job.json");
  private final ObjectNode template = Json.object();

  JobManifests(FleetSettings settings) throws IOException {
    ObjectNode pod = common.withObject("/spec/template/spec");
    settings.nodeSelector().forEach(pod.withObjectProperty("nodeSelector")::put);
    settings
        .tolerations()
        .forEach(text -> pod.withArrayProperty("tolerations").add(toleration(text)));
    if (settings.podTemplate().isPresent()) {
      template.setAll(read(settings.podTemplate().get()));
    }
  }

  private static ObjectNode toleration(String text) {
    Matcher parts = TOLERATION.matcher(text);
    if (!parts.matches()) {
      throw new InputException(
          "'"
              + text
              + "' is no toleration; write KEY[=VALUE][:EFFECT], as in builds=true:NoSchedule");
    }
    return Json.object()
        .put("key", parts.group(1))
        .put("operator", parts.group(2) == null ? "Exists" : "Equal")
        .put("value", requireNonNullElse(parts.group(2), ""))
        .put("effect", requireNonNullElse(parts.group(3), ""));
  }

  private static ObjectNode read(Path file) throws IOException {
    JsonNode pod;
    try (InputStream in = Files.newInputStream(file)) {
      pod = new KubernetesSerialization().unmarshal(in, JsonNode.class);
    } catch (RuntimeException e) {
      throw new InputException(
          file + " is not YAML: " + Throwables.getRootCause(e).getMessage(), e);
    }
    if (!(pod instanceof ObjectNode object) || !(pod.has("spec") || pod.has("metadata"))) {
      throw new InputException(
          file + " is no pod template; it takes a pod's 'spec' and 'metadata'");
    }
    object.path("metadata").properties().removeIf(field -> field.getKey().equals("name"));
    return object.retain("metadata", "spec");
  }

  ObjectNode job(
      String name, String secret, Reference image, BuildUnit unit, String cell, Requests requests) {
    ObjectNode job = common.deepCopy();
    job.withObjectProperty("metadata")
        .put("name", name)
        .putObject("annotations")
        .put("dev.varve/layer", unit.name())
        .put(SECRET, secret)
        .put(SETTINGS, Digest.of(common + " " + template + " " + requests).hex());
    ObjectNode pod = job.withObject("/spec/template/spec");
    pod.putArray("imagePullSecrets").addObject().put("name", secret);
    pod.withArrayProperty("volumes")
        .addObject()
        .put("name", "secret")
        .putObject("secret")
        .put("secretName", secret);
    ObjectNode container = pod.withObject("/containers/0").put("image", image.toString());
    ArrayNode command = container.putArray("command");
    command.add("bash").add("-c");
    String script = Varve.resource(JobManifests.class, "worker.sh");
    Stream<String> worker =
        Stream.of(
            script, "varve", Path.of("").toAbsolutePath().toString(), WorkerImage.classPath());
    Stream<String> options =
        Stream.of(
            "progress=json", "jobs=" + requests.cores(), "cell=" + cell, "only=" + unit.name());
    // Kubernetes expands $(NAME) in a command.
    Stream.concat(worker, options.map("--"::concat))
        .forEach(word -> command.add(word.replace("$", "$$")));
    container
        .withObject("/resources/requests")
        .put("cpu", Integer.toString(requests.cores()))
        .put("memory", Long.toString(requests.memory()))
        .put("ephemeral-storage", Long.toString(requests.disk()));
    merge(job.withObject("/spec/template"), template);
    return job;
  }

  /** Lists grow. An item replaces its namesake, but containers merge. A null removes. */
  private static void merge(ObjectNode into, JsonNode more) {
    for (Map.Entry<String, JsonNode> field : more.properties()) {
      JsonNode old = into.path(field.getKey());
      if (field.getValue().isNull()) {
        into.remove(field.getKey());
      } else if (old instanceof ObjectNode object && field.getValue().isObject()) {
        merge(object, field.getValue());
      } else if (old instanceof ArrayNode list && field.getValue().isArray()) {
        field.getValue().forEach(item -> add(item, list, field.getKey().equals("containers")));
      } else {
        into.set(field.getKey(), field.getValue().deepCopy());
      }
    }
  }

  private static void add(JsonNode item, ArrayNode list, boolean merging) {
    Predicate<JsonNode> namesake =
        other -> item.has("name") && item.get("name").equals(other.get("name"));
    Optional<JsonNode> old = list.valueStream().filter(namesake).findFirst();
    if (merging && old.isPresent()) {
      merge((ObjectNode) old.get(), item);
    } else {
      list.removeIf(namesake).add(item.deepCopy());
    }
  }
}
