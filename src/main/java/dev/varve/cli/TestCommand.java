package dev.varve.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.Durations;
import dev.varve.InputException;
import dev.varve.OutputFiles;
import dev.varve.VarveException;
import dev.varve.builder.pipeline.Tester;
import dev.varve.cli.report.TestReport;
import dev.varve.format.oci.Json;
import dev.varve.format.tar.Globs;
import dev.varve.gpu.rocm.Targets;
import dev.varve.recipe.ImageTest;
import dev.varve.sandbox.imagetest.Outlets;
import dev.varve.sandbox.imagetest.SimulatedGpu;
import dev.varve.sandbox.imagetest.TestGpu;
import dev.varve.sandbox.imagetest.TestResult;
import dev.varve.tool.doctor.HostGpus;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.io.output.ProxyWriter;
import org.apache.commons.io.output.WriterOutputStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
    name = "test",
    description =
        "Run any image on a simulated GPU: load all its device code and call its ROCm libraries, or run a command.",
    footer = {
      "  varve test ghcr.io/me/app:1 --targets gfx90a,gfx1100",
      "  varve test out --targets gfx1100 -- python3 -m app.selftest"
    })
final class TestCommand extends Subcommand {
  @Parameters(index = "0", paramLabel = "IMAGE", description = "An image, named as for inspect.")
  private String image;

  @Parameters(
      index = "1..*",
      paramLabel = "COMMAND",
      description = "What to run instead of the load test.")
  private List<String> command = new ArrayList<>();

  @Option(
      names = "--targets",
      paramLabel = "LIST",
      description = "The GPUs to simulate, one at a time.")
  private String targets = "";

  @Option(names = "--real-gpu", description = "Use this host's GPU instead.")
  private boolean realGpu;

  @Option(
      names = "--exempt",
      paramLabel = "GLOB",
      description = "Leave these files out of the load test.")
  private List<String> exempt = new ArrayList<>();

  @Option(
      names = "--no-dispatch",
      description = "Let the command pass without dispatching a kernel.")
  private boolean noDispatch;

  @Option(
      names = "--timeout",
      paramLabel = "TIME",
      description = "For the command, or for each library. Default: 10m.")
  private @Nullable String timeout;

  @Option(
      names = "--junit",
      paramLabel = "FILE",
      description = "Also write the results as JUnit XML.")
  private @Nullable Path junit;

  @Option(names = "--json", description = "Print the results as one JSON object.")
  private boolean json;

  @Mixin private CommonOptions common;

  @Override
  public Integer call() throws IOException {
    if (image.endsWith(".yaml") || image.endsWith(".yml")) {
      throw new InputException(
          image
              + " is an image file, whose tests 'varve build' runs; name the image that it built");
    }
    if (command.isEmpty() ? noDispatch : !exempt.isEmpty()) {
      throw new InputException("--no-dispatch is for a command, and --exempt for the load test");
    }
    List<TestGpu> gpus = gpus();
    Duration limit = timeout == null ? ImageTest.DEFAULT_TIMEOUT : Durations.positive(timeout);
    Globs skipped = Globs.of(exempt);
    if (junit != null) {
      Files.createDirectories(junit.toAbsolutePath().getParent());
    }
    List<TestResult> results;
    try (Session session = common.open(host())) {
      results =
          command.isEmpty()
              ? new Tester(session.services()).load(image, gpus, skipped, limit)
              : run(session, gpus, limit);
    }
    TestReport report = new TestReport(results, !realGpu);
    if (junit != null) {
      OutputFiles.replace(junit, file -> report.writeJunit(image, file));
    }
    out().print(json ? Json.pretty(report.json()) + "\n" : report.text());
    return report.passed() ? 0 : Main.FAILED;
  }

  private List<TestResult> run(Session session, List<TestGpu> gpus, Duration limit)
      throws IOException {

    Outlets shown = new Outlets(bytesTo(json ? err() : out()), bytesTo(err()));
    return new Tester(session.services()).run(image, gpus, command, !noDispatch, limit, shown);
  }

  private static OutputStream bytesTo(PrintWriter text) throws IOException {
    Writer flushing =
        new ProxyWriter(text) {
          @Override
          protected void afterWrite(int count) {
            text.flush();
          }
        };
    return WriterOutputStream.builder()
        .setWriter(flushing)
        .setCharset(UTF_8)
        .setWriteImmediately(true)
        .get();
  }

  private List<TestGpu> gpus() throws IOException {
    Targets named = Targets.parse(targets);
    if (!realGpu) {
      if (named.isEmpty()) {
        throw new InputException(
            "name the GPUs to simulate, as in --targets gfx90a,gfx1100, or pass --real-gpu");
      }
      return SimulatedGpu.of(named);
    }
    Targets present = new HostGpus(Path.of("/")).read();
    if (present.isEmpty()) {
      throw new VarveException(
          "this host's kernel lists no AMD GPU; without --real-gpu, one is simulated");
    }
    if (!present.processors().containsAll(named.processors())) {
      throw new VarveException(
          "this host has %s, and --targets names %s".formatted(present, named));
    }
    return (named.isEmpty() ? present : named)
        .list().stream().<TestGpu>map(TestGpu.Real::new).toList();
  }
}
