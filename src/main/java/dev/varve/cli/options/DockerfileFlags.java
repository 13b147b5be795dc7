package dev.varve.cli.options;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Ascii;
import dev.varve.DockerConfig;
import dev.varve.Host;
import dev.varve.InputException;
import dev.varve.format.oci.Json;
import dev.varve.gpu.rocm.Targets;
import dev.varve.recipe.stage.DockerfileOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What the command line says about a Dockerfile. */
public final class DockerfileFlags {
  @Option(
      names = "--context",
      paramLabel = "DIR",
      description = "A Dockerfile's build context. Default: its folder.")
  private @Nullable Path context;

  @Option(
      names = "--target",
      paramLabel = "STAGE",
      description = "The stage to build. Default: the last.")
  private String target = "";

  @Option(
      names = "--build-arg",
      paramLabel = "NAME[=VALUE]",
      description = "Set an ARG; with no value, to the variable of that name.")
  private List<String> arguments = new ArrayList<>();

  @Option(
      names = "--build-context",
      paramLabel = "NAME=SOURCE",
      description =
          "Put a folder, a git repository, docker-image://REF or oci-layout://DIR in the place of an image or a stage.")
  private Map<String, String> contexts = new LinkedHashMap<>();

  @Option(
      names = "--label",
      paramLabel = "NAME=VALUE",
      description = "Give a Dockerfile's image a label.",
      mapFallbackValue = "")
  private Map<String, String> labels = new LinkedHashMap<>();

  @Option(
      names = "--ssh",
      paramLabel = "ID[=SOCKET]",
      description = "An SSH agent for RUN's mounts. 'default' is that of SSH_AUTH_SOCK.")
  private List<String> agents = new ArrayList<>();

  @Option(
      names = "--network",
      paramLabel = "default|host|none",
      description = "RUN has the host's network, or none.")
  private String network = "default";

  @Option(
      names = "--pull",
      description = "Take FROM images from their registries, even if the engine holds them.")
  private boolean pull;

  @Option(
      names = "--no-cache-filter",
      paramLabel = "STAGE",
      split = ",",
      description = "Run these stages' lines even if they are cached.")
  private Set<String> uncached = new HashSet<>();

  @Option(
      names = "--ccache",
      description = "Give RUN the compile cache, which keeps each GPU's code apart.")
  private boolean ccache;

  /** Refuses them for an image file. */
  void requireNone(Path file) {
    if (target.matches("(?i)gfx\\d.*")) {
      throw new InputException(
          "--target names a stage of a Dockerfile; the GPUs to build for are named with --targets "
              + target);
    }
    if (context != null
        || !target.isEmpty()
        || pull
        || ccache
        || !network.equals("default")
        || !contexts.isEmpty()
        || !labels.isEmpty()
        || Stream.of(arguments, agents, uncached).anyMatch(given -> !given.isEmpty())) {
      throw new InputException(
          file
              + " is an image file. --context, --target, --build-arg, --build-context, --label, --ssh, --network, --pull, --no-cache-filter and --ccache go with a Dockerfile");
    }
  }

  DockerfileOptions resolve(Targets targets, Host host) throws IOException {
    if (!network.matches("default|host|none")) {
      throw new InputException("--network takes default, host or none, not '" + network + "'");
    }
    Map<String, String> values = proxies(host);
    values.putAll(arguments(host));
    return new DockerfileOptions(
        Optional.ofNullable(context),
        target,
        values,
        contexts,
        labels,
        agents(host),
        uncached,
        targets,
        !network.equals("none"),
        pull,
        ccache);
  }

  /** Those that have a value, here or in the environment. */
  public Map<String, String> arguments(Host host) {
    Map<String, String> values = new TreeMap<>();
    for (String argument : arguments) {
      String[] pair = argument.split("=", 2);
      Optional.ofNullable(pair.length == 2 ? pair[1] : host.environment().get(argument))
          .ifPresent(value -> values.put(pair[0], value));
    }
    return values;
  }

  /** The docker command passes those of its configuration to every build. */
  private static Map<String, String> proxies(Host host) throws IOException {
    Path file = DockerConfig.folder(host.environment()).resolve("config.json");
    Map<String, String> values = new TreeMap<>();
    if (Files.isReadable(file) && Files.readString(file, ISO_8859_1).contains("\"proxies\"")) {
      JsonNode given =
          Json.read(Files.readAllBytes(file), JsonNode.class, file.toString())
              .path("proxies")
              .path("default");
      for (String kind : List.of("http", "https", "ftp", "no", "all")) {
        Optional.ofNullable(given.path(kind + "Proxy").textValue())
            .ifPresent(value -> values.put(Ascii.toUpperCase(kind) + "_PROXY", value));
      }
    }
    return values;
  }

  private Map<String, Path> agents(Host host) throws IOException {
    Map<String, Path> sockets = new HashMap<>();
    for (String agent : agents) {
      String[] pair = agent.split("=", 2);
      Path socket = Path.of(pair.length == 2 ? pair[1] : host.variable("SSH_AUTH_SOCK").orElse(""));
      if (!Files.exists(socket)
          || !Files.readAttributes(socket, BasicFileAttributes.class).isOther()) {
        throw new InputException(
            "--ssh %s needs the socket of a running agent, and takes no key file; start ssh-agent, and give it the key with ssh-add"
                .formatted(pair[0]));
      }
      sockets.put(pair[0], socket.toAbsolutePath());
    }
    return sockets;
  }
}
