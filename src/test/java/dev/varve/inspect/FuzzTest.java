package dev.varve.inspect;

import static dev.varve.testing.TestImage.bodiless;
import static dev.varve.testing.TestImage.file;
import static dev.varve.testing.TestImage.hardlink;
import static dev.varve.testing.TestImage.symlink;
import static dev.varve.testing.TestImage.tar;
import static dev.varve.testing.TestImage.whiteout;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.VarveException;
import dev.varve.format.compress.DamagedArchiveException;
import dev.varve.format.tar.Bytes;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.format.tar.TarReader;
import dev.varve.gpu.elf.Cut;
import dev.varve.gpu.elf.DeviceCode;
import dev.varve.gpu.rocm.Targets;
import dev.varve.gpu.rocm.Wanted;
import dev.varve.testing.Fixtures;
import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.IOException;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.commons.compress.utils.SeekableInMemoryByteChannel;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs Jazzer on the readers of untrusted bytes, each in a JVM with a small heap. Anything but the
 * reader's own error fails, and so does an input that takes long or exhausts the heap.
 *
 * <p>For a longer hunt: {@code mvn test -Dtest=FuzzTest -Dfuzz.runs=5000000 -Dfuzz.seed=7}.
 */
class FuzzTest {
  @TempDir Path folder;

  /** ELF files, plain and compressed bundles, and static libraries. */
  public static final class Binaries {
    public static void fuzzerTestOneInput(byte[] input) throws IOException {
      Binary.read(new SeekableInMemoryByteChannel(input));
    }
  }

  /** The rewriter. A second cut of what it made must change nothing. */
  public static final class Cuts {
    private static final List<Wanted> WANTED =
        Stream.of("gfx1100", "gfx942").map(Targets::parse).map(Wanted::only).toList();

    public static void fuzzerTestOneInput(byte[] input) throws IOException {
      for (Wanted wanted : WANTED) {
        byte[] once = cut(input, wanted);
        if (once.length > input.length || !Arrays.equals(once, cut(once, wanted))) {
          throw new AssertionError("a cut grew, or a second one changed the file");
        }
      }
    }

    private static byte[] cut(byte[] input, Wanted wanted) throws IOException {
      SeekableByteChannel file = new SeekableInMemoryByteChannel(input);
      return Cut.of(file, DeviceCode.read(file), wanted, new SeekableInMemoryByteChannel())
          .open()
          .readAllBytes();
    }
  }

  /** Bundles alone, where fewer mutations are wasted on code and padding. */
  public static final class Bundles {
    public static void fuzzerTestOneInput(byte[] input) throws IOException {
      String member = "%-48s%-10d`\n".formatted("bundle/", input.length);
      String archive = "!<arch>\n" + member + new String(input, ISO_8859_1);
      Binaries.fuzzerTestOneInput(archive.getBytes(ISO_8859_1));
    }
  }

  /** Tar streams. */
  public static final class Tars {
    public static void fuzzerTestOneInput(byte[] input) throws IOException {
      try {
        // A sparse file may rightly be terabytes of zeros, so bodies are only tasted.
        TarReader.read(
            new ByteArrayInputStream(signed(input)), (entry, body) -> body.readNBytes(4096));
      } catch (DamagedArchiveException | VarveException refused) {
        Objects.requireNonNull(refused.getMessage());
      }
    }

    /** Mends each header's checksum, or nearly every mutation would stop at it. */
    private static byte[] signed(byte[] input) {
      byte[] tar = input.clone();
      for (int block = 0; block + 512 <= tar.length; block += 512) {
        if (tar[block + 257] == 'u') {
          Arrays.fill(tar, block + 148, block + 156, (byte) ' ');
          int sum = 0;
          for (int i = block; i < block + 512; i++) {
            sum += tar[i] & 0xff;
          }
          byte[] octal = Integer.toOctalString(sum).getBytes(ISO_8859_1);
          System.arraycopy(octal, 0, tar, block + 148, octal.length);
        }
      }
      return tar;
    }
  }

  @Test
  void binaries() throws Exception {
    List<byte[]> seeds = new ArrayList<>();
    for (String name :
        List.of(
            "libgfx906.so",
            "libstatic.a",
            "rdc.o",
            "new-driver.o",
            "libclang23-rdc.a",
            "compressed-v1.o",
            "libtwo.debug")) {
      seeds.add(Fixtures.read("rocm/" + name));
    }
    assertThat(fuzz(Binaries.class, seeds)).contains("DONE");
  }

  @Test
  void cuts() throws Exception {
    List<byte[]> seeds = new ArrayList<>();
    for (String name :
        List.of("libtwo.so", "libstatic.a", "libcompressed-v2.so", "libcompressed-v3.so")) {
      seeds.add(Fixtures.read("rocm/" + name));
    }

    assertThat(fuzz(Cuts.class, seeds)).contains("DONE");
  }

  @Test
  void bundles() throws Exception {
    List<byte[]> seeds = new ArrayList<>();
    for (String name :
        List.of("libgfx906.so", "compressed-v1.o", "libcompressed-v2.so", "libcompressed-v3.so")) {
      byte[] file = Fixtures.read("rocm/" + name);
      String magic = name.contains("compressed") ? "CCOB" : "__CLANG_OFFLOAD_BUNDLE__";
      int start = new String(file, ISO_8859_1).indexOf(magic);
      seeds.add(Arrays.copyOfRange(file, start, start + (magic.equals("CCOB") ? 2048 : 8192)));
    }
    assertThat(fuzz(Bundles.class, seeds)).contains("DONE");
  }

  @Test
  void tars() throws Exception {
    Entry special =
        Entry.directory(Name.of("d"), 01777)
            .withOwner(4_000_000_000L, 1)
            .withXattrs(Map.of("security.capability", Bytes.of(new byte[] {1, 0, -2})));
    List<byte[]> seeds =
        List.of(
            tar(file("a", "text"), hardlink("b", "a"), whiteout("c")),
            tar(file("n".repeat(300), 600), symlink("s", "t".repeat(120))),
            tar(bodiless(special), bodiless(Entry.opaque(Name.of("d")))));
    assertThat(fuzz(Tars.class, seeds)).contains("DONE");
  }

  /** Returns libFuzzer's log, which holds the stack and the input of any finding. */
  private String fuzz(Class<?> target, List<byte[]> seeds)
      throws IOException, InterruptedException {
    Path corpus = Files.createDirectory(folder.resolve("corpus"));
    for (int i = 0; i < seeds.size(); i++) {
      Files.write(corpus.resolve("seed" + i), seeds.get(i));
    }
    Path findings = Files.createDirectories(Path.of("target", "fuzz").toAbsolutePath());
    Path log = findings.resolve(target.getSimpleName() + ".log");
    String readers = "dev.varve.gpu.**:dev.varve.format.**";
    Process jazzer =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx128m",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                classPath(),
                "com.code_intelligence.jazzer.Jazzer",
                "--target_class=" + target.getName(),
                "--instrumentation_includes=" + readers,
                // By default it hooks every class that is loaded, which slows the start.
                "--custom_hook_includes=" + readers,
                "-seed=" + Integer.getInteger("fuzz.seed", 1),
                "-runs=" + Integer.getInteger("fuzz.runs", 3_000),
                "-timeout=30",
                // The heap is the limit. The peak that libFuzzer reads is inherited from this JVM.
                "-rss_limit_mb=0",
                corpus.toString())
            .directory(findings.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    int status = jazzer.waitFor();
    String output = Files.readString(log, ISO_8859_1);
    assertThat(status).as(output).isZero();
    return output;
  }

  /** Jazzer scans every class that it is given, so it gets only what the readers use. */
  private static String classPath() {
    return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
        .filter(entry -> entry.matches(".*(classes|/(jazzer|guava|zstd|xz|commons)-[^/]*)"))
        .collect(joining(File.pathSeparator));
  }
}
