package dev.varve.gpu.elf;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.gpu.rocm.Targets;
import dev.varve.testing.Fixtures;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.zip.DeflaterOutputStream;
import org.apache.commons.compress.utils.SeekableInMemoryByteChannel;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DeviceCodeTest {
  @ParameterizedTest
  @CsvSource({
    "libgfx906.so, gfx906, 1",
    "libstatic.a, gfx90a:xnack+ gfx90a:xnack- gfx1100, 2",
    "rdc.o, gfx1030 gfx1100, 1",
    "new-driver.o, gfx1030 gfx1100, 1",
    "libclang23-rdc.a, gfx1030 gfx1100, 1",
    "libclang23.so, gfx90a gfx1100, 2",
    "compressed-v1.o, gfx906, 2",
    "libcompressed-v2.so, gfx942 gfx1201, 2",
    "libcompressed-v3.so, gfx942 gfx1201, 2",
    "libgeneric.so, gfx11-generic, 1"
  })
  void readsWhatCompilersWrite(String file, String targets, int bundles) throws IOException {
    byte[] bytes = fixture(file);
    DeviceCode.Found found = (DeviceCode.Found) read(bytes);

    assertThat(found.targets().join(" ")).isEqualTo(targets);
    assertThat(found.bundleCount()).isEqualTo(bundles);
    assertThat(found.bytes().values()).allMatch(size -> size > 100 && size < bytes.length);
  }

  @Test
  void agreesWithRocObjLs() throws IOException {
    List<String> listed =
        text(fixture("libtwo.roc-obj-ls.txt"))
            .lines()
            .filter(line -> line.contains("amdhsa--"))
            .map(line -> line.replaceFirst(".*amdhsa--", ""))
            .toList();
    DeviceCode.Found found = (DeviceCode.Found) read(fixture("libtwo.so"));

    assertThat(found.targets().names()).hasSameElementsAs(listed);
    assertThat(found.bundleCount() * found.targets().list().size()).isEqualTo(listed.size());
  }

  /** Debian's compilers all choose zstd, so this packs one of their bundles with zlib. */
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void readsZlibInEveryVersion(int version) throws IOException {
    byte[] library = fixture("libgfx906.so");
    byte[] plain = Arrays.copyOfRange(library, text(library).indexOf(Bundle.MAGIC), library.length);
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    try (DeflaterOutputStream zlib = new DeflaterOutputStream(packed)) {
      zlib.write(plain);
    }
    ByteBuffer out = ByteBuffer.allocate(2 * plain.length).order(ByteOrder.LITTLE_ENDIAN);
    for (int copy = 0; copy < 2; copy++) {
      out.put("CCOB".getBytes(ISO_8859_1)).putShort((short) version).putShort((short) 0);
      switch (version) {
        case 1 -> out.putInt(plain.length);
        case 2 -> out.putInt(24 + packed.size()).putInt(plain.length);
        default -> out.putLong(32 + packed.size()).putLong(plain.length);
      }
      out.putLong(0).put(packed.toByteArray());
    }

    DeviceCode.Found found = (DeviceCode.Found) read(archive("bundles.o/", "", out.array()));

    assertThat(found.bundles()).containsOnlyKeys(Targets.parse("gfx906")).containsValue(2);
  }

  @Test
  void readsBsdArchives() throws IOException {
    assertThat(read(archive("#1/8", "kernel.o", fixture("rdc.o"))))
        .isInstanceOf(DeviceCode.Found.class);
  }

  @Test
  void tellsFilesThatAreNotHeldToTargets() throws IOException {
    assertThat(read(fixture("bare.hsaco")))
        .isEqualTo(new DeviceCode.Standalone(Targets.parse("gfx906")));
    assertThat(read(fixture("libtwo.debug"))).isEqualTo(new DeviceCode.None());
    assertThat(read(fixture("kernel.hip"))).isEqualTo(new DeviceCode.None());
    assertThat(read(new byte[0])).isEqualTo(new DeviceCode.None());
  }

  @ParameterizedTest
  @CsvSource({"49, gfx1250", "eb, gfx1250-strict", "5b, gfx12-5-generic"})
  void readsTheMachineOfACodeObject(String machine, String target) throws IOException {
    byte[] code = fixture("bare.hsaco");
    code[48] = (byte) Integer.parseInt(machine, 16);

    assertThat(read(code)).isEqualTo(new DeviceCode.Standalone(Targets.parse(target)));
  }

  @Test
  void neverPassesAFileThatWasCutShort() throws IOException {
    byte[] library = fixture("libtwo.so");
    for (int length = 4; length < library.length; length += 97) {
      assertThat(read(Arrays.copyOf(library, length))).isInstanceOf(DeviceCode.Unknown.class);
    }
  }

  @Test
  void saysWhyItCannotTell() throws IOException {
    byte[] newer = fixture("libcompressed-v3.so");
    newer[text(newer).lastIndexOf("CCOB") + 4] = 4;
    byte[] garbled = fixture("libcompressed-v2.so");
    Arrays.fill(
        garbled, text(garbled).indexOf("CCOB") + 28, text(garbled).indexOf("CCOB") + 99, (byte) -1);
    byte[] secondBundleLost = fixture("libtwo.so");
    secondBundleLost[text(secondBundleLost).lastIndexOf(Bundle.MAGIC)] = 'x';
    byte[] stripped = fixture("libtwo.so");
    Arrays.fill(stripped, 40, 48, (byte) 0);
    byte[] bitcode = "BC\300\336 __hipRegisterFatBinary".getBytes(ISO_8859_1);

    assertThat(reason(newer)).contains("format version 4");
    assertThat(reason(garbled)).contains("a compressed bundle is damaged");
    assertThat(reason(secondBundleLost)).contains("expected an offload bundle");
    assertThat(reason(stripped)).contains("section table has been stripped");
    assertThat(reason(archive("lto.o/", "", bitcode))).contains("-flto");
    assertThat(reason("!<thin>\n".getBytes(ISO_8859_1))).contains("thin archive");
  }

  @Test
  void readsWhatTheLoaderReads() throws IOException {
    Elf modern = Elf.read(new SeekableInMemoryByteChannel(fixture("libtwo.so"))).orElseThrow();
    Elf old = Elf.read(new SeekableInMemoryByteChannel(fixture("libgfx906.so"))).orElseThrow();

    assertThat(modern.soname()).contains("libtwo.so");
    assertThat(modern.needed()).contains("libamdhip64.so.5", "libc.so.6");
    assertThat(modern.runpath()).contains("$ORIGIN/../deps");
    assertThat(modern.rpath()).isEmpty();
    assertThat(old.rpath()).contains("/opt/old/lib");
    for (String unlinked : List.of("rdc.o", "libtwo.debug", "bare.hsaco", "libstatic.a")) {
      assertThat(Elf.read(new SeekableInMemoryByteChannel(fixture(unlinked)))).isEmpty();
    }
  }

  private static byte[] archive(String name, String longName, byte[] member) {
    String body = longName + text(member);
    return "!<arch>\n%-48s%-10d`\n%s".formatted(name, body.length(), body).getBytes(ISO_8859_1);
  }

  private static String reason(byte[] file) throws IOException {
    return ((DeviceCode.Unknown) read(file)).reason();
  }

  private static DeviceCode.Finding read(byte[] file) throws IOException {
    return DeviceCode.read(new SeekableInMemoryByteChannel(file));
  }

  private static byte[] fixture(String name) throws IOException {
    return Fixtures.read("rocm/" + name);
  }

  private static String text(byte[] bytes) {
    return new String(bytes, ISO_8859_1);
  }
}
