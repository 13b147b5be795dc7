package dev.varve.cli;

import static dev.varve.testing.TestImage.bodiless;
import static dev.varve.testing.TestImage.file;
import static dev.varve.testing.TestImage.hardlink;
import static dev.varve.testing.TestImage.symlink;
import static dev.varve.testing.TestImage.whiteout;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.varve.format.layer.Layers;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.Json;
import dev.varve.format.oci.Manifest;
import dev.varve.format.tar.Bytes;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.testing.FaultyRegistry;
import dev.varve.testing.Fixtures;
import dev.varve.testing.TestImage;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SlimCommandTest {
  private static final String KERNELS = "opt/rocm/lib/rocblas/library/";

  private final Workdir workdir;
  private final byte[] library = Fixtures.read("rocm/libtwo.so");

  SlimCommandTest(@TempDir Path folder) throws IOException {
    workdir = Workdir.withoutEngine(folder);
  }

  @Test
  void cutsLibrariesAndKernelFilesAndKeepsAllElse() throws IOException {
    Entry owned =
        Entry.file(Name.of("lib/libtwo.so"), 04755, library.length)
            .withOwner(7, 8)
            .withMtime(12345)
            .withXattrs(Map.of("security.capability", Bytes.of(new byte[] {1, 2})));
    TestImage fat =
        new TestImage()
            .layer(file("etc/old", "x"))
            .layer(
                whiteout("etc/old"),
                bodiless(Entry.opaque(Name.of("var"))),
                new TestImage.Member(owned, library),
                hardlink("lib/same.so", "lib/libtwo.so"),
                symlink("lib/link.so", "libtwo.so"),
                file(KERNELS + "lazy_gfx90a.dat", 500),
                file(KERNELS + "lazy_gfx1100.dat", 500))
            .env("A=b");
    Image before = fat.build();

    Image after = slim(fat, "gfx1100");

    assertThat(after.manifest().layers().get(0)).isEqualTo(before.manifest().layers().get(0));
    List<Entry> expected = entries(before, 1);
    expected.remove(5);
    long size = entries(after, 1).get(2).size();
    expected.set(2, owned.withSize(size));
    assertThat(entries(after, 1)).isEqualTo(expected);
    assertThat(size).isLessThan(library.length);
    assertThat(after.config().environment()).isEqualTo(Map.of("A", "b"));
    assertThat(after.config().layerOrigins()).isEqualTo(before.config().layerOrigins());
    assertThat(after.config().settings().get("Labels"))
        .isEqualTo(
            Json.tree(
                Map.of(
                    "dev.varve.slim.targets",
                    "gfx1100",
                    "dev.varve.slim.source",
                    before.manifest().digest().toString())));
  }

  @Test
  void anotherStoreAndASecondCutGiveTheSameDigest() throws IOException {
    Digest once = slim(image(), "gfx1100").manifest().digest();
    workdir.environment().put("VARVE_STORE", workdir.path("other").toString());

    assertThat(slim(image(), "gfx1100").manifest().digest()).isEqualTo(once);
    assertThat(
            workdir
                .varve(
                    "slim",
                    workdir.path("out"),
                    "--targets",
                    "gfx1100",
                    "-o",
                    workdir.path("again"))
                .succeeded()
                .out())
        .isEqualTo(once + "\n");
  }

  @Test
  void whatAKeptLinkLeadsToStays() throws IOException {
    TestImage fat =
        new TestImage()
            .layer(
                file(KERNELS + "a_gfx1030.dat", 5),
                file(KERNELS + "b_gfx1030.dat", 5),
                hardlink(KERNELS + "b_gfx1031.dat", KERNELS + "b_gfx1030.dat"),
                file(KERNELS + "c_gfx1030.dat", 5),
                file(KERNELS + "gfx1030/d.dat", 5))
            .layer(
                symlink(KERNELS + "a_gfx1031.dat", "a_gfx1032.dat"),
                symlink(KERNELS + "a_gfx1032.dat", "a_gfx1030.dat"),
                symlink(KERNELS + "c_gfx1032.dat", "c_gfx1030.dat"),
                symlink(KERNELS + "gfx1031", "gfx1030"));

    Image after = slim(fat, "gfx1031");

    assertThat(names(after, 0))
        .containsExactly("a_gfx1030.dat", "b_gfx1030.dat", "b_gfx1031.dat", "d.dat");
    assertThat(names(after, 1)).containsExactly("a_gfx1031.dat", "a_gfx1032.dat", "gfx1031");
  }

  @Test
  void theGpuThatTheImagePretendsAndTheKeptOnesStay() throws IOException {
    TestImage fat =
        new TestImage()
            .layer(
                file(KERNELS + "gfx1030.dat", 5),
                file(KERNELS + "gfx90a.dat", 5),
                file(KERNELS + "gfx942.dat", 5))
            .env("HSA_OVERRIDE_GFX_VERSION=10.3.0");

    assertThat(names(slim(fat, "gfx1031", "--keep-targets", "gfx942,gfx906"), 0))
        .containsExactly("gfx1030.dat", "gfx942.dat");
  }

  @Test
  void whatLacksTheGpuOrIsNotUnderstoodStaysAndIsReported() throws IOException {
    Path fat =
        new TestImage()
            .layer(file("lib/libtwo.so", library))
            .layer(
                file("lib/old.so", Fixtures.read("rocm/libgfx906.so")),
                file("lib/torn.so", Arrays.copyOf(library, 20_000)),
                file(KERNELS + "gfx906.dat", 5))
            .write(workdir.path("fat"));

    String said =
        workdir
            .varve("slim", fat, "--targets", "gfx1100", "-o", workdir.path("out"))
            .succeeded()
            .err();

    assertThat(said)
        .contains(
            "/lib/old.so keeps other GPUs' code: it has no code for gfx1100, only for gfx906",
            "/lib/torn.so keeps",
            "it has no kernels for gfx1100, only for gfx906");
    assertThat(names(workdir.built(), 1)).containsExactly("old.so", "torn.so", "gfx906.dat");
  }

  @Test
  void aTargetWithNoCodeIsAnErrorAndNothingIsWritten() throws IOException {
    Path fat = image().write(workdir.path("fat"));

    assertThat(
            workdir
                .varve(
                    "slim", fat, "--targets", "gfx1100,gfx942", "--each", "-o", workdir.path("out"))
                .failedWith(1))
        .contains("has no code for gfx942; it has gfx1100, gfx90a, gfx90a:xnack+, gfx90a:xnack-");
    assertThat(workdir.path("out")).doesNotExist();
  }

  @Test
  void aDryRunTellsTheSavingThatARealOneMakes() throws IOException {
    Path fat = image().write(workdir.path("fat"));
    Path out = workdir.path("out");

    JsonNode dry =
        workdir
            .varve("slim", fat, "--targets", "gfx1100", "--dry-run", "-o", out, "--json")
            .json()
            .at("/results/0");

    assertThat(out).doesNotExist();
    assertThat(dry.findValuesAsText("path")).containsExactly("/lib/libtwo.so", "/" + KERNELS);
    slim(image(), "gfx1100");
    JsonNode inspected = workdir.varve("inspect", fat, "--json").json();
    assertThat(dry.get("saved").asLong())
        .isEqualTo(
            inspected.get("size").asLong()
                - workdir.varve("inspect", out, "--json").json().get("size").asLong());
    assertThat(inspected.at("/targets/1/slimSaves").asLong())
        .isBetween(10_000L, dry.get("saved").asLong());
  }

  @Test
  void eachPushesOneImageForEachTargetFromOneDownload() throws IOException {
    try (FaultyRegistry registry = new FaultyRegistry()) {
      String name = registry.address() + "/app";
      workdir.varve("push", image().write(workdir.path("fat")), name + ":1").succeeded();
      registry.server().reset();

      JsonNode results =
          workdir
              .varve(
                  "slim",
                  name + ":1",
                  "--targets",
                  "gfx1100,gfx90a:xnack-",
                  "--each",
                  "--push",
                  name + ":1",
                  "--json")
              .json()
              .get("results");

      assertThat(registry.server().requests("GET .*/blobs/"))
          .as("the configuration and two layers")
          .hasSize(3);
      Manifest first = registry.manifest("app", "1-gfx90a-xnack-off").orElseThrow();
      Manifest second = registry.manifest("app", "1-gfx1100").orElseThrow();
      assertThat(results.findValuesAsText("digest"))
          .containsExactlyInAnyOrder(first.digest().toString(), second.digest().toString());
      assertThat(first.layers().get(0)).isEqualTo(second.layers().get(0));
      assertThat(second.layers()).isEqualTo(slim(image(), "gfx1100").manifest().layers());
    }
  }

  @ParameterizedTest
  @CsvSource({
    "--targets=gfx1100, --dry-run",
    "--targets= --dry-run, names no GPU",
    "--targets=gfx1100 --push=A, not an image reference"
  })
  void badOptionsAreRefused(String options, String expected) {
    assertThat(workdir.varve((Object[]) ("slim nothing " + options).split(" ")).failedWith(2))
        .contains(expected);
  }

  private TestImage image() throws IOException {
    return new TestImage()
        .layer(file("etc/motd", "hello"))
        .layer(
            file("lib/libtwo.so", library),
            file(KERNELS + "gfx90a.dat", 500),
            file(KERNELS + "gfx1100.dat", 700));
  }

  private Image slim(TestImage image, String targets, String... more) throws IOException {
    Stream<Object> usual =
        Stream.of(
            "slim",
            image.write(workdir.path("fat")),
            "--targets",
            targets,
            "-o",
            workdir.path("out"));
    workdir.varve(Stream.concat(usual, Stream.of(more)).toArray()).succeeded();
    return workdir.built();
  }

  private static List<Entry> entries(Image image, int layer) throws IOException {
    List<Entry> entries = new ArrayList<>();
    Layers.read(image, layer, (entry, body) -> entries.add(entry));
    return entries;
  }

  private static List<String> names(Image image, int layer) throws IOException {
    return entries(image, layer).stream().map(entry -> entry.name().fileName()).toList();
  }
}
