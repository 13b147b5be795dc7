package dev.varve.layer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.Background;
import dev.varve.InputException;
import dev.varve.oci.BlobSource;
import dev.varve.oci.Descriptor;
import dev.varve.oci.Digest;
import dev.varve.oci.Image;
import dev.varve.oci.Manifest;
import dev.varve.oci.MediaTypes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LayoutTest {
  private final MemoryBlobs blobs = new MemoryBlobs();

  @TempDir Path folder;

  private Manifest image(String text) throws IOException {
    return blobs.image(blobs.pack(Members.of("a=" + text)).parts()).manifest();
  }

  private Manifest sbom(Manifest subject, String text) {
    Descriptor empty = blobs.put(MediaTypes.EMPTY, "{}".getBytes(UTF_8));
    return Manifest.referrer(
        "test/sbom",
        empty,
        List.of(blobs.put("test/sbom", text.getBytes(UTF_8))),
        subject.descriptor());
  }

  @Test
  void readsBackAnImageAndItsNewestAttachments() throws IOException {
    Manifest image = image("one");
    Layout.write(folder, "v1", image, List.of(sbom(image, "old")), blobs);
    Layout.write(folder, "v1", image, List.of(sbom(image, "new")), blobs);
    Image read = Layout.read(folder, Optional.empty());
    assertThat(Members.lines(sink -> Layers.read(read, 0, sink))).containsExactly("a=one");
    assertThat(Layout.referrers(folder, image.digest()))
        .map(Manifest::digest)
        .containsExactly(sbom(image, "new").digest());
  }

  @Test
  void movesOneTagAndKeepsTheOthers() throws IOException {
    Manifest old = image("old");
    Layout.write(folder, "v1", image("one"), List.of(), blobs);
    Layout.write(folder, "v2", old, List.of(sbom(old, "")), blobs);
    Layout.write(folder, "v2", image("two"), List.of(), blobs);
    assertThat(Layout.read(folder, Optional.of("v1")).manifest().digest())
        .isEqualTo(image("one").digest());
    assertThat(Layout.read(folder, Optional.of("v2")).manifest().digest())
        .isEqualTo(image("two").digest());
    assertThat(Layout.referrers(folder, old.digest())).isEmpty();
    assertThatThrownBy(() -> Layout.read(folder, Optional.empty()))
        .isInstanceOf(InputException.class)
        .hasMessageContainingAll("several images", "v1, v2");
    assertThatThrownBy(() -> Layout.read(folder, Optional.of("v3")))
        .hasMessageContaining("no image tagged 'v3'");
  }

  @Test
  void fetchesOnlyMissingBlobsAndSurvivesFailure() throws IOException {
    BlobSource broken =
        blob -> {
          throw new IOException("unreachable");
        };
    Layout.write(folder, "v1", image("one"), List.of(), blobs);
    Layout.write(folder, "v1", image("one"), List.of(), broken);
    assertThatThrownBy(() -> Layout.write(folder, "v1", image("two"), List.of(), broken))
        .hasMessage("unreachable");
    assertThat(Layout.read(folder, Optional.empty()).manifest().digest())
        .isEqualTo(image("one").digest());
    assertThat(folder.toFile().list())
        .containsExactlyInAnyOrder("blobs", "index.json", "oci-layout");
  }

  @Test
  void refusesFoldersThatHoldSomethingElse() throws IOException {
    Files.writeString(folder.resolve("thesis.tex"), "");
    assertThatThrownBy(() -> Layout.write(folder, "v1", image("one"), List.of(), blobs))
        .isInstanceOf(InputException.class);
    assertThatThrownBy(() -> Layout.read(folder, Optional.empty()))
        .hasMessageContaining("not an OCI layout");
  }

  @Test
  void replacesDamagedBlobsOfTheRightSize() throws IOException {
    Manifest image = image("one");
    Layout.write(folder, "v1", image, List.of(), blobs);
    List<Descriptor> all = List.of(image.layers().get(0), image.blobs().get(0), image.descriptor());
    for (Descriptor blob : all) {
      damage(blob);
      Layout.write(folder, "v1", image, List.of(), blobs);
      assertThat(Digest.of(Files.readAllBytes(file(blob)))).isEqualTo(blob.digest());
    }
  }

  @Test
  void writesBesideAnotherImageThatIsDamaged() throws IOException {
    Layout.write(folder, "v1", image("one"), List.of(), blobs);
    damage(image("one").descriptor());
    Layout.write(folder, "v2", image("two"), List.of(), blobs);
    Layout.write(folder, "v1", image("three"), List.of(), blobs);
    assertThat(Layout.read(folder, Optional.of("v1")).manifest().digest())
        .isEqualTo(image("three").digest());
  }

  @Test
  void threadsThatShareANewFolderKeepEveryTag() throws IOException {
    Manifest image = image("one");
    Path out = folder.resolve("out");
    List<String> tags = IntStream.range(0, 40).mapToObj(i -> "v" + i).toList();
    Background.forEach("writer", 8, tags, tag -> Layout.write(out, tag, image, List.of(), blobs));
    for (String tag : tags) {
      assertThat(Layout.read(out, Optional.of(tag)).manifest().digest()).isEqualTo(image.digest());
    }
  }

  private void damage(Descriptor blob) throws IOException {
    FileTime written = Files.getLastModifiedTime(file(blob));
    Files.write(file(blob), new byte[(int) blob.size()]);
    Files.setLastModifiedTime(file(blob), written);
  }

  private Path file(Descriptor blob) {
    return folder.resolve("blobs/sha256").resolve(blob.digest().hex());
  }
}
