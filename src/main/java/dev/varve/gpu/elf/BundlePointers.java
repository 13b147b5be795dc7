package dev.varve.gpu.elf;

import dev.varve.gpu.elf.ElfFile.Section;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The words of an ELF file that hold a bundle's address or size. A program hands each bundle to the
 * runtime through a wrapper of 24 bytes, whose pointer is set by a relocation's addend, through a
 * symbol (with -fgpu-rdc), or stands in place (with RELR, and in programs at a fixed address).
 */
final class BundlePointers {
  private static final String WRAPPERS = ".hipFatBinSegment";

  /** "FPIH", and version 1. */
  private static final long WRAPPER_START = 0x1_4849_5046L;

  private static final int EM_X86_64 = 62;
  private static final int R_X86_64_64 = 1;
  private static final int R_X86_64_RELATIVE = 8;
  private static final int SHT_SYMTAB = 2;
  private static final int SHT_RELA = 4;
  private static final int SHT_DYNSYM = 11;
  private static final int SHF_ALLOC = 2;
  private static final int SHN_LORESERVE = 0xff00;
  private static final int STT_OBJECT = 1;
  private static final int STT_SECTION = 3;

  /** Symbols and relocations are of one size. */
  private static final int ROW = 24;

  /** The word at an offset in the ELF file, which is about the bundle of this number. */
  record Word(long offset, int bundle) {}

  private final FatBinary fat;
  private final Map<Long, Integer> bundleAt = new HashMap<>();
  private final List<Word> addresses = new ArrayList<>();
  private final List<Word> sizes = new ArrayList<>();
  private final Set<Long> wrapperSlots = new HashSet<>();
  private final Map<Long, Integer> dynamicSymbols = new HashMap<>();
  private final Set<Integer> registered = new HashSet<>();

  BundlePointers(FatBinary fat) throws IOException {
    this.fat = fat;
    fat.bundles()
        .forEach(one -> bundleAt.put(fat.section().address() + one.offset(), bundleAt.size()));
    boolean linked = !fat.elf().isRelocatable() && fat.elf().machine() == EM_X86_64;
    List<Section> relocations = new ArrayList<>();
    long unread = fat.elf().whole().size();
    for (Section section : fat.sections()) {
      if (section.type() == SHT_SYMTAB || section.type() == SHT_DYNSYM) {
        symbols(section);
      } else if (linked && section.name().equals(WRAPPERS)) {
        wrappers(section);
      } else if (linked && section.type() == SHT_RELA && (section.flags() & SHF_ALLOC) != 0) {
        relocations.add(section);
      } else {
        continue;
      }
      unread -= fat.elf().contents(section).size();
      if (unread < 0) {
        throw new MalformedException("its tables overlap");
      }
    }
    for (Section section : relocations) {
      relocations(section);
    }
  }

  List<Word> addresses() {
    return addresses;
  }

  /** The sizes of the symbols that name bundles. */
  List<Word> sizes() {
    return sizes;
  }

  /** A bundle that no wrapper leads to is reached in some other way, which nothing records. */
  boolean bundlesMayMove() {
    return registered.size() == fat.bundles().size();
  }

  private void symbols(Section section) throws IOException {
    Region table = fat.elf().contents(section);
    for (long at = 0; at + ROW <= table.size(); at += ROW) {
      ByteBuffer symbol = table.read(at, ROW);
      if (isOfBundle(symbol)) {
        int bundle = point(section.offset() + at + 8, symbol.getLong(8));
        if (symbol.getLong(16) != 0) {
          sizes.add(new Word(section.offset() + at + 16, bundle));
        }
        if (section.type() == SHT_DYNSYM) {
          dynamicSymbols.put(at / ROW, bundle);
        }
      }
    }
  }

  /** patchelf 0.18 may garble the section of a symbol, so in a linked file its address decides. */
  private boolean isOfBundle(ByteBuffer symbol) {
    int index = Short.toUnsignedInt(symbol.getShort(6));
    int type = symbol.get(4) & 0xf;
    boolean named = index == fat.section().index() && type != STT_SECTION;
    if (fat.elf().isRelocatable()) {
      return named;
    }
    boolean data = type == STT_OBJECT && index != 0 && index < SHN_LORESERVE;
    return (named || data) && isInside(symbol.getLong(8));
  }

  private void wrappers(Section section) throws IOException {
    Region table = fat.elf().contents(section);
    for (long at = 0; at + ROW <= table.size(); at += Long.BYTES) {
      ByteBuffer wrapper = table.read(at, ROW);
      if (wrapper.getLong(0) == WRAPPER_START) {
        wrapperSlots.add(section.address() + at + 8);
        if (isInside(wrapper.getLong(8))) {
          registered.add(point(section.offset() + at + 8, wrapper.getLong(8)));
        }
      }
    }
  }

  private void relocations(Section section) throws IOException {
    Region table = fat.elf().contents(section);
    for (long at = 0; at + ROW <= table.size(); at += ROW) {
      ByteBuffer relocation = table.read(at, ROW);
      long slot = relocation.getLong(0);
      int type = relocation.getInt(8);
      long addend = relocation.getLong(16);
      Integer bundle = dynamicSymbols.get(Integer.toUnsignedLong(relocation.getInt(12)));
      if (isInside(slot) || (bundle != null && addend != 0)) {
        throw pointsInside();
      }
      if (type == R_X86_64_RELATIVE && isInside(addend)) {
        bundle = point(section.offset() + at + 16, addend);
      } else if (type != R_X86_64_64) {
        continue;
      }
      if (bundle != null && wrapperSlots.contains(slot)) {
        registered.add(bundle);
      }
    }
  }

  private boolean isInside(long address) {
    return Long.compareUnsigned(address - fat.section().address(), fat.section().size()) < 0;
  }

  private int point(long offset, long address) throws MalformedException {
    Integer bundle = bundleAt.get(address);
    if (bundle == null) {
      throw pointsInside();
    }
    addresses.add(new Word(offset, bundle));
    return bundle;
  }

  private static MalformedException pointsInside() {
    return new MalformedException("a symbol or relocation points into the middle of a bundle");
  }
}
