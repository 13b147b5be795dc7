package dev.varve.inspect;

import com.google.common.base.Splitter;
import dev.varve.format.tar.Bytes;
import dev.varve.gpu.elf.DeviceCode;
import dev.varve.gpu.elf.Elf;
import dev.varve.gpu.elf.Symbols;
import dev.varve.gpu.rocm.Target;
import dev.varve.gpu.rocm.Targets;
import java.util.Base64;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A {@link Binary} as {@link FileFacts} stores it. At most one of the last three is present. */
record StoredBinary(
    @Nullable Linkage linkage,
    @Nullable Names symbols,
    @Nullable Embedded embedded,
    @Nullable Targets standalone,
    @Nullable String unknown) {
  record Linkage(
      @Nullable String interpreter,
      @Nullable String soname,
      List<String> needed,
      List<String> rpath,
      List<String> runpath) {
    static Linkage of(Elf elf) {
      return new Linkage(
          elf.interpreter().orElse(null),
          elf.soname().orElse(null),
          elf.needed(),
          elf.rpath(),
          elf.runpath());
    }

    Elf elf() {
      Optional<String> loader = Optional.ofNullable(interpreter);
      return new Elf(Linker.X86_64, loader, Optional.ofNullable(soname), needed, rpath, runpath);
    }
  }

  /** The exports are in Base64. */
  record Names(
      String exports,
      List<String> imports,
      List<String> versions,
      Map<String, List<String>> neededVersions) {
    static Names of(Symbols symbols) {
      String exports = Base64.getEncoder().encodeToString(symbols.exports().toArray());
      return new Names(exports, symbols.imports(), symbols.versions(), symbols.neededVersions());
    }

    Symbols symbols() {
      Bytes hashes = Bytes.of(Base64.getDecoder().decode(exports));
      return new Symbols(hashes, imports, versions, neededVersions);
    }
  }

  /** Each key of {@code bundles} is a list of targets, joined by spaces. */
  record Embedded(Map<String, Integer> bundles, Map<String, Long> bytes) {
    static Embedded of(DeviceCode.Found code) {
      Embedded stored = new Embedded(new HashMap<>(), new HashMap<>());
      code.bundles().forEach((targets, count) -> stored.bundles.put(targets.join(" "), count));
      code.bytes().forEach((target, size) -> stored.bytes.put(target.toString(), size));
      return stored;
    }

    DeviceCode.Found code() {
      DeviceCode.Found code = new DeviceCode.Found(new LinkedHashMap<>(), new TreeMap<>());
      bundles.forEach((names, count) -> code.bundles().put(targets(names), count));
      bytes.forEach((target, size) -> code.bytes().put(Target.parse(target), size));
      return code;
    }

    private static Targets targets(String names) {
      return new Targets(
          Splitter.on(' ').omitEmptyStrings().splitToStream(names).map(Target::parse).toList());
    }
  }

  static StoredBinary of(Binary binary) {
    DeviceCode.Finding code = binary.code();
    return new StoredBinary(
        binary.hostLinkage().map(Linkage::of).orElse(null),
        binary.symbols().map(Names::of).orElse(null),
        code instanceof DeviceCode.Found found ? Embedded.of(found) : null,
        code instanceof DeviceCode.Standalone object ? object.targets() : null,
        code instanceof DeviceCode.Unknown unreadable ? unreadable.reason() : null);
  }

  Binary binary() {
    return new Binary(
        code(),
        Optional.ofNullable(linkage).map(Linkage::elf),
        Optional.ofNullable(symbols).map(Names::symbols));
  }

  private DeviceCode.Finding code() {
    if (embedded != null) {
      return embedded.code();
    }
    if (standalone != null) {
      return new DeviceCode.Standalone(standalone);
    }
    return unknown == null ? new DeviceCode.None() : new DeviceCode.Unknown(unknown);
  }
}
