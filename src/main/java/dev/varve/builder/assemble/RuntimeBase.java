package dev.varve.builder.assemble;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import com.google.common.base.Splitter;
import dev.varve.Varve;
import dev.varve.builder.copy.LayerDraft;
import dev.varve.builder.copy.StageTrees;
import dev.varve.builder.rootfs.FileIndexes;
import dev.varve.format.layer.ListedTree;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.BodySpool;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Globs;
import dev.varve.format.tar.Name;
import dev.varve.input.resolve.ResolvedBase;
import dev.varve.input.resolve.ResolvedImage;
import dev.varve.recipe.Layer;
import dev.varve.recipe.Position;
import dev.varve.recipe.Work;
import dev.varve.recipe.plan.Graph;
import dev.varve.recipe.plan.Node;
import dev.varve.storage.cache.Cache;
import dev.varve.storage.cache.LayerRecord;
import dev.varve.storage.cache.LayerResult;
import dev.varve.storage.cache.Packager;
import dev.varve.storage.progress.LayerReport;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.io.function.IOFunction;

/**
 * Fits what was built on one base onto the runtime base, and lends that the files which {@code
 * needed} may keep.
 */
public record RuntimeBase(
    ResolvedImage resolved, StageTrees trees, FileIndexes indexes, Packager packager) {
  /** The layer of the files that are taken from the build's base. */
  private static final String BORROWED = "base:needed";

  /** What describes the build's system, and would be false of the other. */
  private static final Globs NOT_LENT =
      Globs.parse(
          "/dev /etc/ld.so.cache /etc/ld.so.preload /etc/*-release /proc /run /sys /tmp /usr/lib/os-release /usr/lib/sysimage /usr/share/rpm /var");

  private static final List<String> SYSTEM_FOLDERS =
      List.of("/lib64", "/usr/lib64", "/lib/x86_64-linux-gnu", "/usr/lib/x86_64-linux-gnu");
  private static final String LOADER_SETTINGS = "/etc/ld.so.conf.d";

  /** The layers of the image, lowest first, given those that its recipe ships. */
  List<LayerResult> stack(List<LayerResult> shipped, Map<String, LayerResult> done)
      throws IOException {
    if (resolved.buildBase().isEmpty()) {
      return shipped;
    }
    ResolvedBase buildBase = resolved.buildBase().get().base();
    List<LayerResult> lenders =
        resolved.graph().lenders().stream().map(name -> requireNonNull(done.get(name))).toList();
    List<LayerResult> installed =
        shipped.stream()
            .filter(layer -> layer.node().isRuntimeTwin() && layer.record().changesDatabase())
            .toList();
    List<LayerResult> stack = new ArrayList<>();
    boolean borrows = !lenders.isEmpty() || shipped.stream().anyMatch(Thinner::keepsNeeded);
    for (LayerResult layer : shipped) {
      stack.add(
          layer.node().isRuntimeTwin() ? layer : moved(layer, List.copyOf(stack), borrows, done));
    }
    if (borrows) {
      stack.add(0, borrowed(buildBase, lenders, installed));
    }
    return stack;
  }

  /** A layer of the build, less its removals of what the runtime base never had. */
  private LayerResult moved(
      LayerResult layer, List<LayerResult> below, boolean borrows, Map<String, LayerResult> done)
      throws IOException {
    ResolvedBase buildBase = resolved.baseOf(layer.node());
    List<LayerResult> seen = seen(layer, done);
    Cache.Computation<LayerRecord> fit =
        () -> {
          Set<Name> placed = new HashSet<>();
          for (LayerResult original : seen) {
            if (!original.record().changesDatabase()
                && done.containsKey(original.name() + Graph.RUNTIME_SUFFIX)) {
              placed.addAll(indexes.listing(original.record()).names());
            }
          }
          MovedLayer moved =
              new MovedLayer(
                  layer,
                  indexes.listing(layer.record()),
                  trees.of(buildBase, seen),
                  trees.of(resolved.base(), below),
                  placed,
                  borrows);
          moved.requireFit();
          Set<Name> stray = moved.strayWhiteouts();
          return stray.isEmpty()
              ? layer.record()
              : packager.withoutWhiteouts(layer.record(), stray);
        };
    Digest key =
        Cache.key(
            "moved layer",
            layer.record(),
            layer.node().layer().output().runtime().stream().toList(),
            StageTrees.contents(buildBase, seen),
            StageTrees.contents(resolved.base(), below),
            borrows);
    return new LayerResult(
        layer.node(),
        layer.key(),
        packager.cache().computeIfAbsent(key, LayerRecord.class, fit, LayerRecord::blobs),
        layer.report());
  }

  /** The layers that one was built on. */
  static List<LayerResult> seen(LayerResult layer, Map<String, LayerResult> done) {
    return layer.node().sees().stream().map(name -> requireNonNull(done.get(name))).toList();
  }

  /** False if the layer's {@code runtime} patterns leave the file out. */
  static boolean mayShip(LayerResult layer, Name file) {
    return Thinner.keepsNeeded(layer)
        || layer.node().layer().output().runtime().stream()
            .allMatch(kept -> Globs.of(kept).matches(file));
  }

  /**
   * All that the build's base has and the runtime base lacks. It ships only as far as it is needed.
   */
  private LayerResult borrowed(
      ResolvedBase buildBase, List<LayerResult> lenders, List<LayerResult> installed)
      throws IOException {
    String searched = buildBase.config().environment().getOrDefault("LD_LIBRARY_PATH", "");
    Digest key =
        Cache.key(
            "borrowed files",
            StageTrees.contents(buildBase, lenders),
            StageTrees.contents(resolved.base(), installed),
            searched);
    LayerRecord files =
        packager
            .cache()
            .computeIfAbsent(
                key,
                LayerRecord.class,
                () ->
                    lacking(
                        trees.of(buildBase, lenders),
                        trees.of(resolved.base(), installed),
                        searched),
                LayerRecord::blobs);
    List<String> kept = new ArrayList<>(List.of(Layer.Output.NEEDED, LOADER_SETTINGS));
    lenders.forEach(layer -> kept.addAll(layer.node().layer().output().runtime().orElseThrow()));
    Layer layer =
        Layer.ofVarve(
            BORROWED,
            new Position(BORROWED, 0),
            /* ships= */ true,
            Work.NONE,
            new Layer.Output(List.of(), List.of(), Optional.of(kept), List.of(), Set.of()));
    LayerReport report =
        new LayerReport(
            BORROWED,
            false,
            LayerReport.UNCHANGED,
            true,
            files.content(),
            files.size(),
            Duration.ZERO,
            Optional.empty());
    return new LayerResult(
        new Node(layer, true, List.of(), List.of(), List.of()), key, files, report);
  }

  private LayerRecord lacking(ListedTree here, ListedTree there, String searched)
      throws IOException {
    // Two systems keep their own libraries in other folders, and one C library cannot serve the
    // other.
    Set<String> libraries =
        there.nodes().keySet().stream()
            .filter(RuntimeBase::isSystemLibrary)
            .map(Name::fileName)
            .collect(toSet());
    List<Name> names = new ArrayList<>();
    for (Name name : here.nodes().keySet()) {
      if (!NOT_LENT.matches(name)
          && !(isSystemLibrary(name) && libraries.contains(name.fileName()))
          && there.entry(there.resolve(name.parent()).resolve(name.last())).isEmpty()) {
        names.add(name);
      }
    }
    LayerDraft draft = new LayerDraft(there, Varve.EPOCH.getEpochSecond());
    try (BodySpool spool = new BodySpool(packager.store().scratch())) {
      IOFunction<Name, InputStream> bodies =
          here.open(names.stream().filter(name -> MovedLayer.isFile(here, name)).toList(), spool);
      for (Name name : names) {
        Name folder = draft.resolve(Name.ROOT, name.parent());
        if (draft.isFolder(folder)) {
          Entry entry = here.entry(name).orElseThrow().withName(folder.resolve(name.last()));
          draft.put(
              entry,
              here.inode(name),
              () ->
                  entry.type() == Entry.Type.FILE
                      ? bodies.apply(name)
                      : InputStream.nullInputStream());
        }
      }
      tellLoader(
          Stream.concat(Splitter.on(':').splitToStream(searched), SYSTEM_FOLDERS.stream()), draft);
      return packager.write(draft::into, draft.slicing(packager.store().scratch()));
    }
  }

  private static boolean isSystemLibrary(Name name) {
    return name.latin1().matches("(usr/)?lib(64|/x86_64-linux-gnu)?/[^/]*\\.so(\\.[^/]*)?");
  }

  /** No variable of the build's base ships, so the loader learns of its folders from a file. */
  private static void tellLoader(Stream<String> folders, LayerDraft draft) throws IOException {
    Name settings = draft.resolve(Name.ROOT, Name.of(LOADER_SETTINGS));
    byte[] text =
        folders
            .filter(folder -> folder.startsWith("/"))
            .distinct()
            .map(folder -> folder + "\n")
            .collect(joining())
            .getBytes(UTF_8);
    draft.makeFolders(settings, 0755, Optional.empty());
    draft.put(
        Entry.file(settings.resolve(Name.of("zz-build-base.conf")), 0644, text.length),
        text,
        () -> new ByteArrayInputStream(text));
  }
}
