package dev.varve.builder.step;

import dev.varve.builder.capture.Secrets;
import dev.varve.builder.rootfs.ConflictCheck;
import dev.varve.builder.rootfs.RootfsLoader;
import dev.varve.gpu.rocm.Targets;
import dev.varve.input.packages.Installer;
import dev.varve.input.packages.NetworkAccess;
import dev.varve.input.resolve.ResolvedImage;
import dev.varve.recipe.Layer;
import dev.varve.recipe.plan.Machine;
import dev.varve.recipe.plan.Script;
import dev.varve.sandbox.Runner;
import dev.varve.sandbox.Sandbox;
import dev.varve.sandbox.SandboxSpec;
import dev.varve.sandbox.Shell;
import dev.varve.sandbox.imagetest.StepGpus;
import dev.varve.storage.net.Network;
import dev.varve.storage.progress.Event;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.commons.io.function.IOUnaryOperator;

/** Starts a step's sandbox, with its layers, mounts, secrets and environment. */
public record SandboxLauncher(
    ResolvedImage image,
    Runner runner,
    RootfsLoader loader,
    ConflictCheck conflicts,
    CacheMounts mounts,
    Secrets secrets,
    Network network,
    Consumer<Event> events) {

  /** Loads the base and the layers that a step sees, and names that root file system. */
  String loadRootfs(Task task) throws IOException {
    conflicts.check(image.graph(), task.below());
    events.accept(new Event.Phase(task.name(), "loading the layers below"));
    return loader.load(task.base(), task.below(), image.visibleTargets(task.node()));
  }

  /** The sandbox in which a step runs. Its sources and packages are not there yet. */
  Shell start(Task task, String rootfs, Machine.Jobs jobs, OutputStream log) throws IOException {
    secrets.require(task.node());
    Layer.SandboxOptions options = task.node().layer().sandbox();
    if (options.network()) {
      network.requireOnline(task.name() + ", which says 'network: true',");
    }
    Map<String, String> caches = mounts.volumes(task.node());
    SandboxSpec spec =
        new SandboxSpec(
            rootfs, options.network(), caches, options.devices(), Secrets.mounts(task.node()));
    Map<String, String> shares = new HashMap<>(Map.of("LINK_JOBS", Integer.toString(jobs.link())));
    for (String name : List.of("JOBS", "CMAKE_BUILD_PARALLEL_LEVEL", "MAX_JOBS")) {
      shares.put(name, Integer.toString(jobs.compile()));
    }

    // A make that Ninja, setuptools or a script starts has no job server to learn the count from.
    if (!task.environment().containsKey("MAKEFLAGS")) {
      shares.put("MAKEFLAGS", "-j" + jobs.compile());
    }
    IOUnaryOperator<Shell> setUp =
        shell -> {
          giveSecrets(task, shell.sandbox());
          return mounts.prepare(task.node(), shell.withEnv(shares));
        };
    return start(task, spec, log, setUp);
  }

  /** Writes a layer's secrets where its scripts find them. */
  public void giveSecrets(Task task, Sandbox sandbox) throws IOException {
    for (String name : task.node().layer().sandbox().secrets()) {
      String encoded = Base64.getEncoder().encodeToString(secrets.given().get(name));
      sandbox.output(StepScripts.helper("secret", name).withEnv(Map.of("SECRET", encoded)));
    }
  }

  /** A throwaway sandbox with a network, in which package names are resolved. */
  Shell startResolver(Task task, String rootfs, OutputStream log) throws IOException {
    network.requireOnline("finding the packages of " + task.name() + ", which no lock file pins,");
    events.accept(new Event.Phase(task.name(), "resolving packages"));
    SandboxSpec spec =
        new SandboxSpec(
            rootfs, true, Map.of("package-lists", Installer.LISTS), List.of(), List.of());
    return start(task, spec, log, shell -> shell);
  }

  private Shell start(Task task, SandboxSpec spec, OutputStream log, IOUnaryOperator<Shell> setUp)
      throws IOException {
    Sandbox sandbox = runner.start(spec);
    try {
      StepScripts.install(Script.of(task.node().layer()), sandbox);
      Targets gpus = task.node().layer().sandbox().simulatedGpus();
      Shell shell = StepGpus.addTo(new Shell(sandbox, task.environment(), log), gpus);
      return setUp.apply(
          spec.network() ? shell.withEnv(NetworkAccess.grant(network, sandbox)) : shell);
    } catch (IOException | RuntimeException e) {
      sandbox.close();
      throw e;
    }
  }
}
