package dev.varve.sandbox.docker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import dev.varve.VarveException;
import dev.varve.format.oci.Json;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EnginesTest {
  private final List<String> paths = new CopyOnWriteArrayList<>();
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({"1.12, 1.41, v1.41", "1.44, 1.52, v1.47", "1.50, 1.60, v1.50"})
  void speaksAVersionThatTheEngineAccepts(String oldest, String newest, String spoken)
      throws IOException {
    HttpServer server = serve(oldest, newest);
    try (Engines engines = engines(at(server))) {
      assertThat(engines.get().isLocal()).isFalse();
      assertThat(paths).containsExactly("/version", "/" + spoken + "/containers/json");
    } finally {
      server.stop(0);
    }
  }

  @Test
  void refusesAnEngineThatIsTooOld() throws IOException {
    HttpServer server = serve("1.12", "1.26");
    try (Engines engines = engines(at(server))) {
      assertThatThrownBy(engines::get).hasMessageContainingAll("1.26", "Docker 20.10");
    } finally {
      server.stop(0);
    }
  }

  @Test
  void startsNothingInPlaceOfAnEngineThatWasNamed() throws IOException {
    try (Engines engines = engines(Map.of("DOCKER_HOST", "unix://" + folder + "/absent"))) {
      assertThatThrownBy(engines::get)
          .isInstanceOf(VarveException.class)
          .hasMessageContainingAll("DOCKER_HOST", "/absent", "does not answer");
    }
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void saysWhatToInstallWhenThereIsNothingToStart() throws IOException {
    Files.createFile(folder.resolve("stale.sock"));
    try (Engines engines = engines(Map.of("HOME", folder.toString(), "PATH", folder + "/bin"))) {
      assertThat(engines.running()).isEmpty();
      assertThatThrownBy(engines::get).hasMessageContaining("apt-get install docker.io");
    }
  }

  private Engines engines(Map<String, String> environment) {
    return new Engines(
        environment,
        List.of(folder.resolve("stale.sock")),
        folder.resolve("private"),
        EngineFixtures.owner("store", "session"),
        notice -> {});
  }

  private static Map<String, String> at(HttpServer server) {
    return Map.of("DOCKER_HOST", "tcp://127.0.0.1:" + server.getAddress().getPort());
  }

  private HttpServer serve(String oldest, String newest) throws IOException {
    HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    server.createContext(
        "/",
        exchange -> {
          String path = exchange.getRequestURI().getPath();
          paths.add(path);
          Map<String, String> version = Map.of("MinAPIVersion", oldest, "ApiVersion", newest);
          byte[] reply = Json.bytes(path.equals("/version") ? version : List.of());
          exchange.sendResponseHeaders(200, reply.length);
          try (OutputStream body = exchange.getResponseBody()) {
            body.write(reply);
          }
        });
    server.start();
    return server;
  }
}
