package dev.varve.cli;

import dev.varve.cli.report.Formats;
import dev.varve.tool.doctor.Diagnosis;
import dev.varve.tool.doctor.Doctor;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
    name = "doctor",
    description =
        "Check the engine, the native runner, disk, memory, credentials and tools, and say how to mend each.",
    footer = {"  varve doctor", "  varve doctor ghcr.io/me/app:1"})
final class DoctorCommand extends Subcommand {
  @Parameters(
      paramLabel = "IMAGE",
      description =
          "Images to try reading, and to compare with this host's GPUs. No other registry is contacted.")
  private List<String> references = new ArrayList<>();

  @Option(
      names = "--root",
      paramLabel = "DIR",
      description = "The folder that holds the host's /sys. Default: /.")
  private Path root = Path.of("/");

  @Mixin private CommonOptions common;

  @Override
  public Integer call() throws IOException {

    List<Diagnosis> all;
    try (Session session = common.open(host())) {
      Doctor doctor =
          new Doctor(host().environment(), session.services(), session.nativeRunner(), root);
      all = doctor.examine(references, session.wantsNativeRunner());
    }
    List<List<String>> rows = new ArrayList<>();
    for (Diagnosis diagnosis : all) {
      String status = diagnosis.status().name().toLowerCase(Locale.ROOT);
      rows.add(List.of(status, diagnosis.check(), diagnosis.found()));
      if (!diagnosis.remedy().isEmpty()) {
        rows.add(List.of("", "", diagnosis.remedy()));
      }
    }
    out().print(Formats.table(rows));
    boolean failed = all.stream().anyMatch(one -> one.status() == Diagnosis.Status.FAILED);
    return failed ? Main.FAILED : 0;
  }
}
