package dev.varve.builder.slim;

import dev.varve.format.layer.Listing;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.gpu.elf.Cut;
import dev.varve.gpu.elf.DeviceCode;
import dev.varve.gpu.rocm.KernelFiles;
import dev.varve.gpu.rocm.Wanted;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Predicate;

/**
 * What is to happen to one layer or wheel for one list of GPUs.
 *
 * @param dropped the kernel files that leave it
 * @param libraries the files that may shrink
 * @param known the savings and notes that take no cutting to tell
 */
record CutPlan(
    Wanted wanted,
    SortedSet<Name> dropped,
    Map<Name, DeviceCode.Finding> libraries,
    List<Saving> known) {
  static CutPlan of(LayerSurvey survey, Wanted wanted, Predicate<Name> drop) {
    SortedSet<Name> dropped = new TreeSet<>();
    Map<Name, DeviceCode.Finding> libraries = new HashMap<>();
    List<Saving> known = new ArrayList<>();
    for (Listing.Item item : survey.listing().items()) {
      Entry entry = item.entry();
      Name name = entry.name();
      DeviceCode.Finding code = entry.type() == Entry.Type.FILE ? survey.code().get(name) : null;
      if (isFile(entry) && drop.test(name)) {
        dropped.add(name);
        Name folder =
            KernelFiles.library(name).map(KernelFiles.Library::folder).orElse(name.parent());
        known.add(new Saving(folder + "/", entry.size(), 0, null));
      } else if (code != null && Cut.mayShrink(code, wanted)) {
        libraries.put(name, code);
      } else if (code != null) {
        Cut.leftOver(code, wanted)
            .ifPresent(
                note -> known.add(new Saving(name.toString(), entry.size(), entry.size(), note)));
      }
    }
    return new CutPlan(wanted, dropped, libraries, known);
  }

  private static boolean isFile(Entry entry) {
    return !entry.type().isMarker() && entry.type() != Entry.Type.DIRECTORY;
  }

  boolean isEmpty() {
    return dropped.isEmpty() && libraries.isEmpty();
  }

  boolean drops(Entry entry) {
    return isFile(entry) && dropped.contains(entry.name());
  }

  boolean cuts(Entry entry) {
    return entry.type() == Entry.Type.FILE && libraries.containsKey(entry.name());
  }
}
