package dev.varve.build;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.layer.Part;
import dev.varve.oci.Descriptor;
import dev.varve.oci.Digest;
import dev.varve.oci.Image;
import dev.varve.oci.ImageConfig;
import dev.varve.oci.Json;
import dev.varve.oci.Manifest;
import dev.varve.oci.MediaTypes;
import dev.varve.plan.Environment;
import dev.varve.plan.Node;
import dev.varve.recipe.Settings;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Stacks finished layers into an image. Only descriptors are needed for that, not the blobs. */
final class Assembler {
  /** Docker's overlay driver refuses to go deeper than about this. */
  private static final int MOST_LAYERS = 127;

  private static final int MANY_LAYERS = 100;

  /** An image, and the bytes of kernels for other GPUs that it goes without. */
  record Assembled(Image image, long leftOut) {}

  private final Services services;
  private final Project project;
  private final boolean runtime;
  private final Packager packager;
  private final Overlaps overlaps;
  private final LinkerCache linker;
  private final Blobs blobs;

  Assembler(
      Services services,
      Project project,
      boolean runtime,
      Packager packager,
      Overlaps overlaps,
      LinkerCache linker,
      Blobs blobs) {
    this.services = services;
    this.project = project;
    this.runtime = runtime;
    this.packager = packager;
    this.overlaps = overlaps;
    this.linker = linker;
    this.blobs = blobs;
  }

  Assembled assemble(Map<String, Done> done) throws IOException {
    List<Done> shipped = project.shipped(done);
    overlaps.check(project.graph(), shipped);

    ImageConfig config = project.base().config();
    config = config.withSettings(settings(config));
    List<Descriptor> layers = new ArrayList<>(project.base().layers());
    long leftOut = 0;
    List<Done> asShipped = new ArrayList<>();
    for (Done layer : shipped) {
      Optional<List<String>> only = only(layer.node());
      List<Part> parts = packager.parts(layer.built(), only);
      asShipped.add(only.isPresent() ? layer.reducedTo(parts) : layer);
      for (Part part : parts) {
        if (project.ships(part)) {
          layers.add(annotated(part, layer.node()));
          config =
              config.withLayer(
                  part.diffId(),
                  "varve " + layer.name() + (part.slice().isEmpty() ? "" : " for " + part.slice()));
        } else {
          leftOut += part.tarSize();
        }
      }
    }
    Optional<Built> finishing = linker.of(project.base(), asShipped);
    for (Part part :
        finishing.isPresent()
            ? packager.parts(finishing.get(), Optional.empty())
            : List.<Part>of()) {
      layers.add(part.blob().annotated("dev.varve.layer", LinkerCache.NAME));
      config = config.withLayer(part.diffId(), "varve " + LinkerCache.NAME);
    }

    if (layers.size() >= MANY_LAYERS) {
      services
          .events()
          .accept(
              new Event.Warning(
                  "the image has %d layers, and engines run at most %d; raise --max-layer-size, or name fewer targets"
                      .formatted(layers.size(), MOST_LAYERS)));
    }
    Descriptor stored = services.store().put(MediaTypes.CONFIG, config.bytes());
    return new Assembled(
        new Image(Manifest.image(stored, layers), config, blobs.readingAhead(layers)), leftOut);
  }

  /**
   * The key of the first thing that assembling would have to work out from blobs, if there is any.
   */
  Optional<Digest> unfinished(Map<String, Done> done) throws IOException {
    List<Done> shipped = project.shipped(done);
    Optional<Digest> unchecked = overlaps.unchecked(project.graph(), shipped);
    // A runtime image's libraries are known only once its layers have been filtered.
    return unchecked.isPresent() || runtime ? unchecked : linker.missing(project.base(), shipped);
  }

  /** The blobs of a layer that are sure to be in the image, and ready without more work. */
  List<Descriptor> ready(Done layer) {
    boolean ready =
        layer.node().shipped() && packager.isCurrent(layer.built()) && only(layer.node()).isEmpty();
    return ready
        ? layer.built().parts().stream().filter(project::ships).map(Part::blob).toList()
        : List.of();
  }

  private Optional<List<String>> only(Node node) {
    return runtime ? node.layer().output().runtime() : Optional.empty();
  }

  private Descriptor annotated(Part part, Node node) {
    Descriptor blob = part.blob().annotated("dev.varve.layer", node.name());
    String needs =
        node.needs().stream()
            .filter(need -> project.graph().node(need).shipped())
            .collect(joining(","));
    if (!needs.isEmpty()) {
      blob = blob.annotated("dev.varve.needs", needs);
    }
    return part.slice().isEmpty() ? blob : blob.annotated("dev.varve.slice", part.slice());
  }

  private ObjectNode settings(ImageConfig base) {
    ObjectNode settings = base.settings();
    ArrayNode env = settings.putArray("Env");
    Environment.ofImage(base.environment(), project.graph(), project.recipe())
        .forEach((name, value) -> env.add(name + "=" + value));
    project.graph().shipped().forEach(node -> apply(node.layer().settings(), settings));
    apply(project.recipe().settings(), settings);
    return settings;
  }

  private static void apply(Settings given, ObjectNode settings) {
    given
        .entrypoint()
        .ifPresent(
            words -> {
              settings.set("Entrypoint", Json.tree(words));
              // As in a Dockerfile: arguments that were meant for another program do not carry
              // over.
              settings.remove("Cmd");
            });
    given.command().ifPresent(words -> settings.set("Cmd", Json.tree(words)));
    given.user().ifPresent(user -> settings.put("User", user));
    given.workdir().ifPresent(folder -> settings.put("WorkingDir", folder));
    new TreeMap<>(given.labels())
        .forEach((name, value) -> settings.withObjectProperty("Labels").put(name, value));
  }
}
