package dev.varve.inspect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.BulkInputStream;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Iterator;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReadAheadTest {
  @ParameterizedTest
  @ValueSource(ints = {0, 1, 256 << 10, (5 << 20) + 1})
  void everyByteComesInOrder(int size) throws IOException {
    byte[] bytes = new byte[size];
    new Random(size).nextBytes(bytes);

    try (InputStream in = new ReadAhead(new ByteArrayInputStream(bytes))) {
      assertThat(in.readAllBytes()).isEqualTo(bytes);
      assertThat(in.read()).isEqualTo(-1);
    }
  }

  @Test
  void aFailureNeverPassesForTheEnd() throws IOException {
    Iterator<IOException> once = List.<IOException>of(new EOFException("cut off")).iterator();
    InputStream failing =
        new BulkInputStream() {
          @Override
          protected int readSome(byte[] bytes, int offset, int length) throws IOException {
            if (once.hasNext()) {
              throw once.next();
            }
            return -1;
          }
        };

    try (InputStream in = new ReadAhead(failing)) {
      assertThatThrownBy(in::read).hasMessage("cut off");
      assertThatThrownBy(in::read).hasMessage("cut off");
    }
  }
}
