package dev.varve.builder.fleet;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.compress.Codec;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SealedFilesTest {
  @Test
  void onlyTheBuildsKeyOpensThem(@TempDir Path folder) throws IOException {
    byte[] key = SealedFiles.newKey();
    Path sealed = folder.resolve("files");
    SealedFiles.seal(
        sink -> sink.addFile("/app/kernel.hip", "unpublished".getBytes(UTF_8)), key, sealed);

    assertThat(open(key, sealed)).contains("app/kernel.hip", "unpublished");
    assertThat(open(SealedFiles.newKey(), sealed)).doesNotContain("kernel.hip", "unpublished");
    try (InputStream in = Codec.decompress(Files.newInputStream(sealed))) {
      assertThat(new String(in.readAllBytes(), ISO_8859_1))
          .doesNotContain("kernel.hip", "unpublished");
    }
  }

  private static String open(byte[] key, Path sealed) throws IOException {
    ByteArrayOutputStream tar = new ByteArrayOutputStream();
    SealedFiles.open(key, sealed, tar);
    return tar.toString(ISO_8859_1);
  }
}
