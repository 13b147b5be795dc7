package dev.varve.format.oci;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.Varve;
import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;

/** An image's configuration. Fields that Varve does not know are carried along. */
public final class ImageConfig {
  private final byte[] bytes;
  private final ObjectNode root;

  private ImageConfig(byte[] bytes, ObjectNode root) {
    this.bytes = bytes;
    this.root = root;
  }

  /** Parses a configuration; {@code what} names it in the error. */
  public static ImageConfig parse(byte[] bytes, String what) {
    return new ImageConfig(bytes.clone(), Json.read(bytes, ObjectNode.class, what));
  }

  /** An image with no layer and no setting. */
  public static ImageConfig empty(Platform platform) {
    ObjectNode root = (ObjectNode) Json.tree(platform);
    root.putObject("config");
    root.putObject("rootfs").put("type", "layers").putArray("diff_ids");
    return new ImageConfig(Json.bytes(root), root);
  }

  public byte[] bytes() {
    return bytes.clone();
  }

  public Descriptor descriptor() {
    return Descriptor.of(MediaTypes.CONFIG, bytes);
  }

  public Platform platform() {
    return new Platform(
        root.path("architecture").asText(),
        root.path("os").asText(),
        root.path("variant").textValue());
  }

  /** The digest of each layer's uncompressed tar, lowest first. */
  public List<Digest> diffIds() {
    return root.path("rootfs")
        .path("diff_ids")
        .valueStream()
        .map(id -> Digest.parse(id.asText()))
        .toList();
  }

  /** What made each layer, in the order of {@link #diffIds}; empty where the history is silent. */
  public List<String> layerOrigins() {
    List<String> origins =
        root.path("history")
            .valueStream()
            .filter(step -> !step.path("empty_layer").asBoolean())
            .map(step -> step.path("created_by").asText())
            .toList();
    int layers = diffIds().size();
    return origins.size() == layers ? origins : Collections.nCopies(layers, "");
  }

  /** A copy of the run-time settings: {@code Env}, {@code Entrypoint}, {@code Labels} and so on. */
  public ObjectNode settings() {
    return root.get("config") instanceof ObjectNode settings ? settings.deepCopy() : Json.object();
  }

  public Map<String, String> environment() {
    Map<String, String> variables = new LinkedHashMap<>();
    for (JsonNode variable : root.path("config").path("Env")) {
      String[] pair = variable.asText().split("=", 2);
      variables.put(pair[0], pair.length == 2 ? pair[1] : "");
    }
    return variables;
  }

  public ImageConfig withSettings(ObjectNode settings) {
    return edited(copy -> copy.set("config", settings.deepCopy()));
  }

  /** This image with one more layer; {@code origin} goes into its history. */
  public ImageConfig withLayer(Digest diffId, String origin) {
    return edited(
        copy -> {
          history(copy)
              .addObject()
              .put("created", Varve.EPOCH.toString())
              .put("created_by", origin);
          copy.withObjectProperty("rootfs").withArrayProperty("diff_ids").add(diffId.toString());
        });
  }

  /** This image with a line in its history that made no layer. */
  public ImageConfig withStep(String origin) {
    return edited(
        copy ->
            history(copy)
                .addObject()
                .put("created", Varve.EPOCH.toString())
                .put("created_by", origin)
                .put("empty_layer", true));
  }

  public ImageConfig withAuthor(String author) {
    return edited(copy -> copy.put("author", author));
  }

  /** Readers pair history with layers by position, so a base without one gets blank steps. */
  private ArrayNode history(ObjectNode copy) {
    ArrayNode history = copy.withArrayProperty("history");
    long told = history.valueStream().filter(step -> !step.path("empty_layer").asBoolean()).count();
    for (long layer = told; layer < diffIds().size(); layer++) {
      history.addObject().put("created", Varve.EPOCH.toString());
    }
    return history;
  }

  /**
   * This image with other contents in its layers, and more labels. Its date and history stay, and
   * {@code origin} is added to a history that it has.
   */
  public ImageConfig rewritten(List<Digest> diffIds, Map<String, String> labels, String origin) {
    ObjectNode copy = root.deepCopy();
    ObjectNode settings = settings();
    new TreeMap<>(labels).forEach(settings.withObjectProperty("Labels")::put);
    copy.set("config", settings);
    copy.withObjectProperty("rootfs").set("diff_ids", Json.tree(diffIds));
    if (copy.get("history") instanceof ArrayNode history) {
      ObjectNode step = history.addObject().put("created_by", origin).put("empty_layer", true);
      step.put("created", root.path("created").asText(Varve.EPOCH.toString()));
    }
    return new ImageConfig(Json.bytes(copy), copy);
  }

  /**
   * This image with other layers, which no longer match its steps. Those stay in its history as
   * steps that made no layer, but for the lines that {@code tool} wrote before.
   *
   * @param contents tells what each layer holds
   */
  public ImageConfig restacked(List<Digest> diffIds, String tool, List<String> contents) {
    ObjectNode copy = root.deepCopy();
    // BuildKit's inline cache names layers by their place, and would take the new for the old.
    copy.remove("moby.buildkit.cache.v0");
    copy.withObjectProperty("rootfs").set("diff_ids", Json.tree(diffIds));
    String prefix = tool + ": ";
    ArrayNode history = copy.putArray("history");
    for (JsonNode step : root.path("history")) {
      if (step instanceof ObjectNode old && !old.path("created_by").asText().startsWith(prefix)) {
        history.add(old.deepCopy().put("empty_layer", true));
      }
    }
    String created = root.path("created").asText(Varve.EPOCH.toString());
    contents.forEach(
        what -> history.addObject().put("created", created).put("created_by", prefix + what));
    return new ImageConfig(Json.bytes(copy), copy);
  }

  private ImageConfig edited(Consumer<ObjectNode> edit) {
    ObjectNode copy = root.deepCopy();
    copy.put("created", Varve.EPOCH.toString());
    edit.accept(copy);
    return new ImageConfig(Json.bytes(copy), copy);
  }

  /** This image with another date of creation. */
  public ImageConfig createdAt(Instant time) {
    return edited(copy -> copy.put("created", time.toString()));
  }
}
