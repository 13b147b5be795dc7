package dev.varve.sandbox.docker;

import static dev.varve.sandbox.docker.EngineFixtures.sh;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.sandbox.Command;
import dev.varve.sandbox.SandboxSpec;
import dev.varve.testing.TestBase;
import dev.varve.testing.TestEngine;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class ContainerIT {
  private static Engines engines;
  private static Engine engine;
  private static Container container;

  @BeforeAll
  static void start() throws IOException {
    engines = TestEngine.engines();
    engine = engines.get();
    container = engine.start(SandboxSpec.of(TestBase.image()));
  }

  @AfterAll
  static void stop() throws IOException {
    try (Engines closing = engines) {
      closing.get().clear(true, false);
    }
  }

  @Test
  void aContainerThatIsClosedInTheBackgroundIsGoneWhenItsSessionEnds() throws IOException {
    Container container;
    try (Engines session = TestEngine.engines()) {
      container = session.get().start(SandboxSpec.of(TestBase.image()));
      container.closeInBackground();
    }
    assertThat(EngineFixtures.exists(container)).isFalse();
  }

  @Test
  void outputThatLooksLikeTheMarkerIsKept() throws IOException {
    assertThat(container.output(Command.of("printf", "a\\036b\\036")))
        .containsExactly('a', 036, 'b', 036);
  }

  @Test
  void aCacheOutlivesItsContainerButBelongsToOneStore() throws IOException {
    SandboxSpec spec =
        new SandboxSpec(
            TestBase.image(), false, Map.of("c/c", "/cache"), List.of(), List.of("/ram"));
    try (Container first = engine.start(spec)) {
      assertThat(sh(first, "touch /cache/x; stat -fc %T /ram")).isEqualTo("tmpfs");
    }
    try (Container second = engine.start(spec)) {
      assertThat(sh(second, "ls /cache")).isEqualTo("x");
    }
    try (Engines other = TestEngine.engines()) {
      try (Container third = other.get().start(spec)) {
        assertThat(sh(third, "ls /cache")).isEmpty();
      }
      assertThat(other.get().clear(false, false).volumes()).isZero();
      assertThat(other.get().clear(true, false).volumes()).isOne();
    }
  }

  @Test
  void noticesAKillForMemory() throws IOException {
    try (Container small = engine.start(SandboxSpec.of(TestBase.image()))) {
      TestEngine.docker("update", "--memory=32m", "--memory-swap=32m", small.id());
      assertThat(small.outOfMemory()).isFalse();
      OutputStream nowhere = OutputStream.nullOutputStream();
      Command greedy = Command.of("python3", "-c", "b'x' * (200 << 20)");
      assertThat(small.exec(greedy, nowhere, nowhere)).isEqualTo(137);
      assertThat(small.outOfMemory()).isTrue();
    }
  }
}
