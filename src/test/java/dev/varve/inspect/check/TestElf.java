package dev.varve.inspect.check;

import static dev.varve.testing.TestImage.file;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.testing.TestImage;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Programs and libraries that have only what the loader searches by. */
final class TestElf {
  static final String LOADER = "/lib64/ld-linux-x86-64.so.2";

  private TestElf() {}

  static TestImage.Member program(String path, String... tags) {
    return file(path, elf(LOADER, tags));
  }

  static TestImage.Member library(String path, String... tags) {
    return file(path, elf("", tags));
  }

  /** The least x86-64 ELF file that has an interpreter, and tags such as "needs libc.so.6". */
  private static byte[] elf(String interpreter, String... tags) {
    int dynamic = 256;
    int strings = 512;
    ByteBuffer file = ByteBuffer.allocate(1024).order(ByteOrder.LITTLE_ENDIAN);
    file.put("\177ELF\2\1".getBytes(UTF_8)).putShort(18, (short) 62);
    file.putLong(32, 64).putShort(56, (short) 3);
    file.putInt(64, 1).putLong(64 + 32, file.capacity());
    file.putInt(120, 2).putLong(120 + 8, dynamic).putLong(120 + 32, strings - dynamic);
    file.putInt(176, 3).putLong(176 + 8, strings).putLong(176 + 32, interpreter.length());
    StringBuilder table = new StringBuilder(interpreter).append('\0');
    file.position(dynamic).putLong(5).putLong(strings);
    for (String tag : tags) {
      file.putLong(tag.startsWith("needs") ? 1 : tag.startsWith("rpath") ? 15 : 29);
      file.putLong(table.length());
      table.append(tag.substring(tag.indexOf(' ') + 1)).append('\0');
    }
    return file.put(strings, table.toString().getBytes(UTF_8)).array();
  }
}
