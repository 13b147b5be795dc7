package dev.varve.format.tar;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.VarveException;
import dev.varve.format.compress.DamagedArchiveException;
import dev.varve.testing.Bash;
import dev.varve.testing.Members;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.apache.commons.compress.archivers.zip.ZipArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipArchiveOutputStream;
import org.apache.commons.compress.compressors.CompressorStreamFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ArchivesTest {
  @TempDir Path folder;

  private Entries archive(byte[] bytes) throws IOException {
    Path file = Files.write(folder.resolve("archive"), bytes);
    return sink -> Archives.read(file, sink);
  }

  private static byte[] zip(String name, int mode, String body) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ZipArchiveOutputStream zip = new ZipArchiveOutputStream(bytes)) {
      ZipArchiveEntry entry = new ZipArchiveEntry(name);
      entry.setUnixMode(mode);
      // Left uncompressed, so that a test can find the body.
      zip.setLevel(0);
      zip.putArchiveEntry(entry);
      zip.write(body.getBytes(UTF_8));
      zip.closeArchiveEntry();
    }
    return bytes.toByteArray();
  }

  @ParameterizedTest
  @ValueSource(strings = {"gz", "bzip2", "xz", "zstd"})
  void readsConcatenatedStreamsOfAnyCompression(String format) throws IOException {
    byte[] tar = Members.of("p/", "p/.wh.a=text", "p/b->/etc").tar();
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    for (byte[] half : List.of(Arrays.copyOf(tar, 512), Arrays.copyOfRange(tar, 512, tar.length))) {
      try (OutputStream out =
          new CompressorStreamFactory().createCompressorOutputStream(format, bytes)) {
        out.write(half);
      }
    }
    assertThat(Members.lines(archive(bytes.toByteArray())))
        .containsExactly("p/", "p/.wh.a=text", "p/b->/etc");
  }

  @Test
  void keepsModesAndLinksOfZipFiles() throws IOException {
    assertThat(Members.entries(archive(zip("p/ä.sh", 0100755, "hi"))))
        .containsExactly(Entry.file(Name.of("p/ä.sh"), 0755, 2));
    assertThat(Members.lines(archive(zip("link", 0120777, "target"))))
        .containsExactly("link->target");
  }

  @Test
  void noticesDamagedZipFiles() throws IOException {
    byte[] zip = zip("a", 0100644, "hello");
    assertThatThrownBy(() -> Members.lines(archive(Arrays.copyOf(zip, 60))))
        .isInstanceOf(DamagedArchiveException.class);
    zip[new String(zip, ISO_8859_1).indexOf("hello")]++;
    assertThatThrownBy(() -> Members.lines(archive(zip))).hasMessageContaining("/a has the wrong");
  }

  @Test
  void refusesDotDot() throws Exception {
    assertThatThrownBy(() -> Members.lines(archive(zip("../x", 0100644, ""))))
        .isInstanceOf(VarveException.class)
        .hasMessageContaining("'../x'");
    Bash.run(folder, "mkdir in && touch x && tar -C in -cPf a.tar ../x");
    assertThatThrownBy(() -> Archives.read(folder.resolve("a.tar"), (entry, body) -> {}))
        .isInstanceOf(VarveException.class)
        .hasMessageContaining("'../x'");
  }

  @ParameterizedTest
  @CsvSource({"a->/etc, a/b/passwd=x", "a/b/passwd=x, a->/etc", "a->/etc, a/", "a/, b=>etc/passwd"})
  void refusesLinksThatLeadOutside(String first, String second) {
    assertThatThrownBy(() -> Members.lines(archive(Members.of(first, second).tar())))
        .isInstanceOf(VarveException.class);
  }
}
