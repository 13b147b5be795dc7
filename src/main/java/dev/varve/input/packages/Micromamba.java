package dev.varve.input.packages;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.graph.Traverser;
import dev.varve.Programs;
import dev.varve.VarveException;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Json;
import dev.varve.format.oci.MediaTypes;
import dev.varve.format.tar.Archives;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.format.url.Url;
import dev.varve.recipe.Pin;
import dev.varve.storage.progress.CheckException;
import dev.varve.storage.store.HostCommands;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The host's micromamba, which chooses packages. The one that installs them is among the pins. */
public record Micromamba(Installer.Tools tools) {
  private static final Name PROGRAM = Name.of("bin/micromamba");

  /** Pins conda-forge's newest micromamba. */
  public Pin client() throws IOException {
    return solve(Pin.Kind.CONDA_CLIENT, List.of("conda-forge"), List.of("micromamba"), "2.17")
        .stream()
        .filter(pin -> pin.name().equals("micromamba"))
        .findFirst()
        .orElseThrow();
  }

  /** Gives the program in a pinned client, under a name. */
  public Entries program(Pin client, Name name) {
    return sink -> {
      EntrySink renaming = (entry, body) -> sink.add(Entry.file(name, 0755, entry.size()), body);
      Archives.read(
          tools.store().file(tools.downloads().fetch(client)), renaming.onlyFiles(PROGRAM::equals));
    };
  }

  /** Pins an environment, each package after those that it needs. */
  List<Pin> solve(Pin.Kind kind, List<String> channels, List<String> packages, String glibc)
      throws IOException {
    Map<String, JsonNode> chosen = new TreeMap<>();
    ask(channels, packages, glibc)
        .at("/actions/LINK")
        .forEach(one -> chosen.put(one.path("name").asText(), one));
    Traverser<String> needs =
        Traverser.forGraph(
            name ->
                requireNonNull(chosen.get(name))
                    .path("depends")
                    .valueStream()
                    .map(need -> need.asText().replaceFirst("[^\\w.-].*", ""))
                    .filter(chosen::containsKey)
                    .toList());
    List<Pin> pins = new ArrayList<>();
    for (String name : needs.depthFirstPostOrder(chosen.keySet())) {
      JsonNode one = requireNonNull(chosen.get(name));
      String url = tools.mirrors().revert(one.path("url").asText());
      // An old channel lists no SHA-256.
      Descriptor file =
          one.path("sha256").asText().isEmpty()
              ? tools.downloads().fetch(url)
              : Descriptor.of(
                  MediaTypes.BYTES,
                  new Digest(one.path("sha256").asText()),
                  one.path("size").asLong());
      pins.add(
          new Pin(
              kind,
              name,
              one.path("version").asText(),
              one.path("subdir").asText(),
              PackageUrls.fileName(url),
              url,
              file.digest(),
              file.size()));
    }
    return pins;
  }

  private JsonNode ask(List<String> channels, List<String> packages, String glibc)
      throws IOException {
    tools.network().requireOnline("choosing conda packages");
    Map<String, String> environment = new HashMap<>(System.getenv());
    Path program =
        new Programs(environment)
            .find("micromamba")
            .orElseThrow(
                () ->
                    new VarveException(
                        "choosing conda packages needs micromamba on this machine; install it, or build with a lock that pins them"));
    environment
        .keySet()
        .removeIf(
            name ->
                name.matches(
                    "CONDA_(PREFIX|DEFAULT_ENV|OVERRIDE_\\w+)|(?i:(https?|all|no)_proxy)"));
    environment.putAll(tools.network().proxyEnvironment());
    // The image is for any machine, whatever this one's processor, kernel and GPU are.
    environment.putAll(
        Map.of(
            "CONDA_OVERRIDE_GLIBC",
            glibc,
            "CONDA_OVERRIDE_ARCHSPEC",
            "x86_64",
            "CONDA_OVERRIDE_CUDA",
            "",
            "CONDA_OVERRIDE_LINUX",
            "4.18"));
    try (HostCommands host = new HostCommands(tools.store())) {
      host.certificates(tools.network())
          .ifPresent(bundle -> environment.put("MAMBA_SSL_VERIFY", bundle.toString()));
      List<String> command =
          new ArrayList<>(
              List.of(
                  program.toString(),
                  "create",
                  "--dry-run",
                  "--json",
                  "--yes",
                  "--platform=linux-64",
                  "--override-channels",
                  "--no-pin"));
      command.addAll(
          List.of(
              "--root-prefix=" + host.folder().resolve("root"),
              "--prefix=" + host.folder().resolve("new")));
      channels.forEach(
          channel ->
              command.add(
                  "--channel="
                      + (channel.contains("://") ? tools.mirrors().apply(channel) : channel)));
      command.addAll(Requests.checked(packages));
      HostCommands.Outcome outcome = host.run(command, environment);
      byte[] answer = Files.readAllBytes(outcome.output());
      JsonNode json =
          answer.length > 0 && answer[0] == '{'
              ? Json.read(answer, JsonNode.class, "micromamba's answer")
              : Json.object();
      if (!outcome.succeeded()) {
        throw new CheckException(
            "could not resolve the conda packages: "
                + Url.redact(String.join("\n", json.findValuesAsText("message")))
                + outcome.cause());
      }
      return json;
    }
  }
}
