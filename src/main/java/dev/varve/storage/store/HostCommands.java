package dev.varve.storage.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.varve.Background;
import dev.varve.Content;
import dev.varve.format.url.Url;
import dev.varve.storage.net.Network;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Runs the host's programs as subprocesses, in a temporary folder. */
public final class HostCommands implements Closeable {
  private static final List<String> SYSTEM_BUNDLES =
      List.of(
          "/etc/ssl/certs/ca-certificates.crt",
          "/etc/pki/tls/certs/ca-bundle.crt",
          "/etc/ssl/cert.pem");
  private static final int GRACE_SECONDS = 5;
  private static final int CAUSE_LINES = 6;

  /** How a program ended: {@code output} is a file, since it may be large. */
  public record Outcome(int exitCode, Path output, String errors) {
    public boolean succeeded() {
      return exitCode == 0;
    }

    /** The program's last words, indented to follow a message. */
    public String cause() {
      List<String> lines = errors.lines().filter(line -> !line.isBlank()).toList();
      return lines.stream()
          .skip(Math.max(0, lines.size() - CAUSE_LINES))
          .map(line -> "\n  " + Url.redact(line))
          .collect(joining());
    }
  }

  private final Store store;
  private final Path folder;

  public HostCommands(Store store) throws IOException {
    this.store = store;
    this.folder = store.scratch();
  }

  public Path folder() {
    return folder;
  }

  public Path write(String name, Content content) throws IOException {
    Path file = folder.resolve(name);
    try (OutputStream out = Files.newOutputStream(file)) {
      content.writeTo(out);
    } catch (IOException e) {
      throw store.explain(e);
    }
    return file;
  }

  /** The system's authorities and the extra ones in one file, for programs that take only one. */
  public Optional<Path> certificates(Network network) throws IOException {
    Optional<byte[]> extra = network.extraCertificates();
    if (extra.isEmpty()) {
      return Optional.empty();
    }
    Optional<Path> system = SYSTEM_BUNDLES.stream().map(Path::of).filter(Files::exists).findFirst();
    Content both =
        out -> {
          out.write(extra.get());
          if (system.isPresent()) {
            out.write('\n');
            Files.copy(system.get(), out);
          }
        };
    return Optional.of(write("authorities.pem", both));
  }

  /** Runs a program here with exactly this environment, and no input. */
  public Outcome run(List<String> command, Map<String, String> environment) throws IOException {
    return run(command, environment, Path.of("/dev/null"));
  }

  /** Runs a program on a file. With no pipe, the only wait can be interrupted. */
  public Outcome run(List<String> command, Map<String, String> environment, Path input)
      throws IOException {
    String name = UUID.randomUUID().toString();
    Path output = write(name + ".out", out -> {});
    Path errors = write(name + ".err", out -> {});
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectInput(input.toFile())
            .redirectOutput(output.toFile())
            .redirectError(errors.toFile());
    builder.environment().clear();
    builder.environment().putAll(environment);
    int exitCode = await(builder.start());
    Outcome outcome = new Outcome(exitCode, output, new String(Files.readAllBytes(errors), UTF_8));
    if (!outcome.succeeded()
        && store.explain(new IOException("exit code " + exitCode))
            instanceof StoreFullException full) {
      throw full;
    }
    return outcome;
  }

  private static int await(Process process) throws InterruptedIOException {
    try {
      return process.waitFor();
    } catch (InterruptedException e) {
      List<ProcessHandle> family =
          Stream.concat(process.descendants(), Stream.of(process.toHandle())).toList();
      family.forEach(ProcessHandle::destroy);
      process.onExit().completeOnTimeout(process, GRACE_SECONDS, TimeUnit.SECONDS).join();
      family.forEach(ProcessHandle::destroyForcibly);
      throw Background.interrupted("interrupted while a program was running");
    }
  }

  @Override
  public void close() throws IOException {
    store.discard(folder);
  }
}
