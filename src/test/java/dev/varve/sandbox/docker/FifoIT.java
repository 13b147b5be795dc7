package dev.varve.sandbox.docker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.sandbox.Command;
import dev.varve.sandbox.SandboxSpec;
import dev.varve.testing.TestBase;
import dev.varve.testing.TestEngine;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FifoIT {
  private final Engines engines = TestEngine.engines();

  @TempDir Path folder;
  private Fifo fifo;

  @BeforeEach
  void make() throws IOException {
    fifo = Fifo.in(folder).orElseThrow();
  }

  @AfterEach
  void close() throws IOException {
    engines.close();
  }

  private Container start(List<Bind> binds) throws IOException {
    return engines.get().start(SandboxSpec.of(TestBase.image()), binds);
  }

  private String read(Container container, String script) throws IOException {
    try (InputStream in = fifo.stream(container, "run", "", "/", "/bin/sh", "-c", script)) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  @Test
  void carriesAJobsOutputAgainAndAgain() throws IOException {
    Container container = start(List.of(fifo.bind()));

    assertThat(read(container, "readlink /proc/self/fd/1")).isEqualTo(Fifo.IN_CONTAINER + "\n");
    assertThat(read(container, "yes | head -c 5000000 >&2; yes | head -c 3000000"))
        .hasSize(3_000_000);
    assertThatThrownBy(() -> read(container, "echo half; echo broken >&2; exit 4"))
        .hasMessageContaining("exit code 4: broken");
  }

  @Test
  void aPipeThatLeadsNowhereIsNotUsed() throws IOException {
    Container container = start(List.of());
    container.output(Command.of("sh", "-c", "mkfifo " + Fifo.IN_CONTAINER));

    assertThat(read(container, "readlink /proc/self/fd/1")).startsWith("pipe:");
  }
}
