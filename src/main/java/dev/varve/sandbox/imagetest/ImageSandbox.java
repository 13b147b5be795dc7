package dev.varve.sandbox.imagetest;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Stopwatch;
import com.google.common.io.Resources;
import dev.varve.Background;
import dev.varve.Varve;
import dev.varve.format.oci.Account;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.sandbox.Command;
import dev.varve.sandbox.Sandbox;
import dev.varve.sandbox.Tail;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.apache.commons.io.output.TeeOutputStream;

/** A new container of an image, with no network, whose commands run as the image would run them. */
final class ImageSandbox implements Closeable {
  /** The C sources have these paths too. */
  static final String FOLDER = "/varve/test";

  static final String EMPTY_HOME = FOLDER + "/home";

  private static final String RUN = Varve.resource(ImageSandbox.class, "run.sh");
  private static final String READ_REPORT = Varve.resource(ImageSandbox.class, "read-report.sh");

  private static final int OUTPUT_KEPT = 16 << 10;

  /**
   * How a command ended.
   *
   * @param exit absent if its time ran out
   * @param output the end of both its streams
   */
  record Run(OptionalInt exit, String output, RunRecord record, Duration time) {
    boolean succeeded() {
      return exit.equals(OptionalInt.of(0));
    }

    /** How it ended, after "it". */
    String ending() {
      if (exit.isEmpty()) {
        return "did not end within " + time.toSeconds() + " s";
      }
      return switch (exit.getAsInt()) {
        case 128 + 6 -> "aborted";
        case 128 + 7, 128 + 11 -> "crashed";
        case 128 + 9 -> "was killed, as for lack of memory";
        default -> "ended with the exit code " + exit.getAsInt();
      };
    }

    TestResult result(
        String name, String subject, String gpu, TestResult.Outcome outcome, String detail) {
      String shown = outcome == TestResult.Outcome.PASSED ? "" : output;
      return new TestResult(
          name, subject, gpu, outcome, detail, shown, record.kernels(), time.toMillis() / 1000.0);
    }
  }

  private final TestedImage image;
  private final Optional<SimulatedGpu> simulated;
  private final Account user;
  private final Sandbox sandbox;

  ImageSandbox(TestedImage image, Optional<TestGpu> gpu) throws IOException {
    this.image = image;
    this.simulated = gpu.filter(SimulatedGpu.class::isInstance).map(SimulatedGpu.class::cast);
    boolean real = gpu.isPresent() && simulated.isEmpty();
    // The image's user is not in the host's groups that may open a GPU.
    this.user = real ? Account.ROOT : image.user();
    this.sandbox = image.start(real ? TestGpu.Real.DEVICES : List.of());
    try {
      sandbox.copyIn("/", this::furnish);
    } catch (IOException | RuntimeException e) {
      try (sandbox) {
        throw e;
      }
    }
  }

  private void furnish(EntrySink sink) throws IOException {
    for (Name folder : image.files().startup().folders()) {
      if (image.files().contents().resolve(folder).isEmpty()) {
        sink.addFolder(folder.text());
      }
    }
    furnish(simulated, sink);
  }

  /** Gives the files that a test, and its GPU, need. */
  static void furnish(Optional<SimulatedGpu> simulated, EntrySink sink) throws IOException {
    sink.addFolder(FOLDER);
    sink.add(Entry.directory(Name.of(EMPTY_HOME), 0777));
    sink.add(Entry.file(Name.of(FOLDER + "/report"), 0666, 0));
    for (String library : List.of("driver.so", "probe.so", "tracer.so")) {
      sink.addFile(
          FOLDER + "/" + library,
          Resources.toByteArray(Resources.getResource(ImageSandbox.class, library)));
    }
    if (simulated.isPresent()) {
      simulated.get().writeFiles(FOLDER + "/gpu", sink);
    }
  }

  /** What the preloaded libraries have reported. */
  static RunRecord report(Sandbox sandbox) throws IOException {
    try (InputStream report = sandbox.stream(Command.of("/bin/sh", "-c", READ_REPORT))) {
      return RunRecord.read(report);
    }
  }

  /** Runs a command; {@code shown} gets its standard output and its standard error as they come. */
  Run run(List<String> command, Duration timeout, Outlets shown) throws IOException {
    return run(List.of(), command, Map.of(), timeout, shown);
  }

  /** Runs the probe in place of a program's own main function; see {@code probe.h}. */
  Run probe(List<String> command, Map<String, String> variables, Duration timeout)
      throws IOException {
    return run(List.of(FOLDER + "/probe.so"), command, variables, timeout, Outlets.NONE);
  }

  private Run run(
      List<String> preload,
      List<String> command,
      Map<String, String> variables,
      Duration timeout,
      Outlets shown)
      throws IOException {
    Map<String, String> env = new HashMap<>(image.files().config().environment());
    env.putIfAbsent("HOME", user.home());
    simulated.ifPresent(gpu -> env.putAll(gpu.variables()));
    env.putAll(variables);
    List<String> libraries = new ArrayList<>(preload);
    simulated.ifPresent(gpu -> libraries.add(FOLDER + "/driver.so"));
    Optional.ofNullable(env.remove("LD_PRELOAD")).ifPresent(libraries::add);
    List<String> line = preloading(String.join(":", libraries), command);
    if (image.traced()) {
      line = preloading(FOLDER + "/tracer.so", line);
    }

    Tail output = new Tail(OUTPUT_KEPT);
    Stopwatch time = Stopwatch.createStarted();
    OptionalInt exit =
        within(
            timeout,
            new Command(line, env, image.files().startup().workdir(), user),
            new Outlets(
                new TeeOutputStream(output, shown.out()),
                new TeeOutputStream(output, shown.err())));
    time.stop();
    RunRecord record = report(sandbox);
    image.noteOpened(record, output.toString(UTF_8));
    return new Run(exit, output.toString(UTF_8), record, time.elapsed());
  }

  private static List<String> preloading(String libraries, List<String> command) {
    return Stream.concat(Stream.of("/bin/sh", "-c", RUN, "varve", libraries), command.stream())
        .toList();
  }

  private OptionalInt within(Duration timeout, Command command, Outlets to) throws IOException {
    try (Background thread = new Background("test", 1)) {
      Future<Integer> exit = thread.start(() -> sandbox.exec(command, to.out(), to.err()));
      return OptionalInt.of(exit.get(timeout.toMillis(), TimeUnit.MILLISECONDS));
    } catch (TimeoutException e) {
      return OptionalInt.empty();
    } catch (InterruptedException e) {
      throw Background.interrupted("interrupted");
    } catch (ExecutionException e) {
      throw Background.cause(e);
    }
  }

  @Override
  public void close() throws IOException {
    sandbox.close();
  }
}
