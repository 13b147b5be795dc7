package dev.varve.gpu.elf;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Sets;
import dev.varve.gpu.rocm.Targets;
import dev.varve.gpu.rocm.Wanted;
import dev.varve.testing.Fixtures;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.commons.compress.utils.SeekableInMemoryByteChannel;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CutTest {
  private static final List<String> FILES =
      List.of(
          "libtwo.so",
          "libmixed.so",
          "libstatic.a",
          "libcompressed-v2.so",
          "libcompressed-v3.so",
          "libgeneric.so",
          "libgfx906.so",
          "compressed-v1.o",
          "rdc.o",
          "new-driver.o",
          "libtwo.debug",
          "bare.hsaco");
  private static final List<String> GPUS =
      List.of("gfx906", "gfx90a", "gfx90a:xnack+", "gfx942", "gfx1100", "gfx1201");

  @ParameterizedTest
  @CsvSource({
    "libtwo.so, gfx1100, gfx1100",
    "libtwo.so, gfx90a, gfx90a:xnack+ gfx90a:xnack-",
    "libtwo.so, gfx90a:xnack-, gfx90a:xnack-",
    "libstatic.a, gfx1100, gfx1100",
    "libclang23.so, gfx1100, gfx1100",
    "libpatched.so, gfx1100, gfx1100",
    "libcompressed-v2.so, gfx942, gfx942",
    "libcompressed-v3.so, gfx1201, gfx1201",
  })
  void everyBundleKeepsWhatTheGpuMayLoad(String name, String gpu, String kept) throws IOException {
    byte[] file = Fixtures.read("rocm/" + name);

    Cut cut = cut(file, gpu);

    assertThat(cut.note()).isEmpty();
    assertThat(cut.size()).isLessThanOrEqualTo(file.length);
    assertThat(((DeviceCode.Found) read(bytes(cut))).bundles())
        .isEqualTo(Map.of(Targets.parse(kept), 2));
  }

  @ParameterizedTest
  @ValueSource(strings = {"libtwo.so", "libstatic.a", "libpatched.so"})
  void theFreedPagesLeaveTheFile(String name) throws IOException {
    byte[] file = Fixtures.read("rocm/" + name);

    assertThat(cut(file, "gfx1100").size()).isLessThan(file.length - 12_000);
  }

  @Test
  void aBundleWithoutTheGpuStaysWholeAndIsReported() throws IOException {
    Cut cut = cut(Fixtures.read("rocm/libmixed.so"), "gfx1100");

    assertThat(((DeviceCode.Found) read(bytes(cut))).targets())
        .isEqualTo(Targets.parse("gfx906 gfx1100"));
    assertThat(cut.note())
        .hasValue("it has no code for gfx1100 in 1 of its 2 bundles, only for gfx906");
  }

  @Test
  void aGenericTargetServesItsMembers() throws IOException {
    Cut cut = cut(Fixtures.read("rocm/libgeneric.so"), "gfx1100");

    assertThat(cut.changed()).isFalse();
    assertThat(cut.note()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"rdc.o", "new-driver.o", "libclang23-rdc.a"})
  void codeThatIsNotLinkedYetStaysAndIsReported(String name) throws IOException {
    Cut cut = cut(Fixtures.read("rocm/" + name), "gfx1100");

    assertThat(cut.changed()).isFalse();
    assertThat(cut.note()).get().asString().contains("gfx1030", "-fgpu-rdc");
  }

  @Test
  void aTruncatedLibraryStaysWhole() throws IOException {
    byte[] file = Arrays.copyOf(Fixtures.read("rocm/libtwo.so"), 20_000);

    Cut cut = cut(file, "gfx1100");

    assertThat(bytes(cut)).isEqualTo(file);
    assertThat(cut.note()).isPresent();
  }

  @Test
  void cuttingTwiceEqualsCuttingOnceForEveryFileAndListOfGpus() throws IOException {
    for (String name : FILES) {
      byte[] file = Fixtures.read("rocm/" + name);
      for (Set<String> gpus : Sets.powerSet(Set.copyOf(GPUS))) {
        if (!gpus.isEmpty() && !gpus.containsAll(List.of("gfx90a", "gfx90a:xnack+"))) {
          byte[] once = bytes(cut(file, String.join(",", gpus)));
          assertThat(bytes(cut(once, String.join(",", gpus))))
              .as("%s for %s", name, gpus)
              .isEqualTo(once);
        }
      }
    }
  }

  @Test
  void aCutLibraryCanBeCutFurther() throws IOException {
    byte[] two = bytes(cut(Fixtures.read("rocm/libtwo.so"), "gfx1100,gfx90a:xnack+"));

    Cut one = cut(two, "gfx1100");

    assertThat(one.note()).isEmpty();
    assertThat(((DeviceCode.Found) read(bytes(one))).targets()).isEqualTo(Targets.parse("gfx1100"));
  }

  private static Cut cut(byte[] file, String gpus) throws IOException {
    return Cut.of(
        new SeekableInMemoryByteChannel(file),
        read(file),
        Wanted.only(Targets.parse(gpus)),
        new SeekableInMemoryByteChannel());
  }

  private static DeviceCode.Finding read(byte[] file) throws IOException {
    return DeviceCode.read(new SeekableInMemoryByteChannel(file));
  }

  private static byte[] bytes(Cut cut) throws IOException {
    return cut.open().readAllBytes();
  }
}
