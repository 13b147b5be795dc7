package dev.varve.tool.doctor;

import dev.varve.Programs;
import dev.varve.Sizes;
import dev.varve.VarveException;
import dev.varve.builder.pipeline.Services;
import dev.varve.sandbox.Capacity;
import dev.varve.sandbox.docker.Engine;
import dev.varve.sandbox.runc.NativeRunner;
import dev.varve.storage.registry.Reference;
import dev.varve.storage.registry.Repository;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Checks that a machine can build. It starts no engine, and asks only named registries. */
public record Doctor(
    Map<String, String> environment, Services services, NativeRunner nativeRunner, Path root) {
  /** AMD's HIP SDK in the engine, and its compressed copy in the store. */
  private static final long AMPLE_DISK = 40_000_000_000L;

  /** One HIP compilation beside one link. */
  private static final long AMPLE_MEMORY = 4_000_000_000L;

  /** With {@code onlyNative}, no engine is asked. */
  public List<Diagnosis> examine(List<String> names, boolean onlyNative) throws IOException {
    List<Diagnosis> all = new ArrayList<>();
    Capacity capacity = Capacity.here();
    Diagnosis daemonless = tryNative(onlyNative);
    try {
      Optional<Engine> engine = onlyNative ? Optional.empty() : services.engines().running();
      if (engine.isPresent()) {
        all.add(trial(engine.get()));
        capacity = engine.get().capacity();
      } else if (!onlyNative) {
        all.add(
            daemonless.status() == Diagnosis.Status.OK
                ? Diagnosis.warning(
                    "engine",
                    "none answers; steps will use the native runner",
                    "Only --load and docker-daemon: images need an engine.")
                : noEngine());
      }
    } catch (IOException | VarveException e) {
      all.add(Diagnosis.failed("engine", String.valueOf(e.getMessage()), ""));
    }
    all.add(daemonless);
    all.add(disk(services.store().root(), services.store().freeSpace()));
    all.add(memory(capacity));
    all.add(Logins.check(environment));
    for (String name : names) {
      all.addAll(image(name));
    }
    all.add(program("mmdebstrap", "'bootstrap' bases", "mmdebstrap debian-archive-keyring uidmap"));
    all.add(program("git", "'git' sources", "git"));
    return all;
  }

  static Diagnosis disk(Path store, long free) {
    String found = Sizes.format(free) + " free for the store at " + store;
    return free >= AMPLE_DISK
        ? Diagnosis.ok("disk", found)
        : Diagnosis.warning(
            "disk",
            found,
            "AMD's ROCm takes about %s. Run 'varve gc', move the store with VARVE_STORE, or on a CI runner see 'varve prune-host'."
                .formatted(Sizes.format(AMPLE_DISK)));
  }

  static Diagnosis memory(Capacity capacity) {
    String cores = capacity.cores() + (capacity.cores() == 1 ? " core" : " cores");
    String found = Sizes.format(capacity.memory()) + " for " + cores;
    return capacity.memory() >= AMPLE_MEMORY
        ? Diagnosis.ok("memory", found)
        : Diagnosis.warning(
            "memory",
            found,
            "One HIP compilation can take 2 GB. Give the engine %s or more, or name a larger one in DOCKER_HOST."
                .formatted(Sizes.format(AMPLE_MEMORY)));
  }

  private Diagnosis tryNative(boolean needed) {
    try {
      return Diagnosis.ok("native", nativeRunner.tryStep());
    } catch (IOException | VarveException e) {
      return new Diagnosis(
          "native",
          needed ? Diagnosis.Status.FAILED : Diagnosis.Status.WARNING,
          String.valueOf(e.getMessage()).replaceAll("\\s*\n\\s*", " "),
          "");
    }
  }

  private static Diagnosis trial(Engine engine) {
    String found = engine.version() + " at " + engine.address();
    try {
      engine.tryStep();
      return Diagnosis.ok("engine", found);
    } catch (IOException | VarveException e) {
      return Diagnosis.failed("engine", found + " cannot run a step: " + e.getMessage(), "");
    }
  }

  private List<Diagnosis> image(String name) throws IOException {
    List<Diagnosis> found = new ArrayList<>();
    Optional<Reference> reference = services.images().reference(name);
    if (reference.isPresent()) {
      try {
        Repository repository = services.registries().open(reference.get());
        if (repository.digest(reference.get().qualifier()).isEmpty()) {
          return List.of(
              Diagnosis.ok(
                  "registry", reference.get() + " can be asked for, and is not there yet"));
        }
      } catch (IOException | VarveException e) {
        return List.of(
            Diagnosis.failed(
                "registry",
                String.valueOf(e.getMessage()),
                "Check the name and the network, and run 'docker login "
                    + reference.get().registry()
                    + "'."));
      }
      found.add(Diagnosis.ok("registry", reference.get() + " can be pulled"));
    }
    found.add(new HostGpus(root).match(name, services.images().open(name).config()));
    return found;
  }

  private Diagnosis noEngine() {
    Path socket = Path.of("/var/run/docker.sock");
    if (Files.exists(socket) && !Files.isWritable(socket)) {
      return Diagnosis.failed(
          "engine",
          "this user may not open " + socket,
          "Run 'sudo usermod -aG docker $USER', and log in again.");
    }
    String remedy =
        "Start Docker, or Podman's socket ('systemctl --user start podman.socket'), or set DOCKER_HOST.";
    return new Programs(environment).find("dockerd", "/usr/sbin", "/usr/local/sbin").isPresent()
        ? Diagnosis.warning(
            "engine",
            "none answers; a build will start its own, which takes root or sudo without a password",
            remedy)
        : Diagnosis.failed("engine", "none answers, and dockerd is not installed", remedy);
  }

  private Diagnosis program(String name, String users, String packages) {
    String found = "not on PATH; only " + users + " need it";
    String remedy = "On Debian or Ubuntu: sudo apt-get install " + packages;
    return new Programs(environment)
        .find(name)
        .map(path -> Diagnosis.ok(name, path.toString()))
        .orElseGet(() -> Diagnosis.warning(name, found, remedy));
  }
}
