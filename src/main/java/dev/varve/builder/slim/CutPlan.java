package dev.varve.builder.slim;

import dev.varve.format.layer.Listing;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.gpu.elf.Cut;
import dev.varve.gpu.elf.DeviceCode;
import dev.varve.gpu.rocm.KernelFiles;
import dev.varve.gpu.rocm.Wanted;
import dev.varve.inspect.Binary;
import dev.varve.inspect.LayerIndex;
import dev.varve.inspect.Wheels;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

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
  static CutPlan of(LayerIndex survey, Wanted wanted, Predicate<Name> drop) {
    SortedSet<Name> dropped = new TreeSet<>();
    Map<Name, DeviceCode.Finding> libraries = new HashMap<>();
    List<Saving> known = new ArrayList<>();
    for (Listing.Item item : survey.listing().items()) {
      Entry entry = item.entry();
      Name name = entry.name();
      DeviceCode.Finding code = entry.type() == Entry.Type.FILE ? code(survey, name) : null;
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

  /** What a file holds that could be cut, or might. */
  static DeviceCode.@Nullable Finding code(LayerIndex layer, Name name) {
    Binary binary = Wheels.is(name) ? null : layer.facts().binaries().get(name);
    DeviceCode.Finding code = binary == null ? null : binary.code();
    return code instanceof DeviceCode.None || code instanceof DeviceCode.Standalone ? null : code;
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
