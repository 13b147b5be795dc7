package dev.varve.sandbox.docker;

import com.github.dockerjava.api.DockerClient;
import com.github.dockerjava.api.command.CreateContainerCmd;
import com.github.dockerjava.api.model.Device;
import com.github.dockerjava.api.model.HealthCheck;
import com.github.dockerjava.api.model.HostConfig;
import com.github.dockerjava.api.model.LogConfig;
import com.github.dockerjava.api.model.Mount;
import com.github.dockerjava.api.model.MountType;
import com.github.dockerjava.api.model.Ulimit;
import com.github.dockerjava.api.model.VolumeOptions;
import com.google.common.collect.Maps;
import dev.varve.Background;
import dev.varve.VarveException;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.sandbox.SandboxSpec;
import dev.varve.sandbox.Toolbox;
import java.io.ByteArrayInputStream;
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
import org.apache.commons.io.function.IOConsumer;
import org.apache.commons.io.function.IOSupplier;

/** Makes builder containers, and sees that none outlives its session. */
final class Containers implements Closeable {
  private static final String HOST_NAME = "varve";
  // Engines default to anything from 1,024 to a billion, at which rpm spends minutes closing files.
  private static final long OPEN_FILES = 16_384;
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

  Container start(SandboxSpec spec, List<Bind> binds) throws IOException {
    HostConfig host = hostConfig(spec, binds);
    String id =
        whileOpen(() -> api.ask(docker -> create(docker, spec.rootfs(), host)).getId())
            .orElseThrow(() -> new InterruptedIOException("the build is ending"));
    Container container = new Container(api, id, this, Optional.empty());
    try {
      byte[] toolbox = Toolbox.program();
      container.copyIn(
          "/",
          sink ->
              sink.add(
                  Entry.file(Name.of(Toolbox.PATH), 0755, toolbox.length),
                  new ByteArrayInputStream(toolbox)));
      api.ask(docker -> docker.startContainerCmd(id));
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
    for (var container :
        api.ask(
            docker ->
                docker.listContainersCmd().withShowAll(true).withLabelFilter(owner.label()))) {
      String session = container.getLabels().get(Owner.SESSION_LABEL);
      // One that somebody ran by hand from a builder image has the store's label only.
      if (session != null && doomed.test(session)) {
        ids.add(container.getId());
      }
    }
    AtomicInteger count = new AtomicInteger();
    // Side by side, so that a container that is stuck does not keep the others running.
    IOConsumer<String> removal = id -> count.addAndGet(dryRun || remove(id) ? 1 : 0);
    Background.forEach("removal", REMOVALS_AT_ONCE, ids, removal);
    return count.get();
  }

  private boolean remove(String id) throws IOException {
    return api.remove(
        docker -> docker.removeContainerCmd(id).withForce(true).withRemoveVolumes(true));
  }

  /** The engine finishes an abandoned request all the same, so these are always seen through. */
  private <T> Optional<T> whileOpen(IOSupplier<T> request) throws IOException {
    lock.readLock().lock();
    try {
      return closed ? Optional.empty() : Optional.of(Uninterrupted.run(request));
    } finally {
      lock.readLock().unlock();
    }
  }

  private CreateContainerCmd create(DockerClient docker, String image, HostConfig host) {
    return docker
        .createContainerCmd(image)
        .withHostName(HOST_NAME)
        .withUser("0:0")
        .withWorkingDir("/")
        .withStdinOpen(true)
        .withStopSignal("SIGKILL")
        .withEntrypoint(Toolbox.PATH)
        .withCmd("idle")
        .withHealthcheck(new HealthCheck().withTest(List.of("NONE")))
        .withLabels(Map.of(Owner.STORE_LABEL, owner.store(), Owner.SESSION_LABEL, owner.session()))
        .withHostConfig(host);
  }

  private HostConfig hostConfig(SandboxSpec spec, List<Bind> binds) throws IOException {
    List<Ulimit> limits = new ArrayList<>(List.of(new Ulimit("nofile", OPEN_FILES, OPEN_FILES)));
    // Unless told a limit, Podman raises it, which fails inside another container.
    if (api.isPodman()) {
      limits.add(new Ulimit("nproc", processes(), processes()));
    }
    List<Mount> mounts = new ArrayList<>();
    List<Bind> all = new ArrayList<>(binds);
    spec.binds().forEach((target, source) -> all.add(new Bind(source, target, false)));
    for (Bind bind : all) {
      mounts.add(
          new Mount()
              .withType(MountType.BIND)
              .withSource(bind.source().toString())
              .withTarget(bind.target())
              .withReadOnly(bind.readOnly()));
    }
    for (Map.Entry<String, String> cache : spec.caches().entrySet()) {
      mounts.add(
          new Mount()
              .withType(MountType.VOLUME)
              .withSource(volume(cache.getKey()))
              .withTarget(cache.getValue())
              .withVolumeOptions(new VolumeOptions().withNoCopy(true)));
    }
    return HostConfig.newHostConfig()
        .withNetworkMode(network(spec))
        .withExtraHosts(HOST_NAME + ":127.0.0.1")
        .withLogConfig(new LogConfig(LogConfig.LoggingType.NONE))
        .withUlimits(limits)
        .withPidsLimit((long) PROCESSES)
        // Half the memory, as on a Linux host. MPI and PyTorch fail in an engine's default of 64
        // MB.
        .withShmSize(api.info().path("MemTotal").asLong() / 2)
        .withTmpFs(Maps.toMap(spec.tmpfs(), folder -> "exec"))
        .withDevices(spec.devices().stream().map(path -> new Device("rwm", path, path)).toList())
        .withMounts(mounts);
  }

  /** On the host's network a step reaches mirrors and proxies that listen on loopback. */
  private String network(SandboxSpec spec) throws IOException {
    if (!spec.network()) {
      return "none";
    }
    boolean mayShareHosts = !api.remapsUsers();
    if (api.endpoint().isLocal() && mayShareHosts) {
      return "host";
    }
    if (api.ask(DockerClient::listNetworksCmd).stream()
        .anyMatch(each -> "bridge".equals(each.getDriver()))) {
      return "default";
    }
    if (mayShareHosts) {
      return "host";
    }
    throw new VarveException(
        "the engine remaps users, which forbids the host's network, and has no bridge; start it with one");
  }

  private String volume(String cache) throws IOException {
    String name = "varve-" + owner.shortStore() + "-" + Digest.of(cache).brief();
    Map<String, String> labels = Map.of(Owner.STORE_LABEL, owner.store(), "dev.varve.cache", cache);
    if (api.find(docker -> docker.inspectVolumeCmd(name)).isEmpty()) {
      api.ask(docker -> docker.createVolumeCmd().withName(name).withLabels(labels));
    }
    return name;
  }

  /** A rootless Podman cannot give more than its user has. */
  private static long processes() throws IOException {
    Path file = Path.of("/proc/self/limits");
    Matcher line = PROCESS_LIMIT.matcher(Files.isReadable(file) ? Files.readString(file) : "");
    return line.find() ? Math.min(PROCESSES, Long.parseLong(line.group(1))) : PROCESSES;
  }
}
