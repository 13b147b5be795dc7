package dev.varve.format.compress;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.DigestMismatchException;
import dev.varve.testing.Bash;
import dev.varve.testing.Members;
import dev.varve.testing.MemoryBlobs;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class CodecTest {
  private static final byte[] DATA =
      HexFormat.of().formatHex(Members.noise(2_500_000)).getBytes(UTF_8);

  @TempDir Path folder;

  private static byte[] compress(Codec codec, byte[] data, int cores) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (OutputStream out = new Compressor(codec, cores).only(bytes)) {
      out.write(data, 0, Math.min(cores, data.length));
      out.flush();
      out.write(data, Math.min(cores, data.length), Math.max(0, data.length - cores));
    }
    return bytes.toByteArray();
  }

  private static byte[] decompress(InputStream in) throws IOException {
    try (InputStream plain = Codec.decompress(in)) {
      return plain.readAllBytes();
    }
  }

  @ParameterizedTest
  @EnumSource
  void givesTheSameBytesOnAnyNumberOfCores(Codec codec) throws IOException {
    byte[] compressed = compress(codec, DATA, 1);
    assertThat(compress(codec, DATA, 16)).isEqualTo(compressed);
    assertThat(decompress(new ByteArrayInputStream(compressed))).isEqualTo(DATA);
  }

  @ParameterizedTest
  @EnumSource
  void takesEmptyAndIncompressibleInput(Codec codec) throws IOException {
    for (byte[] data : List.of(new byte[0], Members.noise(codec.blockSize()))) {
      byte[] compressed = compress(codec, data, 2);
      assertThat(compressed).isNotEmpty();
      assertThat(decompress(new ByteArrayInputStream(compressed))).isEqualTo(data);
    }
  }

  @Test
  void gnuGzipReadsEveryMember() throws Exception {
    Files.write(folder.resolve("a.gz"), compress(Codec.GZIP, DATA, 2));
    assertThat(Bash.run(folder, "gzip -dc a.gz | sha256sum")).startsWith(Digest.of(DATA).hex());
  }

  @Test
  void theFallbackWritesGzipToo() throws IOException {
    byte[] data = Members.noise(Codec.GZIP.blockSize());
    ByteBuffer out = ByteBuffer.allocate(Codec.GZIP.compressedBound());
    Gzip.compressWithJdk(ByteBuffer.wrap(data), out);
    assertThat(new GZIPInputStream(new ByteArrayInputStream(out.array(), 0, out.position())))
        .hasBinaryContent(data);
  }

  @ParameterizedTest
  @EnumSource
  void noticesTruncation(Codec codec) throws IOException {
    byte[] compressed = compress(codec, DATA, 2);
    int firstPiece = compress(codec, Arrays.copyOf(DATA, codec.blockSize()), 2).length;
    for (int length : List.of(5, firstPiece + 1, firstPiece + 6, compressed.length - 1)) {
      assertThatThrownBy(() -> decompress(new ByteArrayInputStream(compressed, 0, length)))
          .as("cut at %d", length)
          .isInstanceOf(DamagedArchiveException.class);
    }
  }

  @ParameterizedTest
  @EnumSource
  void blamesTheDigestForDamagedBlobs(Codec codec) throws IOException {
    MemoryBlobs blobs = new MemoryBlobs();
    byte[] compressed = compress(codec, DATA, 2);
    Descriptor blob = blobs.put(codec.mediaType(), compressed);
    compressed[100]++;
    assertThatThrownBy(() -> decompress(blobs.open(blob)))
        .isInstanceOf(DigestMismatchException.class);
  }

  @Test
  void reportsFailuresOfTheDestination() throws IOException {
    OutputStream closed = OutputStream.nullOutputStream();
    closed.close();
    assertThatThrownBy(
            () -> {
              try (OutputStream out = Codec.GZIP.compress(closed)) {
                out.write(DATA);
              }
            })
        .isInstanceOf(IOException.class)
        .hasMessage("Stream closed");
  }

  @Test
  void stopsWhenInterrupted() {
    Thread.currentThread().interrupt();
    assertThatThrownBy(() -> compress(Codec.GZIP, DATA, 2))
        .isInstanceOf(InterruptedIOException.class);
    assertThat(Thread.interrupted()).isTrue();
  }
}
