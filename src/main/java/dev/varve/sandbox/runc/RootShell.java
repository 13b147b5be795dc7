package dev.varve.sandbox.runc;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.ByteStreams;
import dev.varve.Background;
import dev.varve.BulkOutputStream;
import dev.varve.Content;
import dev.varve.Varve;
import dev.varve.sandbox.CheckedOutput;
import dev.varve.sandbox.FileScan;
import dev.varve.storage.store.Store;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.Stream;

/**
 * Runs the functions of {@code overlay.sh} and {@code files.sh} on the host.
 *
 * @param prefix the words that make a command root's
 * @param lead the functions that go before each one that is called
 */
record RootShell(Store store, String searchPath, List<String> prefix, List<String> lead) {
  private static final String SCRIPT =
      Varve.resource(RootShell.class, "overlay.sh") + Varve.resource(RootShell.class, "files.sh");
  private static final int ERRORS_KEPT = 2 << 10;

  /** A function that did not end well. */
  static final class Failure extends IOException {
    private static final long serialVersionUID = 1;
    private final int status;
    private final String said;

    Failure(int status, String said) {
      super("the native runner failed: " + (said.isEmpty() ? "exit code " + status : said));
      this.status = status;
      this.said = said;
    }

    int status() {
      return status;
    }

    String said() {
      return said;
    }
  }

  RootShell behind(List<String> other) {
    return new RootShell(store, searchPath, other, List.of());
  }

  RootShell within(String folder) {
    return new RootShell(store, searchPath, prefix, List.of("within", folder));
  }

  /** In a session of its own, so that Ctrl-C reaches Varve alone, and sudo no terminal. */
  Process start(List<String> words) throws IOException {
    return builder(List.of("setsid"), words).start();
  }

  ProcessBuilder onTerminal(List<String> words) {
    return builder(List.of(), words).inheritIO();
  }

  private ProcessBuilder builder(List<String> first, List<String> words) {
    List<String> line = new ArrayList<>(first);
    line.addAll(prefix);
    line.addAll(List.of("bash", "-c", SCRIPT, "varve"));
    line.addAll(lead);
    line.addAll(words);
    ProcessBuilder builder = new ProcessBuilder(line).directory(new File("/"));
    builder.environment().clear();
    builder.environment().put("PATH", searchPath);
    return builder;
  }

  /** The output of a function that runs {@code program}, as it comes. */
  InputStream stream(String program, byte[] input, String... words) throws IOException {
    return new CheckedOutput(
        program, stderr -> new HostExecution(start(List.of(words)), input, stderr, () -> {}));
  }

  FileScan.Lister lister(byte[] input, String... words) {
    return records -> {
      try (InputStream in = stream("find", input, words)) {
        in.transferTo(records);
      }
    };
  }

  /** Returns a function's output. */
  String call(String... words) throws IOException {
    return call(List.of(words), input -> {});
  }

  /** The same, with some paths as its last arguments. */
  String callOn(Collection<String> paths, String... words) throws IOException {
    return call(Stream.concat(Stream.of(words), paths.stream()).toList(), input -> {});
  }

  /** Returns the output of a function that reads {@code input}. */
  String call(List<String> words, Content input) throws IOException {
    Process process = start(words);
    Future<byte[]> output = Background.once("host-output", process.getInputStream()::readAllBytes);
    Future<String> errors = errorsOf(process);
    Feed feed = new Feed(process.getOutputStream());
    try (feed) {
      input.writeTo(feed);
    } catch (IOException e) {
      // A function that stops reading has a reason, which says more than the broken pipe.
      if (!feed.broken) {
        throw e;
      }
    }
    int status = exitCode(process);
    if (status != 0 || feed.broken) {
      throw store.explain(new Failure(status, Background.await(errors)));
    }
    return new String(Background.await(output), UTF_8);
  }

  /** The beginning of what a process says, which is where the cause is. */
  static Future<String> errorsOf(Process process) {
    return Background.once(
        "host-errors",
        () -> {
          byte[] start = process.getErrorStream().readNBytes(ERRORS_KEPT);
          ByteStreams.exhaust(process.getErrorStream());
          return new String(start, UTF_8).strip();
        });
  }

  static int exitCode(Process process) throws InterruptedIOException {
    try {
      return process.waitFor();
    } catch (InterruptedException e) {
      throw Background.interrupted("interrupted");
    }
  }

  /** A process's input, which heeds an interrupt and notes whether its reader has left. */
  private static final class Feed extends BulkOutputStream {
    private final OutputStream out;
    private boolean broken;

    Feed(OutputStream out) {
      this.out = out;
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      if (Thread.currentThread().isInterrupted()) {
        throw Background.interrupted("interrupted");
      }
      broken = true;
      out.write(bytes, offset, length);
      out.flush();
      broken = false;
    }

    @Override
    public void close() throws IOException {
      out.close();
    }
  }
}
