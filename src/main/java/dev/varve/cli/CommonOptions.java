package dev.varve.cli;

import dev.varve.Host;
import dev.varve.InputException;
import dev.varve.builder.pipeline.Runners;
import dev.varve.cli.report.Progress;
import dev.varve.storage.net.Mirrors;
import dev.varve.storage.net.Network;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where things are kept and how the network is reached. None of it changes an image. */
final class CommonOptions {
  private enum Style {
    AUTO,
    JSON
  }

  @Option(
      names = "--store",
      paramLabel = "DIR",
      description = "The store. Default: VARVE_STORE, or varve in the XDG cache folder.")
  private @Nullable Path store;

  @Option(
      names = "--runner",
      paramLabel = "engine|native",
      description = "Where steps run. Default: VARVE_RUNNER, or an engine if one answers.")
  private @Nullable String runner;

  @Option(
      names = "--mirror",
      paramLabel = "FROM=TO",
      description = "Fetch addresses that start with FROM from TO instead.")
  private List<String> mirrors = new ArrayList<>();

  @Option(
      names = "--ca-cert",
      paramLabel = "FILE",
      description = "Also trust these certificates, in Varve and in steps.")
  private List<Path> certificates = new ArrayList<>();

  @Option(
      names = "--insecure-registry",
      paramLabel = "HOST",
      description = "A registry that may do without TLS.")
  private Set<String> insecure = new HashSet<>();

  @Option(names = "--offline", description = "Use no network: only what the store holds.")
  private boolean offline;

  @Option(
      names = "--allow-expired",
      description =
          "Accept apt indexes past their date, as snapshot mirrors serve. Or set VARVE_ALLOW_EXPIRED=true.")
  private boolean allowExpired;

  @Option(
      names = {"-v", "--verbose"},
      description = "Show what steps print.")
  private boolean verbose;

  @Option(
      names = "--progress",
      paramLabel = "auto|json",
      description = "With json, each event on stderr is one object, on a line of its own.")
  private Style style = Style.AUTO;

  @Option(names = "--debug", description = "Show a stack trace with an error.")
  @SuppressWarnings("unused") // Main reads it from the arguments, since parsing may be what fails.
  private boolean debug;

  Path store(Host host) {
    return store != null ? store : Store.defaultRoot(host.environment());
  }

  Session open(Host host) throws IOException {
    boolean expired =
        allowExpired
            || host.variable("VARVE_ALLOW_EXPIRED")
                .filter(value -> !value.equals("false") && !value.equals("0"))
                .isPresent();
    Network network =
        new Network(Mirrors.parse(mirrors), host.environment(), certificates, offline, expired);
    Optional<Runners.Choice> choice =
        Optional.ofNullable(runner)
            .or(() -> host.variable("VARVE_RUNNER"))
            .map(CommonOptions::choice);
    Store opened = Store.open(store(host));
    boolean colour = host.variable("NO_COLOR").isEmpty();
    Progress progress =
        style == Style.JSON
            ? Progress.json(host.err())
            : Progress.on(host.err(), host.terminal(), colour, verbose);
    return new Session(host, opened, network, insecure, choice, progress);
  }

  private static Runners.Choice choice(String name) {
    return switch (name.strip().toLowerCase(Locale.ROOT)) {
      case "engine" -> Runners.Choice.ENGINE;
      case "native" -> Runners.Choice.NATIVE;
      default ->
          throw new InputException(
              "'" + name + "' is no runner; --runner and VARVE_RUNNER take engine or native");
    };
  }
}
