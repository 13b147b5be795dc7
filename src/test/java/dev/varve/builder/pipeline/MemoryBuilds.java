package dev.varve.builder.pipeline;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.format.compress.Codec;
import dev.varve.format.layer.Packing;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.tar.TarWriter;
import dev.varve.input.seen.Dependencies;
import dev.varve.recipe.plan.BuildUnit;
import dev.varve.recipe.yaml.ImageFile;
import dev.varve.recipe.yaml.Overrides;
import dev.varve.sandbox.Command;
import dev.varve.sandbox.MemoryRunner;
import dev.varve.sandbox.RootfsLayer;
import dev.varve.sandbox.Sandbox;
import dev.varve.sandbox.SandboxSpec;
import dev.varve.sandbox.docker.Engines;
import dev.varve.sandbox.docker.Owner;
import dev.varve.storage.cache.CacheOptions;
import dev.varve.storage.net.Mirrors;
import dev.varve.storage.net.Network;
import dev.varve.storage.progress.Event;
import dev.varve.storage.progress.LayerReport;
import dev.varve.storage.registry.Registries;
import dev.varve.storage.store.Store;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;

/** One machine's store and image file, whose steps run on a {@link MemoryRunner}. */
final class MemoryBuilds implements Closeable {
  final MemoryRunner runner = new MemoryRunner();
  final List<Event> events = new CopyOnWriteArrayList<>();
  final Path folder;
  Optional<CacheOptions> cache = Optional.empty();
  OptionalInt parallel = OptionalInt.empty();
  Packing packing = new Packing(Codec.GZIP, Options.DEFAULT_MAX_LAYER_SIZE);
  boolean runtime;

  private final Store store;
  private final Network network = new Network(Mirrors.NONE, Map.of(), List.of(), false, false);
  private final Registries registries;
  private final Engines noEngine;

  MemoryBuilds(Path folder) throws IOException {
    this.folder = Files.createDirectories(folder);
    store = Store.open(folder.resolve("store"));
    Map<String, String> environment =
        Map.of(
            "DOCKER_CONFIG", folder.toString(), "DOCKER_HOST", "unix://" + folder.resolve("none"));
    registries = new Registries(network, Set.of(), environment, warning -> {});
    noEngine =
        new Engines(environment, folder, new Owner("none", "none", session -> true), notice -> {});
    try (OutputStream file = Files.newOutputStream(folder.resolve("base.tar"));
        TarWriter tar = new TarWriter(file)) {
      tar.addFolder("etc");
      tar.addFile("etc/motd", "hello\n".getBytes(UTF_8));
    }
  }

  BuildResult build(String yaml, BuildUnit... only) throws IOException {
    return pipeline().build(image(yaml), Outputs.NONE, List.of(only), false);
  }

  BuildPlan plan(String yaml) throws IOException {
    return pipeline().plan(image(yaml), false);
  }

  /** The names of the files that a fleet would send. */
  List<String> hostFiles(String yaml) throws IOException {
    List<String> names = new ArrayList<>();
    pipeline().hostFiles(image(yaml), (entry, body) -> names.add(entry.name().text()));
    return names;
  }

  /** The layers whose step ran, each with the reason. */
  static List<String> built(BuildResult result) {
    return result.layers().stream()
        .filter(LayerReport::built)
        .map(layer -> layer.name() + ": " + layer.reason())
        .toList();
  }

  static Digest digest(BuildResult result) {
    return result.image().orElseThrow().manifest().digest();
  }

  /** What a script prints in the image. */
  static String run(BuildResult result, String script) throws IOException {
    Image image = result.image().orElseThrow();
    List<RootfsLayer> layers = new ArrayList<>();
    for (Descriptor blob : image.manifest().layers()) {
      layers.add(new RootfsLayer(blob, image.config().diffIds().get(layers.size()), image.blobs()));
    }
    MemoryRunner other = new MemoryRunner();
    try (Sandbox sandbox = other.start(SandboxSpec.of(other.load(layers)))) {
      return new String(sandbox.output(Command.of("sh", "-c", script)), UTF_8).strip();
    }
  }

  private ImageFile image(String yaml) throws IOException {
    Path file =
        Files.writeString(folder.resolve("image.yaml"), "base: {rootfs: base.tar}\n" + yaml);
    return ImageFile.single(
        ImageFile.readAll(file, new Overrides(Optional.empty(), Optional.empty(), List.of())));
  }

  private Pipeline pipeline() {
    Options options =
        new Options(
            runtime ? Set.of(Options.Flag.RUNTIME) : Set.of(),
            packing,
            cache,
            OptionalInt.empty(),
            parallel,
            Map.of());
    return new Pipeline(
        new Services(store, network, registries, noEngine, runner, events::add),
        options,
        new Dependencies());
  }

  @Override
  public void close() throws IOException {
    try (store) {
      registries.close();
    }
  }
}
