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
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import org.apache.commons.io.function.IOIntConsumer;

/** Puts images into the engine, sending as little as it can. */
final class Images {
  static final String BUILDERS = "localhost/varve-builder";
  private static final long WORTH_DROPPING = 64 << 20;

  private final Api api;
  private final Owner owner;
  private final Platform platform;
  private final Map<String, List<Digest>> chainsOfImage = new ConcurrentHashMap<>();
  private final Set<Digest> loadedChains = ConcurrentHashMap.newKeySet();
  private final Map<Digest, ReentrantLock> sending = new ConcurrentHashMap<>();

  Images(Api api, Owner owner, Platform platform) {
    this.platform = platform;
    this.api = api;
    this.owner = owner;
  }

  Optional<Digest> id(String name) throws IOException {
    return api.find(docker -> docker.inspectImageCmd(name))
        .map(image -> Digest.parse(requireNonNull(image.getId())));
  }

  String stack(List<RootfsLayer> layers) throws IOException {
    if (layers.isEmpty()) {
      throw new VarveException("a step cannot run on a base that has no layer, and so no shell");
    }
    List<Digest> chains = chains(layers.stream().map(RootfsLayer::diffId).toList());
    String name = BUILDERS + ":" + owner.shortStore() + "-" + chains.get(chains.size() - 1).hex();
    if (id(name).isEmpty() || isSending(chains)) {
      inTurn(chains, held -> loadBuilder(builder(layers), name, held));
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
    int count = 0;
    for (var image : api.ask(docker -> docker.listImagesCmd().withLabelFilter(owner.label()))) {
      // An image that somebody named is theirs, though it has inherited the label.
      boolean adopted =
          Stream.ofNullable(image.getRepoTags())
              .flatMap(Stream::of)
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
    try {
      if (held > 0 && isContainerdStore()) {
        send(takesStandIns() ? withStandIns(image, held) : image, names, 0);
      } else {
        send(image, names, held);
      }
    } catch (EngineException e) {
      if (held == 0) {
        throw e;
      }
      // The layers were pruned meanwhile, or listed but never unpacked.
      send(image, names, 0);
    }
  }

  private void loadBuilder(Image image, String name, int held) throws IOException {
    if (loadedChains.containsAll(chains(image.config().diffIds())) && id(name).isPresent()) {
      return;
    }
    sendOrResend(image, List.of(name), held);
    List<Descriptor> layers = image.manifest().layers();
    long sent = layers.stream().skip(held).mapToLong(Descriptor::size).sum();
    // The containerd store keeps a layer twice, packed and unpacked. A builder needs only the
    // latter, so its name moves on to an image of stand-ins.
    if (sent > WORTH_DROPPING && takesStandIns()) {
      Optional<Digest> packed = id(name);
      send(withStandIns(image, layers.size()), List.of(name), 0);
      if (packed.isPresent() && !packed.equals(id(name))) {
        remove(packed.get().toString());
      }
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
  private boolean takesStandIns() throws IOException {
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
