package dev.varve.cli;

import static dev.varve.testing.TestImage.bodiless;
import static dev.varve.testing.TestImage.file;
import static dev.varve.testing.TestImage.hardlink;
import static dev.varve.testing.TestImage.symlink;
import static dev.varve.testing.TestImage.whiteout;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.format.layer.Layers;
import dev.varve.format.layer.Listing;
import dev.varve.format.layer.Tree;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.ImageConfig;
import dev.varve.format.oci.Json;
import dev.varve.format.oci.Manifest;
import dev.varve.format.tar.Bytes;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.input.image.OciLayout;
import dev.varve.testing.Fixtures;
import dev.varve.testing.TestImage;
import dev.varve.testing.TestImage.Member;
import dev.varve.testing.Workdir;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RepackCommandTest {
  private final Workdir workdir;

  RepackCommandTest(@TempDir Path folder) throws IOException {
    workdir = Workdir.withoutEngine(folder);
  }

  @Test
  void twoInstallsOfAPackageShareItsBlobWhateverTheirLayersAndTimes() throws IOException {
    Member big = file("usr/lib/big", 17 << 20);
    Member list =
        file(
            "var/lib/dpkg/info/big.list",
            "/usr/lib/big\n/usr/lib/link\n/usr/lib/made\n/usr/lib/a\n");
    Member status =
        file(
            "var/lib/dpkg/status",
            "Package: big\nStatus: install ok installed\nArchitecture: all\nVersion: 1\n");
    TestImage first =
        new TestImage()
            .layer(big, file("usr/lib/a", "a"), list, status)
            .layer(installedAt(1_700_000_000));
    TestImage second =
        new TestImage()
            .layer(installedAt(1_800_000_000))
            .layer(file("usr/lib/a", "a"), list, status)
            .layer(big, file("usr/bin/jq", "jq"));

    Image a = repack(first, "a");
    Image b = repack(second, "b");

    Descriptor shared = b.manifest().layers().get(0);
    assertThat(shared).isEqualTo(a.manifest().layers().get(0));
    assertThat(b.config().layerOrigins())
        .containsExactly(
            "varve repack: big", "varve repack: other files", "varve repack: folders and links");
    assertThat(seen(b).get(Name.of("usr/lib")).item().entry())
        .isEqualTo(installedAt(1_800_000_000)[0].entry());
    JsonNode diff =
        Json.read(
            workdir
                .varve("diff", workdir.path("a"), workdir.path("b"), "--json")
                .out()
                .getBytes(UTF_8),
            JsonNode.class,
            "diff");
    assertThat(diff.get("pull").asLong()).isEqualTo(diff.get("size").asLong() - shared.size());
  }

  private static Member[] installedAt(long time) {
    return Stream.of(
            bodiless(Entry.directory(Name.of("usr/lib"), 0750)),
            symlink("usr/lib/link", "big"),
            file("usr/lib/made", "x"))
        .map(member -> new Member(member.entry().withMtime(time), member.body()))
        .toArray(Member[]::new);
  }

  @Test
  void hardLinksOutliveTheirFileAndCrossLayers() throws IOException {
    Map<String, Bytes> xattrs = Map.of("user.note", Bytes.of(new byte[] {-1, 0}));
    Member old = new Member(Entry.file(Name.of("m"), 0644, 1).withXattrs(xattrs), new byte[] {1});

    Image after =
        repack(
            new TestImage()
                .layer(old, hardlink("z", "m"), file("junk", 99))
                .layer(hardlink("a", "m"), file("m", "new"), whiteout("junk")),
            "out");

    Entry heir = old.entry().withName(Name.of("a"));
    assertThat(Listing.of(sink -> Layers.read(after, 0, sink)).items())
        .containsExactly(
            new Listing.Item(heir, Digest.of(old.body())),
            new Listing.Item(file("m", "new").entry(), Digest.of("new")),
            new Listing.Item(heir.linkedAs(Name.of("z")), null));
  }

  @Test
  void aFolderWithoutAnEntryKeepsItsModeButReplacesALinkWithAWarning() throws IOException {
    Entry tmp = Entry.directory(Name.of("tmp"), 01777);
    Path given =
        new TestImage()
            .layer(bodiless(tmp), symlink("lib", "tmp"))
            .layer(file("tmp/a", "a"), file("lib/b", "b"))
            .write(workdir.path("given"));

    for (int run = 0; run < 2; run++) {
      assertThat(workdir.varve("repack", given, "-o", workdir.path("out")).succeeded().err())
          .contains("layer 2 writes into the link /lib");
    }

    assertThat(seen(workdir.built()).keySet())
        .map(Name::text)
        .containsExactly("lib", "lib/b", "tmp", "tmp/a");
    assertThat(seen(workdir.built()).get(tmp.name()).item().entry()).isEqualTo(tmp);
  }

  @Test
  void settingsAndStepsStayAndWhatNamesTheOldLayersGoes() throws IOException {
    Image plain = new TestImage().layer(file("a/b", "1")).layer(file("c", "2")).env("A=b").build();
    ObjectNode root =
        Json.read(plain.config().bytes(), ObjectNode.class, "config")
            .put("moby.buildkit.cache.v0", "e30=")
            .put("created", "2024-05-06T07:08:09Z");
    ImageConfig config = ImageConfig.parse(Json.bytes(root), "config");
    ObjectNode fields =
        Json.read(
            Manifest.image(config.descriptor(), plain.manifest().layers()).bytes(),
            ObjectNode.class,
            "manifest");
    fields
        .putObject("annotations")
        .put("org.opencontainers.image.base.name", "debian")
        .put("mine", "1");
    OciLayout.write(
        workdir.path("given"),
        List.of("latest"),
        Manifest.parse(Json.bytes(fields), "manifest"),
        List.of(),
        blob ->
            blob.equals(config.descriptor())
                ? new ByteArrayInputStream(config.bytes())
                : plain.blobs().open(blob));

    String digest =
        workdir.varve("repack", workdir.path("given"), "-o", workdir.path("out")).succeeded().out();

    Image after = workdir.built();
    ObjectNode written = Json.read(after.config().bytes(), ObjectNode.class, "config");
    assertThat(written.get("history").findValuesAsText("created_by"))
        .startsWith("step 1", "step 2");
    assertThat(after.config().layerOrigins())
        .containsExactly("varve repack: other files", "varve repack: folders and links");
    assertThat(written.remove(List.of("history", "rootfs")))
        .isEqualTo(root.remove(List.of("history", "rootfs", "moby.buildkit.cache.v0")));
    assertThat(after.manifest().descriptor().annotations()).isEqualTo(Map.of("mine", "1"));
    assertThat(
            workdir
                .varve("repack", workdir.path("out"), "-o", workdir.path("again"))
                .succeeded()
                .out())
        .isEqualTo(digest);
  }

  @Test
  void slimDoesInOnePassWhatTheTwoCommandsDo() throws IOException {
    String kernels = "opt/rocm/lib/rocblas/library/";
    Path fat =
        new TestImage()
            .layer(
                file("lib/old.so", Fixtures.read("rocm/libtwo.so")),
                hardlink("lib/libtwo.so", "lib/old.so"))
            .layer(
                whiteout("lib/old.so"),
                file(kernels + "gfx90a.dat", 500),
                file(kernels + "gfx1100.dat", 700))
            .write(workdir.path("fat"));
    workdir.varve("slim", fat, "--targets", "gfx1100", "-o", workdir.path("cut")).succeeded();
    String inTwo =
        workdir.varve("repack", workdir.path("cut"), "-o", workdir.path("two")).succeeded().out();

    Workdir.Outcome inOne =
        workdir
            .varve("slim", fat, "--targets", "gfx1100", "--repack", "-o", workdir.path("out"))
            .succeeded();

    assertThat(inOne.out()).isEqualTo(inTwo);
    assertThat(inOne.err()).contains("/lib/libtwo.so", "/" + kernels);
  }

  @Test
  void aDamagedBlobIsRefused() throws IOException {
    TestImage image = new TestImage().layer(file("a", 5000));
    Path given = image.write(workdir.path("given"));
    Path blob =
        given.resolve("blobs/sha256/" + image.build().manifest().layers().get(0).digest().hex());
    byte[] bytes = Files.readAllBytes(blob);
    bytes[1000] = 1;
    Files.write(blob, bytes);

    assertThat(workdir.varve("repack", given, "-o", workdir.path("out")).failedWith(1))
        .contains("should have the digest");
    assertThat(workdir.path("out")).doesNotExist();
  }

  @Test
  void aLayerThatNoEngineCouldUnpackIsRefused() throws IOException {
    Path given = new TestImage().layer(hardlink("a", "missing")).write(workdir.path("given"));

    assertThat(workdir.varve("repack", given, "-o", workdir.path("out")).failedWith(1))
        .contains("layer 1 makes /a a hard link to /missing");
    assertThat(workdir.path("out")).doesNotExist();
  }

  @ParameterizedTest
  @CsvSource({
    "repack nothing, say where the result goes",
    "repack nothing -o out --max-layer-size 5, too small",
    "slim a.whl --targets gfx90a -o out --repack, no layers to repack",
    "slim nothing --targets gfx90a -o out --max-layer-size 1GB, needs --repack"
  })
  void badOptionsAreRefused(String line, String expected) {
    assertThat(workdir.varve((Object[]) line.split(" ")).failedWith(2)).contains(expected);
  }

  private Image repack(TestImage image, String name) throws IOException {
    workdir
        .varve("repack", image.write(workdir.path("given-" + name)), "-o", workdir.path(name))
        .succeeded();
    return OciLayout.read(workdir.path(name), Optional.empty());
  }

  private static SortedMap<Name, Tree.Node> seen(Image image) throws IOException {
    Tree tree = new Tree();
    for (int i = 0; i < image.manifest().layers().size(); i++) {
      int layer = i;
      tree.apply(Listing.of(sink -> Layers.read(image, layer, sink)), layer);
    }
    return tree.nodes();
  }
}
