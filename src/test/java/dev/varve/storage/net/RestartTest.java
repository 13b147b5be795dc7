package dev.varve.storage.net;

import static dev.varve.testing.TestImage.file;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.testing.FaultyRegistry;
import dev.varve.testing.FaultyServer;
import dev.varve.testing.FaultyServer.Response;
import dev.varve.testing.TestImage;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Servers that take no connection for a while. */
class RestartTest {
  private final RetryPolicy retryPolicy =
      new RetryPolicy(8, Duration.ofMillis(20), Duration.ofSeconds(20));
  private final Downloader downloader =
      new Downloader(new Network(Mirrors.NONE, Map.of(), List.of(), false, false, retryPolicy));

  @Test
  void aPushOutlastsARestartOfThreeSeconds(@TempDir Path folder) throws IOException {
    Workdir workdir = Workdir.withoutEngine(folder);
    Path layout = new TestImage().layer(file("a", 1000)).write(workdir.path("out"));
    try (FaultyRegistry registry = new FaultyRegistry()) {
      registry.server().on("PATCH", 1, registry.server().restart(Duration.ofSeconds(3)));
      workdir.varve("push", layout, registry.address() + "/app:1").succeeded();
      assertThat(registry.manifest("app", "1")).isPresent();
    }
  }

  @Test
  void aLaterDownloadFromTheSameHostOutlastsARestart() throws IOException {
    try (FaultyServer server = new FaultyServer(request -> Response.of(200, new byte[10]))) {
      server.on("/second", 1, server.restart(Duration.ofMillis(600)));
      assertThat(download(server.url("/first"))).hasSize(10);
      assertThat(download(server.url("/second"))).hasSize(10);
    }
  }

  @Test
  void aHostThatNeverAnsweredIsGivenUpSooner() throws IOException {
    FaultyServer gone = new FaultyServer(request -> Response.of(200));
    gone.close();
    assertThatThrownBy(() -> download(gone.url("/file"))).hasMessageContaining("tried 4 times");
  }

  private byte[] download(String url) throws IOException {
    try (InputStream in = downloader.open(url)) {
      return in.readAllBytes();
    }
  }
}
