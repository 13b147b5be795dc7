package dev.varve.packages;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.net.Mirrors;
import dev.varve.oci.Descriptor;
import dev.varve.oci.Digest;
import dev.varve.oci.MediaTypes;
import dev.varve.recipe.Pin;
import java.util.List;
import org.junit.jupiter.api.Test;

class PipFilesTest {
  private static final Descriptor BLOB = Descriptor.of(MediaTypes.BYTES, new byte[] {1});

  @Test
  void choosesAmongIndexesByHash() {
    String file = "My_Tool-1.0-1-cp39-abi3-linux_x86_64.whl";
    List<String> links =
        List.of(
            "https://a.test/" + file + "#sha256=" + Digest.of("other").hex(),
            "https://b.test/" + file,
            "https://c.test/" + file + "#sha256=" + BLOB.digest().hex());

    assertThat(PipFiles.pin(file, BLOB, links, Mirrors.NONE))
        .isEqualTo(
            new Pin(
                Pin.Kind.PIP,
                "my-tool",
                "1.0",
                "linux_x86_64",
                file,
                "https://c.test/" + file,
                BLOB.digest(),
                1));
  }

  @Test
  void aFileWithNoAddressCannotBePinned() {
    assertThatThrownBy(() -> PipFiles.pin("tool-1.0.zip", BLOB, List.of(), Mirrors.NONE))
        .hasMessageContaining("cannot pin tool-1.0.zip");
  }
}
