package dev.varve.step;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.Varve;
import dev.varve.VarveException;
import dev.varve.plan.Script;
import dev.varve.progress.CheckException;
import dev.varve.sandbox.Command;
import dev.varve.sandbox.docker.Container;
import dev.varve.sandbox.docker.Fifo;
import dev.varve.tar.Entry;
import dev.varve.tar.EntrySink;
import dev.varve.tar.Name;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A builder container, and the jobs of {@code container.sh} in it. */
public final class Workbench implements Closeable {
  static final String SECRETS = "/run/secrets";
  static final String STEPS = "/varve/layer.sh";
  static final String CHECK = "/varve/check.sh";
  static final String PREPARATION = "/varve/preparation.sh";
  private static final String HELPER = "/varve/container.sh";
  private static final int CANNOT_EXECUTE = 126;
  private static final int NOT_FOUND = 127;

  private final Container container;
  private final Optional<Fifo> fifo;
  private final Map<String, String> environment;

  /** Takes over {@code container}, and closes it if it cannot be prepared. */
  public Workbench(Container container, Script script, Map<String, String> environment)
      throws IOException {
    this(container, Optional.empty(), script, environment);
  }

  /** For a container in which {@code fifo} is mounted. */
  Workbench(
      Container container, Optional<Fifo> fifo, Script script, Map<String, String> environment)
      throws IOException {
    this.container = container;
    this.fifo = fifo;
    this.environment = new HashMap<>(environment);
    try {
      container.upload(
          "/",
          sink -> {
            sink.add(Entry.directory(Name.of("src"), 0755), InputStream.nullInputStream());
            sink.add(Entry.directory(Name.of("varve"), 0755), InputStream.nullInputStream());
            add(sink, HELPER, Varve.resource(Workbench.class, "container.sh").getBytes(UTF_8));
            add(sink, "/varve/steps.sh", Script.library().getBytes(UTF_8));
            add(sink, PREPARATION, script.preparation().getBytes(UTF_8));
            add(sink, STEPS, script.steps().getBytes(UTF_8));
            add(sink, CHECK, script.check().getBytes(UTF_8));
          });
    } catch (IOException | RuntimeException e) {
      container.close();
      throw e;
    }
  }

  public static void add(EntrySink sink, String path, byte[] bytes) throws IOException {
    sink.add(Entry.file(Name.of(path), 0644, bytes.length), new ByteArrayInputStream(bytes));
  }

  public Container container() {
    return container;
  }

  Map<String, String> environment() {
    return Map.copyOf(environment);
  }

  void addEnvironment(Map<String, String> more) {
    environment.putAll(more);
  }

  void put(String path, byte[] bytes) throws IOException {
    container.upload("/", sink -> add(sink, path, bytes));
  }

  /** One of Varve's own jobs, which nothing that a recipe sets may disturb. */
  public static Command job(String name, List<String> arguments) {
    return command(name, arguments)
        .withEnv(Map.of("PATH", "/usr/sbin:/usr/bin:/sbin:/bin:/usr/local/bin", "LC_ALL", "C"));
  }

  public static Command job(String name, String... arguments) {
    return job(name, List.of(arguments));
  }

  private static Command command(String name, List<String> arguments) {
    return Command.of(
        Stream.concat(Stream.of("/bin/bash", HELPER, name), arguments.stream())
            .toArray(String[]::new));
  }

  /** A tar of the files that {@code list} names, each ended by a NUL, in that order. */
  InputStream pack(byte[] list) throws IOException {
    put("/varve/changed", list);
    return fifo.isPresent() ? fifo.get().stream(container, "pack") : container.stream(job("pack"));
  }

  /** Runs a job for its exit code. */
  public int status(Command job, OutputStream out) throws IOException {
    ByteArrayOutputStream errors = new ByteArrayOutputStream();
    int status = container.exec(job, out, errors);
    if (status == CANNOT_EXECUTE || status == NOT_FOUND) {
      throw new CheckException(
          "steps need /bin/bash and the usual core tools, which this base lacks. "
              + errors.toString(UTF_8).strip());
    }
    return status;
  }

  /**
   * Runs one of a layer's scripts, which must be in the container; {@code what} names it in the
   * error.
   */
  void run(String file, String what, OutputStream log) throws IOException {
    int status = container.exec(command("run", List.of(file)).withEnv(environment), log, log);
    if (status != 0) {
      throw new VarveException(what + " ended with exit code " + status);
    }
  }

  /** Runs a command, or with none a shell, on this process's own terminal. */
  public int attach(List<String> command) throws IOException {
    return container.attach(command("shell", command).withEnv(environment));
  }

  @Override
  public void close() throws IOException {
    container.close();
  }
}
