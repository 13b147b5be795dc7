package dev.varve.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.io.ByteStreams;
import dev.varve.VarveException;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.testing.TestRegistry;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** What a sandbox that runs real programs must do besides. Its base is {@link TestBase}. */
public abstract class LinuxSandboxContract extends SandboxContract {
  @Test
  void aCommandGetsItsTextUnchangedAnUmaskAndNoInput() throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    Command command =
        Command.of("sh", "-c", "printf '%s|' \"$TEXT\" \"$PWD\" $(umask); cat; echo no >&2; exit 3")
            .withEnv(Map.of("TEXT", "a 'b'\né"))
            .in("/usr");

    assertThat(sandbox.exec(command, out, err)).isEqualTo(3);
    assertThat(out.toString(UTF_8)).isEqualTo("a 'b'\né|/usr|0022|");
    assertThat(err.toString(UTF_8)).isEqualTo("no\n");
  }

  @Test
  void aFailedStreamKeepsTheEndOfItsStandardError() {
    assertThatThrownBy(() -> sh(sandbox, "seq 99999 >&2; echo why >&2; exit 4"))
        .isInstanceOf(VarveException.class)
        .hasMessageContaining("exit code 4")
        .hasMessageEndingWith("why");
    assertThatThrownBy(() -> sandbox.output(Command.of("absent"))).hasMessageContaining("127");
    assertThatThrownBy(() -> sandbox.output(Command.of("true").in("/absent")))
        .hasMessageContaining("/absent");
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

  @Test
  void bytesSurviveARoundTripWithTheirOwner() throws IOException {
    byte[] bytes = new byte[20 << 20];
    new Random(1).nextBytes(bytes);
    Entry file = Entry.file(Name.of("data"), 0640, bytes.length).withOwner(12, 34);

    sh(sandbox, "mkdir -p '/new/fol der'");
    sandbox.copyIn("/new/fol der", sink -> sink.add(file, new ByteArrayInputStream(bytes)));

    assertThat(sh(sandbox, "stat -c %u:%g:%a /new/*/data")).isEqualTo("12:34:640");
    assertThat(Digest.of(sandbox.output(Command.of("cat", "/new/fol der/data"))))
        .isEqualTo(Digest.of(bytes));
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
    assertThatThrownBy(() -> sandbox.exec(silent, interrupting, interrupting))
        .isInstanceOf(InterruptedIOException.class);
    assertThat(Thread.interrupted()).isTrue();
  }

  @Test
  void looksTheSameWithAndWithoutNetwork() throws IOException {
    String facts = "uname -n; ulimit -n; id -u; grep -c varve /etc/hosts";
    try (Sandbox online =
        runner.start(new SandboxSpec(rootfs, true, Map.of(), List.of(), List.of()))) {
      assertThat(sh(online, facts)).startsWith("varve\n16384\n0");
      assertThat(sh(sandbox, facts)).startsWith("varve\n16384\n0");
      String port = TestRegistry.address().split(":")[1];
      String connect = "bash -c 'exec 3</dev/tcp/127.0.0.1/" + port + "' && echo yes || echo no";
      assertThat(
              sh(online, sharesLoopback() ? connect : "grep -q eth0 /proc/net/route && echo yes"))
          .isEqualTo("yes");
      assertThat(sh(sandbox, connect)).isEqualTo("no");
    }
  }

  @Test
  void orphansAreReaped() throws IOException {
    String script =
        "pid=$(sh -c 'sleep 0.1 >/dev/null & echo $!');"
            + " timeout 60 sh -c \"while [ -e /proc/$pid ]; do sleep 0.05; done\"; echo $?";
    assertThat(sh(sandbox, script)).isEqualTo("0");
  }

  /** Otherwise a sandbox with a network has one of its own. */
  protected boolean sharesLoopback() {
    return true;
  }

  private long readLate(long size) throws IOException, InterruptedException {
    try (InputStream in = sandbox.stream(Command.of("head", "-c", "" + size, "/dev/zero"))) {
      Thread.sleep(4_000);
      return ByteStreams.exhaust(in);
    }
  }

  @Test
  void anEditThatKeepsSizeAndTimeIsAChange() throws IOException {
    sh(sandbox, "echo one >/file; touch -d @1000 /file");
    Sandbox.Watch watch = sandbox.watch(List.of("/varve"));
    sh(sandbox, "echo two >/file; touch -d @1000 /file; setfattr -n user.a -v b /file");

    try (Diff diff = watch.diff()) {
      List<Entry> entries = new ArrayList<>();
      diff.copyOut(new TreeSet<>(diff.changes().keySet()), (entry, body) -> entries.add(entry));
      assertThat(entries)
          .singleElement()
          .satisfies(entry -> assertThat(entry.xattrs()).containsKey("user.a"));
    }
  }

  @Test
  void sharedMemoryHoldsMoreThanAnEnginesDefault() throws IOException {
    assertThat(sh(sandbox, "head -c 100000000 /dev/zero >/dev/shm/big; stat -fc %T /dev/shm"))
        .isEqualTo("tmpfs");
    assertThat(sh(sandbox, "stat -c %s /dev/shm/big")).isEqualTo("100000000");
  }

  @Test
  void aTmpfsIsInMemory() throws IOException {
    try (Sandbox other =
        runner.start(new SandboxSpec(rootfs, false, Map.of(), List.of(), List.of("/ram")))) {
      assertThat(sh(other, "stat -fc %T /ram")).isEqualTo("tmpfs");
    }
  }

  @Test
  void filesThatMayBeDestroyedArriveWholeAndLeaveTheDisk() throws IOException {
    Sandbox.Watch watch = sandbox.watch(List.of());
    String sum =
        sh(
            sandbox,
            "head -c 90000000 /dev/urandom >/a; ln /a /b; touch /c; sha256sum </a | cut -c-64");
    List<String> sums = new ArrayList<>();

    try (Diff diff = watch.diff()) {
      diff.mayDestroyFiles();
      diff.copyOut(
          new TreeSet<>(diff.changes().keySet()), (entry, body) -> sums.add(Digest.of(body).hex()));
      assertThat(diff.canBeKept()).isFalse();
    }

    assertThat(sums).hasSize(3).startsWith(sum);
    assertThat(Long.parseLong(sh(sandbox, "du -k /a | cut -f 1"))).isLessThan(10_000);
  }
}
