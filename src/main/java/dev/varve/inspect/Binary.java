package dev.varve.inspect;

import dev.varve.elf.DeviceCode;
import dev.varve.elf.Elf;
import dev.varve.elf.MalformedException;
import java.io.IOException;
import java.nio.channels.SeekableByteChannel;
import java.util.Optional;

/** The GPU code and dynamic linking information of an ELF file or a static library. */
public record Binary(DeviceCode.Finding code, Optional<Elf> linkage) {
  /** A file whose device code has not been looked for. */
  static Binary linked(Optional<Elf> linkage) {
    return new Binary(new DeviceCode.None(), linkage);
  }

  /** The linkage, if the file is for the processor that images are for. */
  public Optional<Elf> hostLinkage() {
    return linkage.filter(elf -> elf.abi().equals(Linker.X86_64));
  }

  static Binary read(SeekableByteChannel file) throws IOException {
    DeviceCode.Finding code = DeviceCode.read(file);
    try {
      return new Binary(code, Elf.read(file));
    } catch (MalformedException e) {
      return new Binary(new DeviceCode.Unknown(String.valueOf(e.getMessage())), Optional.empty());
    }
  }
}
