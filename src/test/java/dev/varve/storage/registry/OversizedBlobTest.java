package dev.varve.storage.registry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.format.oci.DigestMismatchException;
import dev.varve.storage.store.Store;
import dev.varve.testing.FaultyServer.Response;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A source that has more to give than the descriptor says. */
class OversizedBlobTest extends RegistryFixture {
  private static final byte[] FLOOD = new byte[20 * Sample.LAYER_SIZE];

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aPullStopsAtTheStatedSize(boolean resumed) throws IOException {
    sample.storeIn(registry, "app", "1");
    server.on("GET .*/blobs/", resumed ? 1 : 0, (request, normal) -> normal.get().cutAt(50));
    server.on("GET .*/blobs/", 1, (request, normal) -> Response.file(request, FLOOD));
    ByteArrayOutputStream received = new ByteArrayOutputStream();
    try (InputStream in = repository("app").open(sample.layer())) {
      assertThatThrownBy(() -> in.transferTo(received))
          .isInstanceOf(DigestMismatchException.class)
          .hasMessageContaining("longer than its stated size of 600000 bytes");
    }
    assertThat(received.size()).isLessThanOrEqualTo(Sample.LAYER_SIZE);
  }

  @Test
  void theStoreStopsReadingAtTheStatedSize() throws IOException {
    ByteArrayInputStream source = new ByteArrayInputStream(FLOOD);
    try (Store store = Store.open(folder.resolve("store"))) {
      assertThatThrownBy(() -> store.put(sample.layer(), source))
          .isInstanceOf(DigestMismatchException.class);
    }
    assertThat(FLOOD.length - source.available()).isLessThan(2 * Sample.LAYER_SIZE);
  }
}
