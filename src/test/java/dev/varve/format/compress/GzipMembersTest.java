package dev.varve.format.compress;

import static com.google.common.primitives.Bytes.concat;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.testing.Members;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;

class GzipMembersTest {
  private static final byte[] PLAIN = Members.noise(2_500_000);

  private static byte[] own() throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (OutputStream out = Codec.GZIP.compress(bytes)) {
      out.write(PLAIN);
    }
    return bytes.toByteArray();
  }

  private static byte[] read(byte[]... pieces) throws IOException {
    try (InputStream in = Codec.decompressLayer(new ByteArrayInputStream(concat(pieces)))) {
      return in.readAllBytes();
    }
  }

  @Test
  void itReadsOnWhereAMemberIsAnothersOrTooLargeOrPaddingFollows() throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(bytes)) {
      out.write(PLAIN);
    }
    byte[] foreign = bytes.toByteArray();
    byte[] alike = foreign.clone();
    System.arraycopy(own(), 0, alike, 0, 10);

    assertThat(read(own())).isEqualTo(PLAIN);
    assertThat(read(own(), new byte[700])).isEqualTo(PLAIN);
    assertThat(read(alike)).isEqualTo(PLAIN);
    assertThat(read(own(), foreign, own())).isEqualTo(concat(PLAIN, PLAIN, PLAIN));
    assertThat(read(new byte[] {1, 2})).containsExactly(1, 2);
    assertThat(read()).isEmpty();
  }

  @Test
  void damageIsNamed() throws IOException {
    byte[] own = own();
    byte[] cut = Arrays.copyOf(own, own.length - 3);
    own[own.length / 2] ^= 1;

    assertThatThrownBy(() -> read(cut)).hasMessageContaining("it ends too soon");
    assertThatThrownBy(() -> read(own)).isInstanceOf(DamagedArchiveException.class);
  }
}
