package dev.varve.sandbox.docker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.github.dockerjava.api.DockerClient;
import com.github.dockerjava.transport.DockerHttpClient.Request.Method;
import dev.varve.Background;
import dev.varve.Content;
import dev.varve.VarveException;
import dev.varve.format.oci.BlobSource;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.ImageConfig;
import dev.varve.format.oci.Json;
import dev.varve.format.oci.Manifest;
import dev.varve.format.oci.MediaTypes;
import dev.varve.format.oci.Platform;
import dev.varve.sandbox.RootfsLayer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import org.apache.commons.io.function.IOIntConsumer;
import org.apache.commons.io.function.IOSupplier;
import org.jspecify.annotations.Nullable;

/** Puts images into the engine, sending as little as it can. */
final class Images {
  static final String BUILDERS = "localhost/varve-builder";
  private static final String CARRIERS = BUILDERS + ":loading-";
  private static final long WORTH_BATCHES = 64 << 20;

  private final Api api;
  private final Owner owner;
  private final Platform platform;
  private final Map<String, List<Digest>> chainsOfImage = new ConcurrentHashMap<>();
  private final Set<Digest> loadedChains = ConcurrentHashMap.newKeySet();
  private final Map<Digest, ReentrantLock> sending = new ConcurrentHashMap<>();
  private final Queue<Future<?>> removals = new ConcurrentLinkedQueue<>();

  Images(Api api, Owner owner, Platform platform) {
    this.platform = platform;
    this.api = api;
    this.owner = owner;
  }

  Optional<Digest> id(String name) throws IOException {
    return api.find(docker -> docker.inspectImageCmd(name))
        .map(image -> Digest.parse(requireNonNull(image.getId())));
  }

  /** With a {@code scratch} folder, large layers load sooner. */
  String stack(List<RootfsLayer> layers, Optional<IOSupplier<Path>> scratch) throws IOException {
    if (layers.isEmpty()) {
      throw new VarveException("a step cannot run on a base that has no layer, and so no shell");
    }
    List<Digest> chains = chains(layers.stream().map(RootfsLayer::diffId).toList());
    String name = BUILDERS + ":" + owner.shortStore() + "-" + chains.get(chains.size() - 1).hex();
    if (id(name).isEmpty() || isSending(chains)) {
      inTurn(chains, held -> loadBuilder(layers, name, held, scratch));
    }
    return name;
  }

  void load(Image image, List<String> names) throws IOException {
    if (isContainerdStore() || image.manifest().layers().isEmpty()) {
      // That store runs an image from its snapshots, but saves and pushes it from its blobs.
      boolean isWhole = isContainerdStore() && id(image.manifest().digest().toString()).isPresent();
      send(image, names, isWhole ? image.manifest().layers().size() : 0);
    } else {
      inTurn(chains(image.config().diffIds()), held -> sendOrResend(image, names, held));
    }
  }

  /** Removes this store's builder images, unless a container uses them, and counts them. */
  int removeBuilders(boolean dryRun) throws IOException {
    settle();
    int count = 0;
    for (var image : api.ask(docker -> docker.listImagesCmd().withLabelFilter(owner.label()))) {
      // An image that somebody named is theirs, though it has inherited the label.
      boolean adopted =
          tags(image.getRepoTags())
              .anyMatch(tag -> !tag.startsWith(BUILDERS + ":") && !tag.equals("<none>:<none>"));
      if (!adopted && (dryRun || remove(image.getId()))) {
        count++;
      }
    }
    loadedChains.clear();
    return count;
  }

  /** The containerd store names an image before it has unpacked it. */
  private boolean isSending(List<Digest> chains) {
    return !loadedChains.contains(chains.get(chains.size() - 1))
        && chains.stream().map(sending::get).anyMatch(lock -> lock != null && lock.isLocked());
  }

  /**
   * Calls that lack the same layer queue up behind it, and find it there when their turn comes.
   * Others load side by side.
   */
  private void inTurn(List<Digest> chains, IOIntConsumer sender) throws IOException {
    Set<Digest> listed = listChains();
    while (true) {
      int held = held(chains, listed);
      Digest awaited = chains.get(Math.min(held, chains.size() - 1));
      Lock lock = sending.computeIfAbsent(awaited, chain -> new ReentrantLock());
      try {
        lock.lockInterruptibly();
      } catch (InterruptedException e) {
        throw Background.interrupted("interrupted while waiting for the engine");
      }
      try {
        if (held(chains, listed) == held) {
          sender.accept(held);
          loadedChains.addAll(chains);
          return;
        }
      } finally {
        lock.unlock();
      }
    }
  }

  private int held(List<Digest> chains, Set<Digest> listed) {
    return (int)
        chains.stream().takeWhile(id -> listed.contains(id) || loadedChains.contains(id)).count();
  }

  private void sendOrResend(Image image, List<String> names, int held) throws IOException {
    orFromTheBottom(
        held,
        from -> {
          if (from > 0 && isContainerdStore()) {
            send(takesStandIns() ? withStandIns(image, from) : image, names, 0);
          } else {
            send(image, names, from);
          }
        });
  }

  private static void orFromTheBottom(int held, IOIntConsumer sender) throws IOException {
    try {
      sender.accept(held);
    } catch (EngineException e) {
      if (held == 0) {
        throw e;
      }
      // The layers were pruned meanwhile, or listed but never unpacked.
      sender.accept(0);
    }
  }

  private void loadBuilder(
      List<RootfsLayer> layers, String name, int held, Optional<IOSupplier<Path>> scratch)
      throws IOException {
    Image image = builder(layers);
    if (loadedChains.containsAll(chains(image.config().diffIds())) && id(name).isPresent()) {
      return;
    }
    long missing = layers.stream().skip(held).mapToLong(layer -> layer.blob().size()).sum();
    if (missing > WORTH_BATCHES && takesStandIns() && scratch.isPresent()) {
      orFromTheBottom(held, from -> loadInBatches(layers, name, from, scratch.get().get()));
    } else {
      sendOrResend(image, List.of(name), held);
    }
  }

  /**
   * The containerd store keeps a layer twice, packed and unpacked, and a builder needs only the
   * latter. So each batch comes in an image that is removed once the next one holds its layers, and
   * the builder is all stand-ins.
   */
  private void loadInBatches(List<RootfsLayer> layers, String name, int held, Path scratch)
      throws IOException {
    List<RootfsLayer> loaded = new ArrayList<>(layers.subList(0, held));
    Deque<String> carriers = new ArrayDeque<>();
    try (ZstdCopies copies = new ZstdCopies(layers.subList(held, layers.size()), scratch)) {
      while (loaded.size() < layers.size()) {
        int below = loaded.size();

        loaded.addAll(copies.nextBatch());

        carriers.add(CARRIERS + UUID.randomUUID());
        send(withStandIns(builder(loaded), below), List.of(carriers.getLast()), 0);
        if (carriers.size() > 1) {
          removeSoon(carriers.remove());
        }
      }
      send(withStandIns(builder(layers), layers.size()), List.of(name), 0);
    } finally {
      carriers.forEach(this::removeSoon);
    }
  }

  private void removeSoon(String image) {
    removals.add(Background.once("removal", () -> remove(image)));
  }

  /** Waits for the images that are being removed. */
  void settle() throws IOException {
    for (Future<?> removal; (removal = removals.poll()) != null; ) {
      Background.await(removal);
    }
  }

  /**
   * The containerd store can neither inspect nor commit an image that lacks a blob, so an empty tar
   * stands in for each layer that it holds. It finds those by their diff IDs; if one is gone, the
   * stand-in fails that same check.
   */
  private static Image withStandIns(Image image, int held) {
    byte[] emptyTar = new byte[1024];
    Descriptor standIn = Descriptor.of(MediaTypes.LAYER, emptyTar);
    List<Descriptor> layers = new ArrayList<>(image.manifest().layers());
    Collections.fill(layers.subList(0, held), standIn);
    return new Image(
        Manifest.image(image.manifest().config(), layers),
        image.config(),
        blob ->
            blob.equals(standIn) ? new ByteArrayInputStream(emptyTar) : image.blobs().open(blob));
  }

  /** That store unpacks an image of another platform only for a container, from its real blobs. */
  boolean takesStandIns() throws IOException {
    return isContainerdStore() && !api.isForeignTo(platform);
  }

  private boolean isContainerdStore() throws IOException {
    return api.info().path("DriverStatus").toString().contains("io.containerd.snapshotter");
  }

  private void send(Image image, List<String> names, int held) throws IOException {
    Content archive = new LoadArchive(image, names, held, api.readsZstd());
    String reply = api.upload(Method.POST, "/images/load?quiet=true", archive);
    for (String line : reply.lines().filter(text -> !text.isBlank()).toList()) {
      JsonNode message =
          line.startsWith("{")
              ? Json.read(line.getBytes(UTF_8), JsonNode.class, "the engine's reply")
              : Json.object().put("stream", line);
      String text = message.path("error").asText(message.path("stream").asText()).strip();
      // The containerd store reports a failed unpack as a line of progress, and keeps the image.
      boolean halfLoaded = text.contains("Error unpacking image");
      if (halfLoaded) {
        for (String name : names) {
          remove(name);
        }
      }
      if (halfLoaded || message.has("error")) {
        throw new EngineException(
            500, "the engine at " + api.endpoint() + " could not load an image: " + text);
      }
    }
  }

  private Set<Digest> listChains() throws IOException {
    Set<Digest> chains = new HashSet<>();
    for (var image : api.ask(DockerClient::listImagesCmd)) {
      if (tags(image.getRepoTags()).anyMatch(tag -> tag.startsWith(CARRIERS))) {
        continue;
      }

      String id = image.getId();
      List<Digest> known = chainsOfImage.get(id);
      if (known == null) {
        known = inspectChains(id);
        chainsOfImage.put(id, known);
      }
      chains.addAll(known);
    }
    return chains;
  }

  private static Stream<String> tags(String @Nullable [] tags) {
    return Stream.ofNullable(tags).flatMap(Stream::of);
  }

  /** The layers of one of the engine's images, lowest first. */
  static List<Digest> diffIds(Api api, String image) throws IOException {
    return Stream.ofNullable(api.ask(docker -> docker.inspectImageCmd(image)).getRootFS())
        .flatMap(rootfs -> Stream.ofNullable(rootfs.getLayers()))
        .flatMap(List::stream)
        .map(Digest::parse)
        .toList();
  }

  private boolean remove(String image) throws IOException {
    return api.remove(docker -> docker.removeImageCmd(image));
  }

  private List<Digest> inspectChains(String id) throws IOException {
    try {
      return chains(diffIds(api, id));
    } catch (EngineException e) {
      // Somebody else's image, just removed or damaged, is no reason to fail a build.
      return List.of();
    }
  }

  /** The layers alone, without their base's volumes, user, entrypoint or environment. */
  private Image builder(List<RootfsLayer> layers) {
    ObjectNode settings = Json.object();
    settings.putObject("Labels").put(Owner.STORE_LABEL, owner.store());
    ImageConfig config = ImageConfig.empty(platform).withSettings(settings);
    List<Descriptor> blobs = new ArrayList<>();
    Map<Digest, BlobSource> sources = new HashMap<>();
    for (RootfsLayer layer : layers) {
      Descriptor blob = layer.blob();
      config = config.withLayer(layer.diffId(), "varve");
      blobs.add(blob.asOciLayer());
      sources.put(blob.digest(), ignored -> layer.source().open(blob));
    }
    return new Image(
        Manifest.image(config.descriptor(), blobs),
        config,
        blob -> requireNonNull(sources.get(blob.digest())).open(blob));
  }

  /** OCI's chain IDs: an engine holds a layer only together with all those below it. */
  private static List<Digest> chains(List<Digest> diffIds) {
    List<Digest> chains = new ArrayList<>();
    for (Digest diffId : diffIds) {
      chains.add(
          chains.isEmpty() ? diffId : Digest.of(chains.get(chains.size() - 1) + " " + diffId));
    }
    return chains;
  }
}
