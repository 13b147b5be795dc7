package dev.varve.input.image;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.format.compress.Codec;
import dev.varve.format.layer.Layers;
import dev.varve.format.layer.Packing;
import dev.varve.format.layer.Part;
import dev.varve.format.layer.Slicing;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.DigestMismatchException;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.ImageConfig;
import dev.varve.format.oci.MediaTypes;
import dev.varve.format.oci.Platform;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.testing.Members;
import dev.varve.testing.MemoryBlobs;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class DockerArchiveTest {
  private final MemoryBlobs blobs = new MemoryBlobs();

  private static Members saved(String manifest, Digest... diffIds) {
    ImageConfig config = ImageConfig.empty(Platform.LINUX_AMD64);
    for (Digest diffId : diffIds) {
      config = config.withLayer(diffId, "test");
    }
    return Members.of("manifest.json=" + manifest.replace('\'', '"'))
        .file(Name.of("c.json"), config.bytes());
  }

  private Image read(Members archive) throws IOException {
    return DockerArchive.read(new ByteArrayInputStream(archive.tar()), blobs, blobs);
  }

  @Test
  void compressesPlainLayersAndFollowsLinks() throws IOException {
    byte[] tar = Members.of("{=x").tar();
    Image image =
        read(
            saved(
                    "[{'Config':'c.json','Layers':['1/layer.tar','2/layer.tar']}]",
                    Digest.of(tar),
                    Digest.of(tar))
                .with(Entry.symlink(Name.of("2/layer.tar"), "../1/layer.tar".getBytes(UTF_8)))
                .file(Name.of("1/layer.tar"), tar));
    assertThat(image.manifest().layers())
        .map(Descriptor::mediaType)
        .containsExactly(MediaTypes.LAYER_GZIP, MediaTypes.LAYER_GZIP);
    assertThat(Members.lines(sink -> Layers.read(image, 1, sink))).containsExactly("{=x");
    assertThat(blobs.read(image.manifest().config())).isEqualTo(image.config().bytes());
  }

  @Test
  void keepsTheDigestsOfCompressedLayers() throws IOException {
    Part part =
        blobs
            .pack(Members.of("a=x"), new Packing(Codec.ZSTD, 1 << 20), Slicing.NONE)
            .parts()
            .get(0);
    Members archive =
        saved("[{'Config':'c.json','Layers':['blobs/sha256/1']}]", part.diffId())
            .file(Name.of("blobs/sha256/1"), blobs.read(part.blob()));
    assertThat(read(archive).manifest().layers()).containsExactly(part.blob());
  }

  @Test
  void saysWhatIsWrong() throws IOException {
    Members archive = saved("[{'Config':'c.json','Layers':['1.tar']}]", Digest.of("other"));
    assertThatThrownBy(() -> read(archive)).hasMessageContaining("it has no 1.tar");
    archive.file(Name.of("1.tar"), Members.of("a=x").tar());
    assertThatThrownBy(() -> read(archive)).isInstanceOf(DigestMismatchException.class);
    assertThatThrownBy(() -> read(Members.of("etc/"))).hasMessageContaining("no manifest.json");
    assertThatThrownBy(() -> read(saved("[{'Config':'a','RepoTags':['a:1']},{'Config':'b'}]")))
        .hasMessageContaining("2 images [a:1]");
  }
}
