package dev.varve.builder.step;

import dev.varve.builder.capture.LayerChanges;
import dev.varve.builder.capture.SecretSearch;
import dev.varve.builder.capture.Secrets;
import dev.varve.builder.capture.ZeroFiles;
import dev.varve.builder.copy.LayerDraft;
import dev.varve.builder.rootfs.FileIndexes;
import dev.varve.builder.rootfs.LinkerCache;
import dev.varve.format.layer.LayerWriter;
import dev.varve.format.layer.PackedLayer;
import dev.varve.format.layer.Slicing;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.inspect.FactFinder;
import dev.varve.inspect.FileFacts;
import dev.varve.recipe.Layer;
import dev.varve.recipe.Pin;
import dev.varve.recipe.plan.Node;
import dev.varve.sandbox.Change;
import dev.varve.sandbox.Diff;
import dev.varve.sandbox.Sandbox;
import dev.varve.storage.cache.Cache;
import dev.varve.storage.cache.LayerRecord;
import dev.varve.storage.cache.LinkerEffect;
import dev.varve.storage.cache.Packager;
import dev.varve.storage.progress.CheckException;
import dev.varve.storage.progress.StepLog;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.commons.io.function.IOPredicate;

/** Turns what a step changed in its sandbox into a stored layer. */
public record LayerCapture(
    Packager packager, FileIndexes indexes, Secrets secrets, Store store, LinkerCache linker) {
  /** Which steps see a layer. */
  enum Place {
    TOPMOST,
    /** Some of the image's, but none that could start before it is compressed. */
    COVERED,
    AWAITED
  }

  /** Starts to note what is to be the layer: all but Varve's own folders and the mounts. */
  Sandbox.Watch watch(Node node, Sandbox sandbox) throws IOException {
    List<String> ignored = new ArrayList<>(List.of("/src", "/varve"));
    ignored.addAll(CacheMounts.folders(node).values());
    ignored.addAll(Secrets.mounts(node));
    return sandbox.watch(ignored);
  }

  /**
   * Stores the layer and its exports, unless they hold a secret or lack a GPU's code. Its parts may
   * be plain tars yet.
   *
   * @param byScript what changed once its packages were installed
   */
  LayerRecord store(
      Task task,
      Place place,
      List<Pin> pins,
      Diff diff,
      Map<Name, Change> byScript,
      Sandbox sandbox,
      StepLog log)
      throws IOException {
    Node node = task.node();
    Layer.Output output = node.layer().output();
    OutputPatterns patterns = OutputPatterns.of(output, diff.changes(), sandbox);
    Cache.Computation<Set<Name>> marked = Cache.Computation.once(() -> foldersWithAttributes(task));
    IOPredicate<Name> hadAttributes =
        folder -> !byScript.isEmpty() && marked.compute().contains(folder);
    LayerChanges changes =
        new LayerChanges(diff.changes(), byScript, patterns::leavesOut, hadAttributes);
    if (!output.include().isEmpty() && changes.changesDatabase()) {
      throw new CheckException(
          "it installs packages and has 'include', so the package database would not tell what the image holds; use 'build-packages', 'unpack', or a layer of their own");
    }
    Slicing slicing = changes.slicing(diff, store.scratch());
    Cache.Computation<byte[]> linkerCache = () -> LinkerCache.read(sandbox);
    if ((place == Place.TOPMOST || !diff.canBeKept()) && task.operation().onlyWrites()) {
      // The disk is at its fullest now, and an engine would write the files out to remove them.
      byte[] early = linkerCache.compute();
      linkerCache = () -> early;
      diff.mayDestroyFiles();
    }
    // A package's archives were made by others, and are not worth opening.
    boolean ownFiles = !byScript.isEmpty() || task.mayCompile();
    SecretSearch search =
        secrets.search(
            node.layer().sandbox().secrets(),
            ownFiles ? Optional.of(store.scratch()) : Optional.empty(),
            "remove that file before the step ends, or exclude it");
    PackedLayer packed;
    FileFacts facts;
    Map<Digest, List<Entry>> entries = new HashMap<>();
    try (FactFinder finder = new FactFinder(node.cacheFolders(), store.scratch());
        LayerWriter writer = packager.writer(slicing, place == Place.AWAITED)) {
      if (diff.canBeKept()) {
        writer.reportEntries((part, list) -> entries.put(part.diffId(), list));
      }
      ZeroFiles zeros = new ZeroFiles(log::warn);
      changes.write(diff, sink -> search.guard(zeros.passingTo(finder.passingTo(sink))), writer);
      packed = writer.finish();
      facts = finder.facts();
    }
    Optional<Descriptor> exports = Exports.collect(node, sandbox, search::guard, store);
    Optional<Layer.Hip> hip = node.layer().hip();
    boolean noDeviceCode =
        hip.isPresent() && !DeviceCodeCheck.run(hip.get(), facts, exports, store, log);
    diff.keepAs(entries);
    LinkerEffect linking = LinkerEffect.of(packed.listing());
    linker
        .on(task.base())
        .refreshAfter(task.below(), packed.content(), linking, linkerCache, output.keepsAll());
    return new LayerRecord(
        packed.content(),
        LayerRecord.packaging(packager.packing()),
        packed.parts(),
        packed.listing().save(store),
        exports.orElse(null),
        pins,
        linking,
        changes.changesDatabase(),
        log.warnings(),
        facts.save(store),
        patterns.unmatched(),
        noDeviceCode,
        LayerRecord.RULES);
  }

  /** Stores copied files, unless they hold a secret. */
  LayerRecord store(LayerDraft draft) throws IOException {
    SecretSearch search =
        secrets.search(List.of(), Optional.of(store.scratch()), "leave that file out of 'files'");
    return packager.write(sink -> draft.into(search.guard(sink)), draft.slicing(store.scratch()));
  }

  private Set<Name> foldersWithAttributes(Task task) throws IOException {
    List<Descriptor> listings = new ArrayList<>(List.of(indexes.base(task.base()).listing()));
    task.below().forEach(layer -> listings.add(layer.record().listing()));
    return indexes.foldersWithAttributes(listings);
  }
}
