package dev.varve.builder.assemble;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Lists;
import dev.varve.VarveException;
import dev.varve.builder.rootfs.ConflictCheck;
import dev.varve.builder.rootfs.LayerLimit;
import dev.varve.builder.rootfs.LinkerCache;
import dev.varve.format.layer.Part;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.ImageConfig;
import dev.varve.format.oci.Json;
import dev.varve.format.oci.Manifest;
import dev.varve.format.oci.MediaTypes;
import dev.varve.format.url.Url;
import dev.varve.input.resolve.ResolvedImage;
import dev.varve.recipe.Settings;
import dev.varve.recipe.plan.BuildUnit;
import dev.varve.recipe.plan.Node;
import dev.varve.recipe.stage.CompiledStages;
import dev.varve.storage.cache.BlobFetcher;
import dev.varve.storage.cache.LayerRecord;
import dev.varve.storage.cache.LayerResult;
import dev.varve.storage.cache.Packager;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Stacks finished layers into an image. Once the linker cache and any repacking are cached, that
 * reads no blob.
 *
 * @param runtime whether it is a runtime image
 */
public record Assembler(
    Store store,
    ResolvedImage resolved,
    boolean runtime,
    Packager packager,
    ConflictCheck conflicts,
    LinkerCache linker,
    RuntimeBase runtimeBase,
    AccountsLayer accounts,
    BlobFetcher blobs) {
  /** What the layer is called that holds a thinned image's package database. */
  private static final String DATABASE = "package-database";

  /**
   * An image, and how it was put together.
   *
   * @param shipped its layers, as they were built
   * @param blobCounts how many blobs each of those has in it
   * @param finishing the layers on top that no step made, by their names
   * @param leftOut the bytes of kernels for other GPUs that it goes without
   */
  public record Assembled(
      Image image,
      List<LayerResult> shipped,
      List<Integer> blobCounts,
      Thinning thinning,
      Map<String, LayerRecord> finishing,
      long leftOut) {}

  /** The layers that the image holds, once they are known not to conflict. */
  public List<LayerResult> shipped(Map<String, LayerResult> done) throws IOException {
    List<LayerResult> shipped = resolved.shipped(done);
    conflicts.check(resolved.graph(), shipped);
    List<LayerResult> stack = runtimeBase.stack(shipped, done);
    new OwnerCheck(resolved, runtimeBase.trees(), runtimeBase.indexes(), packager)
        .require(stack.stream().filter(layer -> done.containsKey(layer.name())).toList(), done);
    return stack;
  }

  public Assembled assemble(List<LayerResult> shipped, Thinning thinning) throws IOException {
    long leftOut = 0;
    List<LayerResult> asShipped = new ArrayList<>();
    List<List<Part>> parts = new ArrayList<>();
    for (LayerResult layer : shipped) {
      Optional<List<String>> only = thinning.patterns(layer);
      List<Part> all = packager.parts(layer.record(), only);
      asShipped.add(only.isPresent() ? layer.reducedTo(all) : layer);
      parts.add(all.stream().filter(resolved::ships).toList());
      leftOut += all.stream().filter(part -> !resolved.ships(part)).mapToLong(Part::tarSize).sum();
    }
    Map<String, LayerRecord> finishing = new LinkedHashMap<>();
    Optional.ofNullable(thinning.database()).ifPresent(layer -> finishing.put(DATABASE, layer));
    accounts.above(shipped).ifPresent(layer -> finishing.put(AccountsLayer.NAME, layer));
    linker.of(asShipped).ifPresent(layer -> finishing.put(BuildUnit.LINKER_CACHE.name(), layer));
    for (LayerRecord layer : finishing.values()) {
      parts.add(packager.parts(layer, Optional.empty()));
    }
    List<List<Part>> fitted =
        new LayerLimit(packager).fitOnBase(parts, resolved.base().layers().size());
    Image image = stack(shipped, List.copyOf(finishing.keySet()), fitted);
    List<Integer> blobCounts = fitted.stream().limit(shipped.size()).map(List::size).toList();
    return new Assembled(image, shipped, blobCounts, thinning, finishing, leftOut);
  }

  /** {@code parts} has those of each shipped layer, and then those of each finishing one. */
  private Image stack(List<LayerResult> shipped, List<String> finishing, List<List<Part>> parts)
      throws IOException {
    if (resolved.stages().isPresent()) {
      return stack(resolved.stages().get().compiled(), shipped, parts);
    }
    ImageConfig config = resolved.base().config().withSettings(settings());
    List<Descriptor> layers = new ArrayList<>(resolved.base().layers());
    for (int i = 0; i < shipped.size(); i++) {
      Node node = shipped.get(i).node();
      for (Part part : parts.get(i)) {
        layers.add(annotated(part, node));
        String slice = part.slice().isEmpty() ? "" : " for " + part.slice();
        config = config.withLayer(part.diffId(), "varve " + node.name() + slice);
      }
    }
    for (int i = 0; i < finishing.size(); i++) {
      for (Part part : parts.get(shipped.size() + i)) {
        layers.add(part.blob().annotated("dev.varve.layer", finishing.get(i)));
        config = config.withLayer(part.diffId(), "varve " + finishing.get(i));
      }
    }
    return image(config, layers);
  }

  /**
   * Each instruction has a line in the history, as it was written: the value of an argument is no
   * part of it.
   */
  private Image stack(CompiledStages stages, List<LayerResult> shipped, List<List<Part>> parts)
      throws IOException {
    ImageConfig config = resolved.base().config().withSettings(settings());
    List<Descriptor> layers = new ArrayList<>(resolved.base().layers());
    List<String> names = Lists.transform(shipped, LayerResult::name);
    for (CompiledStages.HistoryLine line : stages.history()) {
      int index = names.indexOf(line.layer());
      List<Part> own = index < 0 ? List.of() : parts.get(index);
      config = own.isEmpty() ? config.withStep(Url.redact(line.text())) : config;
      for (Part part : own) {
        layers.add(annotated(part, shipped.get(index).node()));
        config = config.withLayer(part.diffId(), Url.redact(line.text()));
      }
    }
    if (layers.size() > LayerLimit.MOST) {
      throw new VarveException(
          "the image has %d layers, and Docker pulls at most %d; join some lines"
              .formatted(layers.size(), LayerLimit.MOST));
    }
    return image(stages.author().isEmpty() ? config : config.withAuthor(stages.author()), layers);
  }

  private Image image(ImageConfig config, List<Descriptor> layers) throws IOException {
    Descriptor stored = store.put(MediaTypes.CONFIG, config.bytes());
    return new Image(Manifest.image(stored, layers), config, blobs.readingAhead(layers));
  }

  /** The key of the first thing that assembling must work out from blobs, if any. */
  public Optional<Digest> unfinished(Map<String, LayerResult> done) throws IOException {
    List<LayerResult> shipped = resolved.shipped(done);
    Optional<Digest> unchecked = conflicts.unchecked(resolved.graph(), shipped);
    // A runtime image's libraries are known only once its layers have been filtered.
    return unchecked.isPresent() || runtime ? unchecked : linker.missing(shipped);
  }

  /** The blobs of a layer that are sure to be in the image, and ready without more work. */
  public List<Descriptor> ready(LayerResult layer) {
    boolean ready =
        layer.node().shipped()
            && packager.isSurelyCurrent(layer.record())
            && (resolved.buildBase().isEmpty() || layer.node().isRuntimeTwin())
            && (!runtime || layer.node().layer().output().runtime().isEmpty());
    return ready
        ? layer.record().parts().stream().filter(resolved::ships).map(Part::blob).toList()
        : List.of();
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
    if (!part.group().isEmpty()) {
      blob = blob.annotated("dev.varve.packages", part.group());
    }
    return part.slice().isEmpty() ? blob : blob.annotated("dev.varve.slice", part.slice());
  }

  /** The image's run-time settings. */
  public ObjectNode settings() {
    if (resolved.stages().isPresent()) {
      return resolved.stages().get().compiled().settings();
    }
    ObjectNode settings = resolved.base().config().settings();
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
