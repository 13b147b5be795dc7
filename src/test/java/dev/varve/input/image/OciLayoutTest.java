package dev.varve.input.image;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.Background;
import dev.varve.InputException;
import dev.varve.format.layer.Layers;
import dev.varve.format.oci.BlobSource;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.Manifest;
import dev.varve.format.oci.MediaTypes;
import dev.varve.testing.Members;
import dev.varve.testing.MemoryBlobs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OciLayoutTest {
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
    OciLayout.write(folder, List.of("v1"), image, List.of(sbom(image, "old")), blobs);
    OciLayout.write(folder, List.of("v1"), image, List.of(sbom(image, "new")), blobs);
    Image read = OciLayout.read(folder, Optional.empty());
    assertThat(Members.lines(sink -> Layers.read(read, 0, sink))).containsExactly("a=one");
    assertThat(OciLayout.referrers(folder, image.digest()))
        .map(Manifest::digest)
        .containsExactly(sbom(image, "new").digest());
  }

  @Test
  void movesOneTagAndKeepsTheOthers() throws IOException {
    Manifest old = image("old");
    OciLayout.write(folder, List.of("v1"), image("one"), List.of(), blobs);
    OciLayout.write(folder, List.of("v2"), old, List.of(sbom(old, "")), blobs);
    OciLayout.write(folder, List.of("v2"), image("two"), List.of(), blobs);
    assertThat(OciLayout.read(folder, Optional.of("v1")).manifest().digest())
        .isEqualTo(image("one").digest());
    assertThat(OciLayout.read(folder, Optional.of("v2")).manifest().digest())
        .isEqualTo(image("two").digest());
    assertThat(OciLayout.referrers(folder, old.digest())).isEmpty();
    assertThatThrownBy(() -> OciLayout.read(folder, Optional.empty()))
        .isInstanceOf(InputException.class)
        .hasMessageContainingAll("several images", "v1, v2");
    assertThatThrownBy(() -> OciLayout.read(folder, Optional.of("v3")))
        .hasMessageContaining("no image tagged 'v3'");
  }

  @Test
  void fetchesOnlyMissingBlobsAndSurvivesFailure() throws IOException {
    BlobSource broken =
        blob -> {
          throw new IOException("unreachable");
        };
    OciLayout.write(folder, List.of("v1"), image("one"), List.of(), blobs);
    OciLayout.write(folder, List.of("v1"), image("one"), List.of(), broken);
    assertThatThrownBy(
            () -> OciLayout.write(folder, List.of("v1"), image("two"), List.of(), broken))
        .hasMessage("unreachable");
    assertThat(OciLayout.read(folder, Optional.empty()).manifest().digest())
        .isEqualTo(image("one").digest());
    assertThat(folder.toFile().list())
        .containsExactlyInAnyOrder("blobs", "index.json", "oci-layout");
  }

  @Test
  void refusesFoldersThatHoldSomethingElse() throws IOException {
    Files.writeString(folder.resolve("thesis.tex"), "");
    assertThatThrownBy(() -> OciLayout.write(folder, List.of("v1"), image("one"), List.of(), blobs))
        .isInstanceOf(InputException.class);
    assertThatThrownBy(() -> OciLayout.read(folder, Optional.empty()))
        .hasMessageContaining("not an OCI layout");
  }

  @Test
  void replacesDamagedBlobsOfTheRightSize() throws IOException {
    Manifest image = image("one");
    OciLayout.write(folder, List.of("v1"), image, List.of(), blobs);
    List<Descriptor> all = List.of(image.layers().get(0), image.blobs().get(0), image.descriptor());
    for (Descriptor blob : all) {
      damage(blob);
      OciLayout.write(folder, List.of("v1"), image, List.of(), blobs);
      assertThat(Digest.of(Files.readAllBytes(file(blob)))).isEqualTo(blob.digest());
    }
  }

  @Test
  void writesBesideAnotherImageThatIsDamaged() throws IOException {
    OciLayout.write(folder, List.of("v1"), image("one"), List.of(), blobs);
    damage(image("one").descriptor());
    OciLayout.write(folder, List.of("v2"), image("two"), List.of(), blobs);
    OciLayout.write(folder, List.of("v1"), image("three"), List.of(), blobs);
    assertThat(OciLayout.read(folder, Optional.of("v1")).manifest().digest())
        .isEqualTo(image("three").digest());
  }

  @Test
  void threadsThatShareANewFolderKeepEveryTag() throws IOException {
    Manifest image = image("one");
    Path out = folder.resolve("out");
    List<String> tags = IntStream.range(0, 40).mapToObj(i -> "v" + i).toList();
    Background.forEach(
        "writer", 8, tags, tag -> OciLayout.write(out, List.of(tag), image, List.of(), blobs));
    for (String tag : tags) {
      assertThat(OciLayout.read(out, Optional.of(tag)).manifest().digest())
          .isEqualTo(image.digest());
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
