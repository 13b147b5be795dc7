package dev.varve.inspect;

import dev.varve.gpu.elf.DeviceCode;
import dev.varve.gpu.elf.Elf;
import dev.varve.gpu.elf.MalformedException;
import dev.varve.gpu.elf.Symbols;
import java.io.IOException;
import java.nio.channels.SeekableByteChannel;
import java.util.Optional;

/**
 * The GPU code and dynamic linking information of an ELF file, a static library or a wheel.
 *
 * @param symbols absent where they cannot be read
 */
public record Binary(DeviceCode.Finding code, Optional<Elf> linkage, Optional<Symbols> symbols) {
  /** A file that the loader has nothing to do with. */
  static Binary unlinked(DeviceCode.Finding code) {
    return new Binary(code, Optional.empty(), Optional.empty());
  }

  /** The linkage, if the file is for the processor that images are for. */
  public Optional<Elf> hostLinkage() {
    return linkage.filter(elf -> elf.abi().equals(Linker.X86_64));
  }

  static Binary read(SeekableByteChannel file) throws IOException {
    DeviceCode.Finding code = DeviceCode.read(file);
    try {
      Optional<Elf> linkage = Elf.read(file);
      return new Binary(code, linkage, linkage.isPresent() ? Symbols.read(file) : Optional.empty());
    } catch (MalformedException e) {
      return unlinked(new DeviceCode.Unknown(String.valueOf(e.getMessage())));
    }
  }

  boolean tellsNothing() {
    return code instanceof DeviceCode.None && linkage.isEmpty();
  }
}
