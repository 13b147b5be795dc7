package dev.varve.sandbox.docker;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.Background;
import dev.varve.Varve;
import dev.varve.VarveException;
import dev.varve.oci.Digest;
import dev.varve.oci.Json;
import dev.varve.sandbox.SandboxSpec;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Makes builder containers, and sees that none outlives its session. */
final class Containers implements Closeable {
  private static final String HOST_NAME = "varve";
  // Engines default to anything from 1,024 to a billion, at which rpm spends minutes closing files.
  private static final int OPEN_FILES = 16_384;
  // Podman holds itself to the kernel's pid_max, which is 32,768 unless it was raised.
  private static final int PROCESSES = 32_768;
  private static final Pattern PROCESS_LIMIT = Pattern.compile("Max processes +\\S+ +(\\d+)");

  private static final int REMOVALS_AT_ONCE = 32;

  private final Api api;
  private final Owner owner;
  // Creations and removals share this lock; close() takes it alone, and so waits for them.
  private final ReadWriteLock lock = new ReentrantReadWriteLock();
  private final Background removals = new Background("removal", 2);
  private volatile boolean closed;

  Containers(Api api, Owner owner) {
    this.api = api;
    this.owner = owner;
  }

  Container start(SandboxSpec spec, Map<String, String> binds) throws IOException {
    String id = create(describe(spec, binds));
    Container container = new Container(api, id, this, Optional.empty());
    try {
      api.post("/containers/" + id + "/start");
      return container;
    } catch (IOException | RuntimeException e) {
      try (container) {
        throw e;
      }
    }
  }

  Snapshots snapshots() {
    return new Snapshots(api, owner);
  }

  void removeNow(String id) throws IOException {
    whileOpen(() -> remove(id));
  }

  @SuppressWarnings("FutureReturnValueIgnored") // After a failure, close() tries again and reports.
  void removeSoon(String id) {
    lock.readLock().lock();
    try {
      if (!closed) {
        removals.start(() -> whileOpen(() -> remove(id)));
      }
    } finally {
      lock.readLock().unlock();
    }
  }

  /** Removes the containers of this store's dead sessions, and counts them. */
  int removeAbandoned(boolean dryRun) throws IOException {
    return sweep(session -> !session.equals(owner.session()) && isDead(session), dryRun);
  }

  /**
   * Asks at once for this session's containers to go, where {@link #close} would first wait for a
   * slow removal. The engine finishes the requests even if Varve exits meanwhile.
   */
  void abort() {
    closed = true;
    try {
      sweep(owner.session()::equals, false);
    } catch (IOException | VarveException e) {
      // close() tries again, and reports.
    }
  }

  @Override
  public void close() throws IOException {
    lock.writeLock().lock();
    try {
      closed = true;
      // The engine may have finished a killed build's last request after this session's first
      // sweep.
      sweep(session -> session.equals(owner.session()) || isDead(session), false);
    } finally {
      lock.writeLock().unlock();
      removals.close();
    }
  }

  private boolean isDead(String session) {
    return !owner.sessionAlive().test(session);
  }

  private int sweep(Predicate<String> doomed, boolean dryRun) throws IOException {
    List<String> ids = new ArrayList<>();
    for (JsonNode container : api.get("/containers/json?all=true&" + owner.filter())) {
      JsonNode session = container.path("Labels").path(Owner.SESSION_LABEL);
      // One that somebody ran by hand from a builder image has the store's label only.
      if (session.isTextual() && doomed.test(session.asText())) {
        ids.add(container.path("Id").asText());
      }
    }
    AtomicInteger count = new AtomicInteger();
    // Side by side, so that a container that is stuck does not keep the others running.
    Background.forEach(
        "removal",
        REMOVALS_AT_ONCE,
        ids,
        id -> {
          if (dryRun || remove(id)) {
            count.incrementAndGet();
          }
        });
    return count.get();
  }

  private boolean remove(String id) throws IOException {
    return api.delete("/containers/" + id + "?force=true&v=true");
  }

  private String create(ObjectNode description) throws IOException {
    return whileOpen(() -> api.post("/containers/create", description).path("Id").asText())
        .orElseThrow(() -> new InterruptedIOException("the build is ending"));
  }

  /** The engine finishes an abandoned request all the same, so these are always seen through. */
  private <T> Optional<T> whileOpen(Uninterrupted.Task<T> request) throws IOException {
    lock.readLock().lock();
    try {
      return closed ? Optional.empty() : Optional.of(Uninterrupted.run(request));
    } finally {
      lock.readLock().unlock();
    }
  }

  private ObjectNode describe(SandboxSpec spec, Map<String, String> binds) throws IOException {
    ObjectNode container =
        Json.object()
            .put("Image", spec.rootfs())
            .put("Hostname", HOST_NAME)
            .put("User", "0:0")
            .put("WorkingDir", "/")
            .put("OpenStdin", true)
            .put("StopSignal", "SIGKILL");
    container.putArray("Entrypoint").add("/bin/sh").add("-c");
    container.putArray("Cmd").add(Varve.resource(Containers.class, "idle.sh"));
    container.putObject("Healthcheck").putArray("Test").add("NONE");
    container
        .putObject("Labels")
        .put(Owner.STORE_LABEL, owner.store())
        .put(Owner.SESSION_LABEL, owner.session());

    ObjectNode host = container.putObject("HostConfig").put("NetworkMode", network(spec));
    host.putArray("ExtraHosts").add(HOST_NAME + ":127.0.0.1");
    host.putObject("LogConfig").put("Type", "none");
    ArrayNode limits = host.putArray("Ulimits").add(limit("nofile", OPEN_FILES));
    // Unless told a limit, Podman raises it, which fails inside another container.
    if (api.isPodman()) {
      limits.add(limit("nproc", processes()));
    }
    ObjectNode tmpfs = host.putObject("Tmpfs");
    spec.tmpfs().forEach(folder -> tmpfs.put(folder, "exec"));
    ArrayNode devices = host.putArray("Devices");
    for (String device : spec.devices()) {
      devices
          .addObject()
          .put("PathOnHost", device)
          .put("PathInContainer", device)
          .put("CgroupPermissions", "rwm");
    }
    ArrayNode mounts = host.putArray("Mounts");
    binds.forEach((source, target) -> mounts.add(mount("bind", source, target)));
    for (Map.Entry<String, String> cache : spec.caches().entrySet()) {
      ObjectNode mount = mount("volume", volume(cache.getKey()), cache.getValue());
      mounts.add(mount.set("VolumeOptions", Json.object().put("NoCopy", true)));
    }
    return container;
  }

  /** On the host's network a step reaches mirrors and proxies that listen on loopback. */
  private String network(SandboxSpec spec) throws IOException {
    if (!spec.network()) {
      return "none";
    }
    return api.endpoint().isLocal()
            || !api.get("/networks").findValuesAsText("Driver").contains("bridge")
        ? "host"
        : "default";
  }

  private String volume(String cache) throws IOException {
    String name = "varve-" + owner.shortStore() + "-" + Digest.of(cache).brief();
    Object labels = Map.of(Owner.STORE_LABEL, owner.store(), "dev.varve.cache", cache);
    if (api.find("/volumes/" + name).isEmpty()) {
      api.post("/volumes/create", Map.of("Name", name, "Labels", labels));
    }
    return name;
  }

  private static ObjectNode limit(String name, long most) {
    return Json.object().put("Name", name).put("Soft", most).put("Hard", most);
  }

  /** A rootless Podman cannot give more than its user has. */
  private static long processes() throws IOException {
    Path file = Path.of("/proc/self/limits");
    Matcher line = PROCESS_LIMIT.matcher(Files.isReadable(file) ? Files.readString(file) : "");
    return line.find() ? Math.min(PROCESSES, Long.parseLong(line.group(1))) : PROCESSES;
  }

  private static ObjectNode mount(String type, String source, String target) {
    return Json.object().put("Type", type).put("Source", source).put("Target", target);
  }
}
