package dev.varve.builder.slim;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import dev.varve.VarveException;
import dev.varve.format.layer.Listing;
import dev.varve.format.layer.Tree;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.gpu.elf.DeviceCode;
import dev.varve.gpu.rocm.KernelFiles;
import dev.varve.gpu.rocm.Target;
import dev.varve.gpu.rocm.Targets;
import dev.varve.gpu.rocm.Wanted;
import dev.varve.inspect.LayerIndex;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Predicate;

/** The surveyed layers of an image, laid over each other. It decides what leaves each of them. */
final class SurveyedLayers {
  private final List<LayerIndex> layers;
  private final Tree tree = new Tree();
  private final List<Entry> links = new ArrayList<>();
  private final SortedSet<String> slices = new TreeSet<>();
  private final SetMultimap<Name, String> slicesByLibrary = HashMultimap.create();
  private Targets embedded = Targets.NONE;

  SurveyedLayers(List<LayerIndex> layers) {
    this.layers = layers;
    for (int i = 0; i < layers.size(); i++) {
      tree.apply(layers.get(i).listing(), i);
      layers.get(i).listing().items().stream()
          .map(Listing.Item::entry)
          .filter(entry -> entry.type() == Entry.Type.HARDLINK)
          .forEach(links::add);
    }
    for (Name name : tree.flattened().files()) {
      KernelFiles.slice(name).ifPresent(slice -> addSlice(name, slice));
    }
    for (int i = 0; i < layers.size(); i++) {
      for (Name file : new TreeSet<>(layers.get(i).facts().binaries().keySet())) {
        if (CutPlan.code(layers.get(i), file) instanceof DeviceCode.Found found
            && isVisible(file, i)) {
          embedded = embedded.plus(found.targets());
        }
      }
    }
  }

  private void addSlice(Name name, String slice) {
    slices.add(slice);
    KernelFiles.library(name).ifPresent(library -> slicesByLibrary.put(library.folder(), slice));
  }

  private boolean isVisible(Name name, int layer) {
    Tree.Node node = tree.nodes().get(tree.place(name));
    return node != null && node.layer() == layer;
  }

  boolean hasDeviceCode() {
    return !slices.isEmpty() || !embedded.isEmpty();
  }

  /** Fails for a GPU that nothing here has code for, as a mistyped one. */
  void require(Wanted wanted, String what) {
    List<Target> noFiles = wanted.lackingIn(slices).list();
    Targets lacking = wanted.lackingIn(embedded).filter(noFiles::contains);
    if (!lacking.isEmpty()) {
      SortedSet<String> all = new TreeSet<>(slices);
      all.addAll(embedded.names());
      throw new VarveException(
          "%s has no code for %s; it has %s"
              .formatted(
                  what, lacking, all.isEmpty() ? "none for any AMD GPU" : String.join(", ", all)));
    }
  }

  /** One plan for each layer. */
  List<CutPlan> plan(Wanted wanted) {
    Set<Name> spared = spared(wanted);
    Predicate<Name> drop = name -> isSurplus(name, wanted) && !spared.contains(tree.place(name));
    return layers.stream().map(layer -> CutPlan.of(layer, wanted, drop)).toList();
  }

  /** A note for each library that keeps all its kernel files, for want of the right ones. */
  List<Saving> notes(Wanted wanted) {
    List<Saving> notes = new ArrayList<>();
    for (Name folder : slicesByLibrary.keySet()) {
      Targets lacking = lackingIn(folder, wanted);
      if (!lacking.isEmpty()) {
        String others = String.join(", ", new TreeSet<>(slicesByLibrary.get(folder)));
        String note = "it has no kernels for %s, only for %s".formatted(lacking, others);
        notes.add(new Saving(folder + "/", 0, 0, note));
      }
    }
    return notes;
  }

  private Targets lackingIn(Name folder, Wanted wanted) {
    return wanted.lackingIn(slicesByLibrary.get(folder));
  }

  private boolean isSurplus(Name name, Wanted wanted) {
    Predicate<Name> lacksWanted =
        folder -> slicesByLibrary.containsKey(folder) && !lackingIn(folder, wanted).isEmpty();
    return KernelFiles.slice(name)
            .filter(slice -> !KernelFiles.serves(slice, wanted.all()))
            .isPresent()
        && KernelFiles.library(name).map(KernelFiles.Library::folder).filter(lacksWanted).isEmpty();
  }

  /** What links that stay lead to. People link one GPU's kernels under the name of its sibling. */
  private Set<Name> spared(Wanted wanted) {
    Set<Name> spared = new HashSet<>();
    Predicate<Name> stays = name -> !isSurplus(name, wanted) || spared.contains(tree.place(name));
    int known;
    do {
      known = spared.size();
      links.stream()
          .filter(link -> stays.test(link.name()))
          .forEach(link -> spared.add(tree.place(link.hardlinkTarget())));
      for (Name link : tree.symlinks()) {
        for (Name reached : stays.test(link) ? tree.route(link) : List.<Name>of()) {
          if (isSurplus(reached, wanted) && spared.add(reached)) {
            spared.addAll(tree.nodes().subMap(reached, reached.afterContents()).keySet());
          }
        }
      }
    } while (spared.size() > known);
    return spared;
  }
}
