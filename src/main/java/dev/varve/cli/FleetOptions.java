package dev.varve.cli;

import dev.varve.InputException;
import dev.varve.builder.fleet.Fleet;
import dev.varve.builder.fleet.FleetSettings;
import dev.varve.builder.fleet.WorkerSecret;
import dev.varve.builder.pipeline.Options;
import dev.varve.recipe.BuildFile;
import dev.varve.recipe.stage.Dockerfile;
import dev.varve.storage.net.Network;
import dev.varve.storage.net.RetryPolicy;
import dev.varve.storage.progress.LayerReport;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** Where {@code build} has missing layers built, if not here. */
final class FleetOptions {
  /** The options of {@code build} that a worker needs in order to find the same keys and blobs. */
  private static final Pattern FOR_WORKERS =
      Pattern.compile(
          "--(base|build-context|cache|cache-downloads|cache-mounts|ccache|compression|context|insecure-registry|label|locked"
              + "|max-layer-size|mirror|network|no-tests|repack|runtime|set|slim|target|targets)");

  private enum Kind {
    KUBERNETES
  }

  @Spec(Spec.Target.MIXEE)
  @SuppressWarnings("NullAway.Init") // Picocli sets it before the call.
  private CommandLine.Model.CommandSpec command;

  @Option(
      names = "--fleet",
      paramLabel = "kubernetes",
      description = "Build missing layers as Jobs, through your kubeconfig. Needs --cache.")
  private @Nullable Kind kind;

  @Option(
      names = "--fleet-namespace",
      paramLabel = "NAME",
      description = "For the Jobs. Default: that of the context.")
  private @Nullable String namespace;

  @Option(
      names = "--fleet-node-selector",
      paramLabel = "KEY=VALUE",
      description = "A label that the Jobs' nodes must have.")
  private Map<String, String> nodeSelector = new HashMap<>();

  @Option(
      names = "--fleet-toleration",
      paramLabel = "KEY[=VALUE][:EFFECT]",
      description = "A taint that the Jobs accept.")
  private List<String> tolerations = new ArrayList<>();

  @Option(
      names = "--fleet-pod-template",
      paramLabel = "FILE",
      description = "YAML to merge into every pod.")
  private @Nullable Path podTemplate;

  @Option(
      names = "--fleet-base",
      paramLabel = "REF",
      description = "An image with the workers' programs. Default: Varve builds one.")
  private @Nullable String base;

  @Option(
      names = "--fleet-wait",
      paramLabel = "SECONDS",
      description = "How long a pod may be stuck, or the cluster or a registry away. Default: 600.")
  private int patience = 600;

  /** A fleet's --fleet-wait, as its workers get it. */
  @Option(names = "--worker-wait", hidden = true)
  private @Nullable Integer workerPatience;

  /** Fills the registry cache if there is a fleet, and returns what its Jobs did. */
  List<LayerReport> fill(
      Session session, Options options, BuildFile image, Map<String, String> buildArguments)
      throws IOException {
    if (workerPatience != null) {
      // The build that started this worker has reached its registries.
      session
          .services()
          .registries()
          .waitWith(
              new RetryPolicy.Patience(Duration.ofSeconds(workerPatience), true, session::notice));
    }
    if (kind == null) {
      return List.of();
    }
    FleetSettings settings =
        new FleetSettings(
            Optional.ofNullable(namespace),
            nodeSelector,
            tolerations,
            Optional.ofNullable(podTemplate),
            Optional.ofNullable(base),
            Duration.ofSeconds(patience));
    Network network = session.services().network();
    List<String> arguments =
        new ArrayList<>(network.allowExpired() ? List.of("--allow-expired") : List.of());
    for (CommandLine.Model.OptionSpec option : given()) {
      for (String value : option.originalStringValues()) {
        if (FOR_WORKERS.matcher(option.longestName()).matches()) {
          boolean bare = value.isEmpty() && option.typeInfo().isBoolean();
          arguments.add(option.longestName() + (bare ? "" : "=" + value));
        }
      }
    }
    if (image instanceof Dockerfile file
        && !(file.options().agents().isEmpty() && file.options().uncached().isEmpty())) {
      throw new InputException("--fleet cannot go with --ssh or --no-cache-filter");
    }
    buildArguments.forEach((name, value) -> arguments.add("--build-arg=" + name + "=" + value));
    arguments.addAll(List.of("--worker-wait=" + patience, "--", image.path().toString()));
    WorkerSecret secret =
        new WorkerSecret(arguments, options.secrets(), network.extraCertificates());
    return new Fleet(session.services(), options, settings).fill(image, secret);
  }

  /** Refuses options that would be ignored. */
  void check(boolean onlySomeLayers) {
    if (kind == null
        && given().stream().anyMatch(option -> option.longestName().startsWith("--fleet-"))) {
      throw new InputException("the options that begin with --fleet- go with --fleet kubernetes");
    }
    if (kind != null && onlySomeLayers) {
      throw new InputException(
          "--fleet builds all that an image lacks, so it cannot go with --only");
    }
  }

  private Set<CommandLine.Model.OptionSpec> given() {
    return command.commandLine().getParseResult().matchedOptionsSet();
  }
}
