package dev.varve.cli;

import dev.varve.Host;
import dev.varve.Programs;
import dev.varve.Sizes;
import dev.varve.cli.report.PruneReport;
import dev.varve.storage.registry.CredentialHelpers;
import dev.varve.tool.prune.ContainerRemover;
import dev.varve.tool.prune.HostRoot;
import dev.varve.tool.prune.Mounts;
import dev.varve.tool.prune.PruneList;
import dev.varve.tool.prune.Pruner;
import dev.varve.tool.prune.Spared;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@CommandLine.Command(
    name = "prune-host",
    description = "Free a CI runner's disk of preinstalled software. Only lists it, unless --yes.",
    footer = {
      "  varve prune-host",
      "  varve prune-host --yes --free 45GB --keep /usr/share/dotnet"
    })
final class PruneHostCommand extends Subcommand {
  @Option(names = "--yes", description = "Delete what is listed.")
  private boolean yes;

  @Option(names = "--root", paramLabel = "DIR", description = "Treat DIR as the host's /.")
  private Path root = Path.of("/");

  @Option(names = "--free", paramLabel = "SIZE", description = "Stop once this much is free.")
  private @Nullable String free;

  @Option(names = "--list", paramLabel = "FILE", description = "More paths to delete, one a line.")
  private List<Path> lists = new ArrayList<>();

  @Option(names = "--keep", paramLabel = "PATH", description = "Spare this path.")
  private List<Path> keep = new ArrayList<>();

  @Option(
      names = "--force",
      description = "Allow the real root of a machine that is not a GitHub-hosted runner.")
  private boolean force;

  @Mixin private CommonOptions common;

  /** What {@code build --prune-host} does first. What cannot be removed does not stop the build. */
  static void beforeBuild(Host host, Session session, Path root, Path imageFile)
      throws IOException {
    HostRoot permitted = HostRoot.permit(root, host.environment(), /* force= */ false);
    Spared spared =
        inUse(host, permitted, session.services().store().root())
            .inUse(imageFile.toAbsolutePath().resolveSibling("."), "the image file's folder");
    Pruner pruner = new Pruner(permitted, PruneList.with(List.of()), spared);
    try (ContainerRemover fallback =
        new ContainerRemover(permitted, session.services().engines())) {
      Pruner.Report report =
          pruner.prune(
              OptionalLong.empty(), fallback, item -> session.notice(PruneReport.line(item)));
      session.notice(PruneReport.done(report));
    }
  }

  @Override
  public Integer call() throws IOException {
    HostRoot permitted = HostRoot.permit(root, host().environment(), force);
    OptionalLong wanted = free == null ? OptionalLong.empty() : OptionalLong.of(Sizes.parse(free));
    Spared spared = inUse(host(), permitted, common.store(host()));
    for (Path path : keep) {
      spared.keep(path);
    }
    Pruner pruner = new Pruner(permitted, PruneList.with(lists), spared);
    Pruner.Report report = yes ? prune(pruner, permitted, wanted) : preview(pruner, wanted);
    if (wanted.isPresent() && report.freeAfter() < wanted.getAsLong()) {
      err()
          .printf(
              "warning: that is less than the %s asked for; add paths with --list%n",
              Sizes.format(wanted.getAsLong()));
    }
    return report.failed() ? Main.FAILED : 0;
  }

  private Pruner.Report preview(Pruner pruner, OptionalLong wanted) throws IOException {
    Pruner.Report report = pruner.preview(wanted);
    report.items().forEach(this::print);
    out().println(PruneReport.previewed(report));
    return report;
  }

  private Pruner.Report prune(Pruner pruner, HostRoot permitted, OptionalLong wanted)
      throws IOException {
    try (Session session = common.open(host());
        ContainerRemover fallback = new ContainerRemover(permitted, session.services().engines())) {
      Pruner.Report report = pruner.prune(wanted, fallback, this::print);
      out().println(PruneReport.done(report));
      return report;
    }
  }

  private void print(Pruner.Item item) {
    out().println(PruneReport.line(item));
  }

  private static Spared inUse(Host host, HostRoot root, Path store) throws IOException {
    Spared spared =
        new Spared(root, Mounts.current())
            .inUse(Path.of(System.getProperty("java.home")), "the running JVM")
            .inUse(Path.of("").toAbsolutePath(), "the workspace")
            .inUse(store.toAbsolutePath(), "the store");
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      spared.inUse(Path.of(entry).toAbsolutePath(), "Varve itself");
    }
    for (String name : List.of("JAVA_HOME", "VARVE_JOB_JAVA_HOME", "GITHUB_WORKSPACE")) {
      Optional<String> folder = host.variable(name);
      if (folder.isPresent()) {
        spared.inUse(Path.of(folder.get()).toAbsolutePath(), name);
      }
    }
    Optional<Path> java = new Programs(host.environment()).find("java");
    if (java.isPresent()) {
      spared.jdk(java.get(), "the java on PATH");
    }
    for (Path helper : new CredentialHelpers(host.environment()).configured()) {
      spared.program(helper, "the credential helper " + helper.getFileName());
    }
    return spared;
  }
}
