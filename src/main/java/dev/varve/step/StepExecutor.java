package dev.varve.step;

import static java.util.stream.Collectors.joining;

import dev.varve.Sizes;
import dev.varve.VarveException;
import dev.varve.assemble.Findings;
import dev.varve.cache.LayerRecord;
import dev.varve.check.TargetProof;
import dev.varve.inspect.FactFinder;
import dev.varve.inspect.FileFacts;
import dev.varve.layer.PackedLayer;
import dev.varve.layer.Parts;
import dev.varve.oci.Descriptor;
import dev.varve.pipeline.Machines;
import dev.varve.pipeline.Options;
import dev.varve.pipeline.Services;
import dev.varve.plan.Machine;
import dev.varve.plan.Node;
import dev.varve.progress.CheckException;
import dev.varve.progress.Event;
import dev.varve.progress.StepLog;
import dev.varve.recipe.Layer;
import dev.varve.recipe.Pin;
import dev.varve.resolve.ResolvedImage;
import dev.varve.rootfs.LinkerCache;
import dev.varve.store.Store;
import dev.varve.tar.Entries;
import dev.varve.tar.Globs;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Makes one layer: runs its work in a container, captures the result, and holds it to its checks.
 */
public final class StepExecutor {
  private static final int SHOWN = 10;

  private final Services services;
  private final Options options;
  private final ResolvedImage project;
  private final Workshop workshop;
  private final CacheMounts mounts;
  private final LinkerCache linker;
  private final Store store;

  public StepExecutor(
      Services services,
      Options options,
      ResolvedImage project,
      Workshop workshop,
      CacheMounts mounts,
      LinkerCache linker) {
    this.services = services;
    this.options = options;
    this.project = project;
    this.workshop = workshop;
    this.mounts = mounts;
    this.linker = linker;
    this.store = services.store();
  }

  public Machine machine() throws IOException {
    return Machines.of(Optional.of(services.engines().get()), options.jobs());
  }

  /** {@code supplied} is run once the step has all its inputs. */
  public LayerRecord run(Task task, Machine.Jobs jobs, Runnable supplied) throws IOException {
    Secrets secrets = new Secrets(task.node(), options.secrets());
    String image = workshop.image(task);
    try (Closeable unused = mounts.lock(task.node())) {
      return StepLog.around(
          task.name(),
          secrets.values(),
          store,
          services.events(),
          log -> run(task, image, jobs, secrets, supplied, log));
    }
  }

  private LayerRecord run(
      Task task, String image, Machine.Jobs jobs, Secrets secrets, Runnable supplied, StepLog log)
      throws IOException {
    List<Pin> pins = workshop.pins(task, image, log);
    try (Workbench bench = workshop.open(task, image, jobs, secrets)) {
      try {
        BuildTrees trees = workshop.deliver(task, pins, bench, log);
        supplied.run();
        LayerRecord built = make(task, pins, jobs, secrets, bench, log);
        trees.writeNotes();
        mounts.save(task.node(), bench);
        services.engines().get().snapshots().forget(project.fullName(task.node()));
        bench.container().dismiss();
        return built;
      } catch (SecretLeakException e) {
        services.engines().get().snapshots().forget(project.fullName(task.node()));
        throw e;
      } catch (VarveException e) {
        throw diagnose(task, jobs, bench, e);
      }
    }
  }

  /** Downloads what the lock pins for a layer that is yet to run. */
  public void fetchAhead(Node node) throws IOException {
    workshop.fetchAhead(node);
  }

  /** Resolves a layer's names afresh, without making it. */
  public List<Pin> resolve(Task task) throws IOException {
    String image = workshop.image(task);
    return StepLog.around(
        task.name(),
        List.of(),
        store,
        services.events(),
        log -> workshop.resolve(task, image, log));
  }

  private LayerRecord make(
      Task task, List<Pin> pins, Machine.Jobs jobs, Secrets secrets, Workbench bench, StepLog log)
      throws IOException {
    Node node = task.node();
    Capture capture =
        new Capture(
            bench,
            Stream.concat(CacheMounts.folders(node).values().stream(), secrets.mounts().stream())
                .toList());
    workshop.install(task, pins, bench, log);
    if (!node.work().steps().isEmpty()) {
      workshop.phase(
          task, "running with " + jobs.compile() + (jobs.compile() == 1 ? " job" : " jobs"));
      bench.run(Workbench.STEPS, "its script", log);
    }
    if (node.layer().sandbox().ccache()) {
      services
          .events()
          .accept(new Event.Notice("[" + task.name() + "] " + CacheMounts.ccacheRate(bench)));
    }

    workshop.phase(task, "capturing");
    List<String> excluded = node.layer().output().exclude();
    Capture.Captured captured;
    FileFacts facts;
    try (FactFinder finder = new FactFinder(Findings.mounts(node), store.scratch())) {
      captured =
          capture.finish(
              excluded, sink -> secrets.guard(finder.passingTo(sink)), options.packing(), store);
      facts = finder.facts();
    }
    PackedLayer packed = captured.packed();
    Optional<Descriptor> exports = Exports.collect(node, bench, secrets::guard, store);
    boolean noDeviceCode =
        node.layer().hip().isPresent() && !prove(node.layer().hip().get(), packed, exports, log);

    LinkerCache.Effect linking = LinkerCache.effect(packed.listing());
    List<LinkerCache.Input> seen = new ArrayList<>(LinkerCache.inputs(task.below()));
    seen.add(new LinkerCache.Input(packed.content(), linking));
    if (linking != LinkerCache.Effect.NONE) {
      linker.refresh(project.base(), seen, bench, excluded.isEmpty());
    }
    if (node.work().check().isPresent()) {
      workshop.phase(task, "checking");
      bench.run(Workbench.CHECK, "its check", log);
    }

    return new LayerRecord(
        packed.content(),
        LayerRecord.packaging(options.packing()),
        packed.parts(),
        packed.listing().save(store),
        exports.orElse(null),
        pins,
        linking,
        captured.changesDatabase(),
        log.warnings(),
        facts.save(store),
        captured.unmatched(),
        noDeviceCode);
  }

  /** Holds device code to its targets, and says whether there may be any. */
  private boolean prove(
      Layer.Hip hip, PackedLayer packed, Optional<Descriptor> exports, StepLog log)
      throws IOException {
    Entries files =
        sink -> {
          Parts.read(packed.parts(), store, sink);
          if (exports.isPresent()) {
            Exports.unpacked(exports.get(), store).into(sink);
          }
        };
    TargetProof.Result proof =
        TargetProof.check(files, hip.targets(), Globs.of(hip.exempt()), store.scratch());
    if (!proof.failures().isEmpty()) {
      throw new CheckException(
          "its device code does not serve every target\n"
              + listed(proof.failures())
              + "\nMake its build follow GPU_TARGETS, or name the files under 'hip: {exempt: [...]}'");
    }
    if (!proof.unknown().isEmpty()) {
      log.warn("the targets of some files are unknown\n" + listed(proof.unknown()));
    }
    return proof.proven() + proof.standalone() > 0
        || !proof.unknown().isEmpty()
        || !hip.exempt().isEmpty();
  }

  private static String listed(List<String> lines) {
    String shown = lines.stream().limit(SHOWN).map(line -> "  " + line).collect(joining("\n"));
    return lines.size() > SHOWN ? shown + "\n  and " + (lines.size() - SHOWN) + " more" : shown;
  }

  /**
   * Adds to a failure what only its container can tell, and keeps that container's files if asked.
   */
  private VarveException diagnose(
      Task task, Machine.Jobs jobs, Workbench bench, VarveException failure) {
    try {
      if (options.keepFailed()) {
        services
            .engines()
            .get()
            .snapshots()
            .keep(bench.container(), project.fullName(task.node()), task.key().digest());
      }
      if (bench.container().outOfMemory()) {
        return new VarveException(
            "it ran out of memory with %d compile and %d link jobs. Raise 'memory: {compile: ..., link: ...}' on the layer (now %s and %s a job) so that fewer run at once, or pass --jobs"
                .formatted(
                    jobs.compile(),
                    jobs.link(),
                    Sizes.format(task.node().layer().resources().compileMemory()),
                    Sizes.format(task.node().layer().resources().linkMemory())),
            failure);
      }
    } catch (IOException | VarveException e) {
      failure.addSuppressed(e);
    }
    return failure;
  }
}
