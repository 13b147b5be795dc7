package dev.varve.assemble;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.cache.BlobFetcher;
import dev.varve.cache.LayerRecord;
import dev.varve.cache.LayerResult;
import dev.varve.cache.Packager;
import dev.varve.layer.Part;
import dev.varve.net.Url;
import dev.varve.oci.Descriptor;
import dev.varve.oci.Digest;
import dev.varve.oci.Image;
import dev.varve.oci.ImageConfig;
import dev.varve.oci.Json;
import dev.varve.oci.Manifest;
import dev.varve.oci.MediaTypes;
import dev.varve.plan.BuildUnit;
import dev.varve.plan.Node;
import dev.varve.recipe.Settings;
import dev.varve.resolve.ResolvedImage;
import dev.varve.rootfs.ConflictCheck;
import dev.varve.rootfs.LayerLimit;
import dev.varve.rootfs.LinkerCache;
import dev.varve.store.Store;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Stacks finished layers into an image. Once the linker cache and any repacking are cached, that
 * reads no blob.
 *
 * @param runtime present for a runtime image
 */
public record Assembler(
    Store store,
    ResolvedImage resolved,
    Optional<RuntimePatterns> runtime,
    Packager packager,
    ConflictCheck conflicts,
    LinkerCache linker,
    BlobFetcher blobs) {
  /**
   * An image, and how it was put together.
   *
   * @param leftOut the bytes of kernels for other GPUs that it goes without
   * @param selections what a runtime image keeps of the layers that it filters, by their names
   */
  public record Assembled(
      Image image,
      long leftOut,
      Map<String, RuntimePatterns.Selection> selections,
      Optional<LayerRecord> linkerCache) {}

  public Assembled assemble(Map<String, LayerResult> done) throws IOException {
    List<LayerResult> shipped = resolved.shipped(done);
    conflicts.check(resolved.graph(), shipped);

    Map<String, RuntimePatterns.Selection> selections =
        runtime.isPresent() ? runtime.get().of(resolved.base(), shipped, commands()) : Map.of();
    long leftOut = 0;
    List<LayerResult> asShipped = new ArrayList<>();
    List<List<Part>> parts = new ArrayList<>();
    for (LayerResult layer : shipped) {
      Optional<List<String>> only =
          Optional.ofNullable(selections.get(layer.name()))
              .map(RuntimePatterns.Selection::patterns);
      List<Part> all = packager.parts(layer.record(), only);
      asShipped.add(only.isPresent() ? layer.reducedTo(all) : layer);
      parts.add(all.stream().filter(resolved::ships).toList());
      leftOut += all.stream().filter(part -> !resolved.ships(part)).mapToLong(Part::tarSize).sum();
    }
    Optional<LayerRecord> finishing = linker.of(asShipped);
    parts.add(
        finishing.isPresent() ? packager.parts(finishing.get(), Optional.empty()) : List.of());
    int room = LayerLimit.MOST - resolved.base().layers().size();
    return new Assembled(
        stack(shipped, new LayerLimit(packager).fit(parts, room)), leftOut, selections, finishing);
  }

  /** {@code parts} has those of each layer, and last those of the linker's cache. */
  private Image stack(List<LayerResult> shipped, List<List<Part>> parts) throws IOException {
    ImageConfig config = resolved.base().config();
    config = config.withSettings(settings(config));
    List<Descriptor> layers = new ArrayList<>(resolved.base().layers());
    for (int i = 0; i < shipped.size(); i++) {
      Node node = shipped.get(i).node();
      for (Part part : parts.get(i)) {
        layers.add(annotated(part, node));
        String slice = part.slice().isEmpty() ? "" : " for " + part.slice();
        config = config.withLayer(part.diffId(), "varve " + node.name() + slice);
      }
    }
    for (Part part : parts.get(shipped.size())) {
      layers.add(part.blob().annotated("dev.varve.layer", BuildUnit.LINKER_CACHE.name()));
      config = config.withLayer(part.diffId(), "varve " + BuildUnit.LINKER_CACHE.name());
    }
    Descriptor stored = store.put(MediaTypes.CONFIG, config.bytes());
    return new Image(Manifest.image(stored, layers), config, blobs.readingAhead(layers));
  }

  /**
   * The key of the first thing that assembling would have to work out from blobs, if there is any.
   */
  public Optional<Digest> unfinished(Map<String, LayerResult> done) throws IOException {
    List<LayerResult> shipped = resolved.shipped(done);
    Optional<Digest> unchecked = conflicts.unchecked(resolved.graph(), shipped);
    // A runtime image's libraries are known only once its layers have been filtered.
    return unchecked.isPresent() || runtime.isPresent() ? unchecked : linker.missing(shipped);
  }

  /** The blobs of a layer that are sure to be in the image, and ready without more work. */
  public List<Descriptor> ready(LayerResult layer) {
    boolean ready =
        layer.node().shipped()
            && packager.isSurelyCurrent(layer.record())
            && (runtime.isEmpty() || layer.node().layer().output().runtime().isEmpty());
    return ready
        ? layer.record().parts().stream().filter(resolved::ships).map(Part::blob).toList()
        : List.of();
  }

  private List<String> commands() {
    ObjectNode settings = settings(resolved.base().config());
    return Stream.of("Entrypoint", "Cmd")
        .map(key -> settings.path(key).path(0))
        .filter(JsonNode::isTextual)
        .map(JsonNode::asText)
        .toList();
  }

  private Descriptor annotated(Part part, Node node) {
    Descriptor blob = part.blob().annotated("dev.varve.layer", node.name());
    String needs =
        node.needs().stream()
            .filter(need -> resolved.graph().node(need).shipped())
            .collect(joining(","));
    if (!needs.isEmpty()) {
      blob = blob.annotated("dev.varve.needs", needs);
    }
    return part.slice().isEmpty() ? blob : blob.annotated("dev.varve.slice", part.slice());
  }

  private ObjectNode settings(ImageConfig base) {
    ObjectNode settings = base.settings();
    ArrayNode env = settings.putArray("Env");
    resolved.environment().forEach((name, value) -> env.add(name + "=" + value));
    resolved.graph().shipped().forEach(node -> apply(node.layer().settings(), settings));
    apply(resolved.recipe().settings(), settings);
    return settings;
  }

  private static void apply(Settings given, ObjectNode settings) {
    if (given.entrypoint().isPresent()) {
      settings.set("Entrypoint", Json.tree(given.entrypoint().get()));
      // As in a Dockerfile: arguments that were meant for another program do not carry over.
      settings.remove("Cmd");
    }
    given.command().ifPresent(words -> settings.set("Cmd", Json.tree(words)));
    given.user().ifPresent(user -> settings.put("User", user));
    given.workdir().ifPresent(folder -> settings.put("WorkingDir", folder));
    given.ports().forEach(port -> settings.withObjectProperty("ExposedPorts").putObject(port));
    given.volumes().forEach(folder -> settings.withObjectProperty("Volumes").putObject(folder));
    given.stopSignal().ifPresent(signal -> settings.put("StopSignal", signal));
    given.healthcheck().ifPresent(check -> settings.set("Healthcheck", Json.tree(check)));
    new TreeMap<>(given.labels())
        .forEach(
            (name, value) -> settings.withObjectProperty("Labels").put(name, Url.redact(value)));
  }
}
