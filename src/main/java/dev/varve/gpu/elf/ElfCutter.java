package dev.varve.gpu.elf;

import dev.varve.gpu.elf.Splice.Edit;
import dev.varve.gpu.elf.Splice.Piece;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Cuts the bundles of one ELF file. They are packed at the front of their section if every pointer
 * to them is known, and otherwise each stays at its address. What is freed at the section's end
 * leaves the file if {@link ElfGap} can arrange that, and is otherwise zeroed.
 */
final class ElfCutter {
  private ElfCutter() {}

  /** None if there is nothing to cut. */
  static List<Edit> edits(Region file, BundleCutter cutter) throws IOException {
    Optional<FatBinary> found = FatBinary.in(file);
    if (found.isEmpty()) {
      return List.of();
    }
    FatBinary fat = found.get();
    List<List<Piece>> bundles = new ArrayList<>();
    boolean changed = false;
    for (FatBinary.Placed placed : fat.bundles()) {
      Region old = fat.contents(placed);
      Optional<List<Piece>> cut = cutter.cut(old, placed.bundle());
      changed |= cut.isPresent();
      bundles.add(cut.orElse(List.of(Piece.of(old))));
    }
    return changed ? edits(fat, bundles) : List.of();
  }

  private static List<Edit> edits(FatBinary fat, List<List<Piece>> bundles) throws IOException {
    BundlePointers pointers = new BundlePointers(fat);
    List<Piece> section = new ArrayList<>();
    long[] offsets = new long[bundles.size()];
    long free = 0;
    for (int i = 0; i < offsets.length; i++) {
      long old = fat.bundles().get(i).offset();
      offsets[i] = pointers.bundlesMayMove() && i > 0 ? BundleCutter.align(free, old) : old;
      section.add(Piece.zeros(offsets[i] - free));
      section.addAll(bundles.get(i));
      free = offsets[i] + Piece.total(bundles.get(i));
    }

    List<Edit> edits = new ArrayList<>();
    long file = fat.elf().whole().start();
    for (BundlePointers.Word word : pointers.addresses()) {
      edits.add(Edit.word(file + word.offset(), fat.section().address() + offsets[word.bundle()]));
    }
    for (BundlePointers.Word word : pointers.sizes()) {
      edits.add(Edit.word(file + word.offset(), Piece.total(bundles.get(word.bundle()))));
    }

    // The runtime copies a bundle's first page whatever its length, so that page must stay mapped.
    long used = Math.max(free, offsets[offsets.length - 1] + BundleCutter.PAGE);
    Optional<ElfGap> gap = ElfGap.after(fat, used);
    long room = gap.map(ElfGap::end).orElse(fat.end()) - fat.section().offset();
    section.add(Piece.zeros(room - gap.map(ElfGap::size).orElse(0L) - free));
    edits.add(new Edit(fat.contents().start(), room, section));
    if (gap.isPresent()) {
      edits.addAll(gap.get().headerEdits());
    }
    return edits;
  }
}
