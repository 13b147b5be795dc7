package dev.varve.sandbox.docker;

import static dev.varve.sandbox.docker.EngineFixtures.sh;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.io.ByteStreams;
import dev.varve.VarveException;
import dev.varve.oci.Digest;
import dev.varve.sandbox.Command;
import dev.varve.sandbox.SandboxSpec;
import dev.varve.tar.Entries;
import dev.varve.tar.Entry;
import dev.varve.tar.Name;
import dev.varve.testing.TestBase;
import dev.varve.testing.TestEngine;
import dev.varve.testing.TestRegistry;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.LongStream;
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
  void aDismissedContainerIsGoneWhenItsSessionEnds() throws IOException {
    Container container;
    try (Engines session = TestEngine.engines()) {
      container = session.get().start(SandboxSpec.of(TestBase.image()));
      container.dismiss();
    }
    assertThat(EngineFixtures.exists(container)).isFalse();
  }

  @Test
  void runsACommandWithItsEnvironmentFolderAndBothStreams() throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    Command command =
        Command.of("sh", "-c", "printf '%s|' \"$TEXT\" \"$PWD\" $(umask); cat; echo no >&2; exit 3")
            .withEnv(Map.of("TEXT", "a 'b'\né"))
            .in("/usr");

    assertThat(container.exec(command, out, err)).isEqualTo(3);
    assertThat(out.toString(UTF_8)).isEqualTo("a 'b'\né|/usr|0022|");
    assertThat(err.toString(UTF_8)).isEqualTo("no\n");
  }

  @Test
  void aFailedStreamEndsInItsStandardError() {
    assertThatThrownBy(() -> sh(container, "seq 99999 >&2; echo why >&2; exit 4"))
        .isInstanceOf(VarveException.class)
        .hasMessageContaining("exit code 4")
        .hasMessageEndingWith("why");
    assertThatThrownBy(() -> container.output(Command.of("absent"))).hasMessageContaining("127");
    assertThatThrownBy(() -> container.output(Command.of("true").in("/absent")))
        .hasMessageContaining("/absent");
  }

  @Test
  void outputThatLooksLikeTheMarkerIsKept() throws IOException {
    assertThat(container.output(Command.of("printf", "a\\036b\\036")))
        .containsExactly('a', 036, 'b', 036);
  }

  /** Docker loses output only when its size just exceeds the buffers on the way, so try many. */
  @Test
  void aSlowReaderLosesNothing() throws Exception {
    List<Long> sizes =
        LongStream.range(0, 16).map(step -> 1_800_000 + step * 80_000).boxed().toList();
    ExecutorService pool = Executors.newCachedThreadPool();
    List<Future<Long>> counts =
        pool.invokeAll(sizes.stream().<Callable<Long>>map(size -> () -> readLate(size)).toList());
    pool.shutdown();
    assertThat(counts).map(Future::get).isEqualTo(sizes);
  }

  private static long readLate(long size) throws IOException, InterruptedException {
    try (InputStream in = container.stream(Command.of("head", "-c", "" + size, "/dev/zero"))) {
      Thread.sleep(4_000);
      return ByteStreams.exhaust(in);
    }
  }

  @Test
  void bytesSurviveARoundTripWithTheirOwner() throws IOException {
    byte[] bytes = new byte[20 << 20];
    new Random(1).nextBytes(bytes);
    Entry file = Entry.file(Name.of("data"), 0640, bytes.length).withOwner(12, 34);

    container.upload("/new/fol der", sink -> sink.add(file, new ByteArrayInputStream(bytes)));

    assertThat(sh(container, "stat -c %u:%g:%a /new/*/data")).isEqualTo("12:34:640");
    assertThat(Digest.of(container.output(Command.of("cat", "/new/fol der/data"))))
        .isEqualTo(Digest.of(bytes));
  }

  @Test
  void anUploadPassesOnTheFailureOfItsSource() {
    IOException failure = new IOException("source");
    Entries failing =
        sink -> {
          throw failure;
        };
    assertThatThrownBy(() -> container.upload("/", failing)).isSameAs(failure);
  }

  @Test
  void anInterruptEndsASilentCommand() {
    OutputStream interrupting =
        new OutputStream() {
          @Override
          public void write(int value) {
            Thread.currentThread().interrupt();
          }
        };
    Command silent = Command.of("sh", "-c", "echo; sleep 3600");
    assertThatThrownBy(() -> container.exec(silent, interrupting, interrupting))
        .isInstanceOf(InterruptedIOException.class);
    assertThat(Thread.interrupted()).isTrue();
  }

  @Test
  void looksTheSameWithAndWithoutNetwork() throws IOException {
    String facts = "uname -n; ulimit -n; id -u; grep -c varve /etc/hosts";
    try (Container online = engine.start(SandboxSpec.of(TestBase.image()).withNetwork())) {
      assertThat(sh(online, facts)).startsWith("varve\n16384\n0");
      assertThat(sh(container, facts)).startsWith("varve\n16384\n0");
      String port = TestRegistry.address().split(":")[1];
      String connect = "bash -c 'exec 3</dev/tcp/127.0.0.1/" + port + "' && echo yes || echo no";
      assertThat(sh(online, connect)).isEqualTo("yes");
      assertThat(sh(container, connect)).isEqualTo("no");
    }
  }

  @Test
  void orphansAreReaped() throws IOException {
    String script =
        "pid=$(sh -c 'sleep 0.1 >/dev/null & echo $!');"
            + " timeout 60 sh -c \"while [ -e /proc/$pid ]; do sleep 0.05; done\"; echo $?";
    assertThat(sh(container, script)).isEqualTo("0");
  }

  @Test
  void aCacheOutlivesItsContainerButBelongsToOneStore() throws IOException {
    SandboxSpec spec =
        new SandboxSpec(
            TestBase.image(), false, Map.of("c/c", "/cache"), List.of(), List.of("/ram"), Map.of());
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
