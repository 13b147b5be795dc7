package dev.varve.sandbox;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.MediaTypes;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.format.tar.TarWriter;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;

/** A layer whose /bin/sh only exits, with which to try an engine when there is no image at hand. */
public final class TrialLayer {
  private static final int HEADERS = 64 + 56;
  private static final long ADDRESS = 0x400000;

  /** mov eax, 60 (exit); xor edi, edi; syscall. */
  private static final byte[] CODE = HexFormat.of().parseHex("b83c00000031ff0f05");

  private TrialLayer() {}

  public static RootfsLayer create() throws IOException {
    byte[] program = program();
    ByteArrayOutputStream tar = new ByteArrayOutputStream();
    try (TarWriter writer = new TarWriter(tar)) {
      writer.addFolder("bin");
      writer.add(
          Entry.file(Name.of("bin/sh"), 0755, program.length), new ByteArrayInputStream(program));
    }
    Descriptor blob = Descriptor.of(MediaTypes.LAYER, tar.toByteArray());
    return new RootfsLayer(blob, blob.digest(), any -> new ByteArrayInputStream(tar.toByteArray()));
  }

  /** A static ELF executable for x86-64, whose one segment is the whole file: see elf(5). */
  private static byte[] program() {
    ByteBuffer file = ByteBuffer.allocate(HEADERS + CODE.length).order(ByteOrder.LITTLE_ENDIAN);
    file.put("\177ELF\2\1\1".getBytes(ISO_8859_1)).position(16);
    file.putShort((short) 2).putShort((short) 62).putInt(1); // type, machine, version
    file.putLong(ADDRESS + HEADERS).putLong(64).putLong(0).putInt(0); // entry, tables, flags
    file.putShort((short) 64).putShort((short) 56).putShort((short) 1).position(64);
    file.putInt(1).putInt(5).putLong(0).putLong(ADDRESS).putLong(ADDRESS); // load, read and run
    file.putLong(file.capacity()).putLong(file.capacity()).putLong(4096);
    return file.put(CODE).array();
  }
}
