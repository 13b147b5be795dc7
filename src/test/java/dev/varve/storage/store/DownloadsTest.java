package dev.varve.storage.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.VarveException;
import dev.varve.format.oci.Digest;
import dev.varve.recipe.Pin;
import dev.varve.storage.net.Downloader;
import dev.varve.storage.net.Mirrors;
import dev.varve.storage.net.Network;
import dev.varve.testing.FaultyServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DownloadsTest {
  private static final byte[] BYTES = "contents".getBytes(UTF_8);

  private FaultyServer server;
  private Store store;
  private Downloads downloads;

  @BeforeEach
  void start(@TempDir Path root) throws IOException {
    server = new FaultyServer(request -> FaultyServer.Response.file(request, BYTES));
    store = Store.open(root);
    Network network = new Network(Mirrors.NONE, Map.of(), List.of(), false, false);
    downloads = new Downloads(store, new Downloader(network));
  }

  @AfterEach
  void stop() throws IOException {
    server.close();
    store.close();
  }

  @Test
  void fetchesAFileOnceHoweverManyAskAtOnce() throws IOException {
    downloads.fetchAll(Collections.nCopies(10, pin("/file", Digest.of(BYTES))));

    assertThat(store.read(downloads.fetch(server.url("/file"), Digest.of(BYTES)))).isEqualTo(BYTES);
    assertThat(server.requests("GET")).hasSize(1);
  }

  @Test
  void aWrongHashNamesBothAndKeepsNothing() throws IOException {
    Digest wrong = Digest.of("other");

    assertThatThrownBy(() -> downloads.fetchAll(List.of(pin("/file", wrong))))
        .isInstanceOf(VarveException.class)
        .hasMessageContainingAll("/file", wrong.hex(), Digest.of(BYTES).hex());
    assertThat(store.find(Digest.of(BYTES))).isEmpty();
  }

  @Test
  void fetchesADamagedFileAgain() throws IOException {
    Path file = downloads.file(server.url("/file"), Digest.of(BYTES));
    FileTime time = Files.getLastModifiedTime(file);
    Files.setLastModifiedTime(Files.writeString(file, "CONTENTS"), time);

    assertThat(downloads.file(server.url("/file"), Digest.of(BYTES))).hasBinaryContent(BYTES);
  }

  private Pin pin(String path, Digest digest) {
    return new Pin(Pin.Kind.DEB, "x", "1", "all", "x.deb", server.url(path), digest, BYTES.length);
  }

  @Test
  void stopsAtThePinnedSize() {
    Pin small =
        new Pin(Pin.Kind.DEB, "a", "1", "all", "a.deb", server.url("/file"), Digest.of("a"), 1);
    assertThatThrownBy(() -> downloads.fetchAll(List.of(small)))
        .hasMessageContaining("longer than its stated size of 1 bytes");
  }
}
