package dev.varve.sandbox.docker;

import static java.util.Objects.requireNonNullElse;

import com.github.dockerjava.api.command.InspectVolumeResponse;
import dev.varve.VarveException;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.Platform;
import dev.varve.sandbox.Capacity;
import dev.varve.sandbox.RootfsLayer;
import dev.varve.sandbox.SandboxSpec;
import dev.varve.sandbox.Toolbox;
import dev.varve.sandbox.TrialLayer;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.io.function.IOSupplier;

/** A connection to Docker or Podman, on behalf of one session of one store. */
public final class Engine {
  /** How many of a store's leftovers were removed from the engine, or would be. */
  public record Cleared(int containers, int images, int volumes) {}

  private final Api api;
  private final Owner owner;
  private final boolean isPrivate;
  private final Images images;
  private final Containers containers;

  Engine(Api api, Owner owner, boolean isPrivate) {
    this.api = api;
    this.owner = owner;
    this.isPrivate = isPrivate;
    this.images = new Images(api, owner, Platform.LINUX_AMD64);
    this.containers = new Containers(api, owner);
  }

  /**
   * An engine reports its host's size even from inside a limited container, which a local one
   * shares with Varve.
   */
  public Capacity capacity() throws IOException {
    int cores = api.info().path("NCPU").asInt();
    long memory = api.info().path("MemTotal").asLong();
    if (!isLocal()) {
      return new Capacity(cores, memory, false);
    }
    Capacity here = Capacity.here();
    return new Capacity(Math.min(cores, here.cores()), Math.min(memory, here.memory()), true);
  }

  /** Whether it is reached through a Unix socket, and so is taken to run on this machine. */
  public boolean isLocal() {
    return api.endpoint().isLocal();
  }

  /** Whether Varve started it, and will stop it. */
  public boolean isPrivate() {
    return isPrivate;
  }

  /** As DOCKER_HOST would name it. */
  public String address() {
    return api.endpoint().toString();
  }

  /** Such as "Docker 28.5.2" or "Podman 4.3.1". */
  public String version() {
    return api.product();
  }

  /** The name of an image of these layers. Only those that the engine lacks are read. */
  public String stack(List<RootfsLayer> layers) throws IOException {
    return images.stack(layers, Optional.empty());
  }

  /** The same, and quicker where {@link #loadsInBatches}. {@code scratch} makes a new folder. */
  String stack(List<RootfsLayer> layers, IOSupplier<Path> scratch) throws IOException {
    return images.stack(layers, Optional.of(scratch));
  }

  /** Whether it is sent large layers as {@link ZstdCopies}, whatever their codec. */
  boolean loadsInBatches() throws IOException {
    return images.takesStandIns();
  }

  /** Loads an image so that the engine can run, save and push it. */
  public void load(Image image, List<String> names) throws IOException {
    images.load(image, names);
  }

  /** The tar that {@code docker save} writes. */
  public InputStream save(String name) throws IOException {
    return api.download("/images/get?names=" + Api.escape(name));
  }

  /** The digest of the image's configuration, or on the containerd store that of its manifest. */
  public Optional<Digest> imageId(String name) throws IOException {
    return images.id(name);
  }

  public Container start(SandboxSpec spec) throws IOException {
    return start(spec, List.of());
  }

  public Container start(SandboxSpec spec, List<Bind> binds) throws IOException {
    return containers.start(spec, binds);
  }

  /** Runs a program as a step would, with and without a network. */
  public void tryStep() throws IOException {
    String image = stack(List.of(TrialLayer.create()));
    try {
      for (boolean network : List.of(false, true)) {
        try (Container container =
            start(new SandboxSpec(image, network, Map.of(), List.of(), List.of()))) {
          Toolbox.isEmpty(container, "/");
        }
      }
    } catch (VarveException e) {
      throw api.isForeignTo(Platform.LINUX_AMD64)
          ? new VarveException(e.getMessage() + "; turn on the engine's emulation of x86-64", e)
          : e;
    } finally {
      api.remove(docker -> docker.removeImageCmd(image));
    }
  }

  Snapshots snapshots() {
    return containers.snapshots();
  }

  /** Removes this store's abandoned containers and builder images, and nothing of anybody else. */
  public Cleared clear(boolean cacheMounts, boolean dryRun) throws IOException {
    int abandoned = containers.removeAbandoned(dryRun);
    return new Cleared(
        abandoned, images.removeBuilders(dryRun), cacheMounts ? removeVolumes(dryRun) : 0);
  }

  void removeAbandoned() throws IOException {
    containers.removeAbandoned(false);
  }

  void abort() {
    containers.abort();
  }

  void disconnect() throws IOException {
    try (api;
        containers) {
      images.settle();
    }
  }

  private int removeVolumes(boolean dryRun) throws IOException {
    int count = 0;
    List<String> label = List.of(Owner.STORE_LABEL + "=" + owner.store());
    List<InspectVolumeResponse> volumes =
        api.ask(docker -> docker.listVolumesCmd().withFilter("label", label)).getVolumes();
    for (InspectVolumeResponse volume :
        requireNonNullElse(volumes, List.<InspectVolumeResponse>of())) {
      if (dryRun || api.remove(docker -> docker.removeVolumeCmd(volume.getName()))) {
        count++;
      }
    }
    return count;
  }
}
