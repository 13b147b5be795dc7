package dev.varve.gpu.elf;

import dev.varve.gpu.rocm.Target;
import dev.varve.gpu.rocm.Targets;
import dev.varve.gpu.rocm.Wanted;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.SeekableByteChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A program, library or object file with the code of unwanted GPUs cut out. Every result has been
 * read back, and a file that is not understood stays whole.
 */
public final class Cut {
  /** Enters the key of a cached cut. Raise it whenever the same file would give other bytes. */
  public static final int RULES = 2;

  private final Region bytes;
  private final boolean changed;
  private final Optional<String> note;

  private Cut(Region bytes, boolean changed, Optional<String> note) {
    this.bytes = bytes;
    this.changed = changed;
    this.note = note;
  }

  /**
   * Cuts any file. Damage is a note; only a failure of the channels is thrown. The result reads
   * from both of them, and is good for as long as they do not change.
   *
   * @param code what {@link DeviceCode#read} found in the file
   * @param scratch a file to which recompressed bundles are appended
   */
  public static Cut of(
      SeekableByteChannel file, DeviceCode.Finding code, Wanted wanted, SeekableByteChannel scratch)
      throws IOException {
    Region whole = Region.of(file);
    if (!mayShrink(code, wanted)) {
      return new Cut(whole, false, leftOver(code, wanted));
    }
    try {
      BundleCutter cutter = new BundleCutter(wanted, scratch);
      List<Splice.Edit> edits =
          whole.startsWith(StaticLibrary.MAGIC)
              ? ArchiveCutter.edits(whole, cutter)
              : ElfCutter.edits(whole, cutter);
      if (edits.isEmpty()) {
        return new Cut(whole, false, leftOver(code, wanted));
      }
      Splice result = new Splice(whole, edits);
      new ReadBack(wanted).check(whole, Region.of(result));
      if (!(DeviceCode.read(result) instanceof DeviceCode.Found left)) {
        throw ReadBack.differs("its device code");
      }
      return new Cut(Region.of(result), true, leftOver(left, wanted));
    } catch (MalformedException e) {
      return new Cut(whole, false, Optional.of(String.valueOf(e.getMessage())));
    }
  }

  /** Whether a file holds any code that is not wanted. */
  public static boolean mayShrink(DeviceCode.Finding code, Wanted wanted) {
    return code instanceof DeviceCode.Found found
        && found.bundles().keySet().stream().anyMatch(built -> !wanted.keptOf(built).equals(built));
  }

  /** Why a file that is cut as far as it can be still holds other GPUs' code. */
  public static Optional<String> leftOver(DeviceCode.Finding code, Wanted wanted) {
    if (code instanceof DeviceCode.Unknown unknown) {
      return Optional.of(unknown.reason());
    }
    return code instanceof DeviceCode.Found found ? leftOver(found, wanted) : Optional.empty();
  }

  private static Optional<String> leftOver(DeviceCode.Found code, Wanted wanted) {
    Targets lacking = Targets.NONE;
    Targets instead = Targets.NONE;
    Targets unwanted = Targets.NONE;
    int count = 0;
    for (Map.Entry<Targets, Integer> kind : code.bundles().entrySet()) {
      Targets built = kind.getKey();
      if (!built.isEmpty() && !wanted.lackingIn(built).isEmpty()) {
        lacking = lacking.plus(wanted.lackingIn(built));
        instead = instead.plus(built);
        count += kind.getValue();
      }
      List<Target> kept = wanted.keptOf(built).list();
      unwanted = unwanted.plus(built.filter(target -> !kept.contains(target)));
    }
    List<String> notes = new ArrayList<>();
    if (count > 0) {
      String part =
          count == code.bundleCount()
              ? ""
              : " in %d of its %d bundles".formatted(count, code.bundleCount());
      notes.add("it has no code for %s%s, only for %s".formatted(lacking, part, instead));
    }
    if (!unwanted.isEmpty()) {
      notes.add(
          "its code for "
              + unwanted
              + " is not linked yet (-fgpu-rdc), is OpenMP's, or is compressed too well to shrink");
    }
    return notes.isEmpty() ? Optional.empty() : Optional.of(String.join("; ", notes));
  }

  public boolean changed() {
    return changed;
  }

  public long size() {
    return bytes.size();
  }

  /** Why some or all of other GPUs' code stays. */
  public Optional<String> note() {
    return note;
  }

  public InputStream open() {
    return bytes.stream();
  }
}
