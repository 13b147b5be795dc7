package dev.varve.format.compress;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class QuickStreamsTest {
  @ParameterizedTest
  @ValueSource(ints = {1000, 65_536, 131_072, 200_001})
  void storedXzHoldsTheBytesHoweverTheyAreWritten(int piece) throws IOException {
    byte[] bytes = new byte[500_000];
    new Random(piece).nextBytes(bytes);
    ByteArrayOutputStream xz = new ByteArrayOutputStream();

    try (OutputStream out = QuickStreams.storedXz(xz)) {
      for (int at = 0; at < bytes.length; at += piece) {
        out.write(bytes, at, Math.min(piece, bytes.length - at));
      }
    }

    assertThat(xz.size()).isGreaterThan(bytes.length);
    assertThat(Codec.decompress(new ByteArrayInputStream(xz.toByteArray())))
        .hasBinaryContent(bytes);
  }
}
