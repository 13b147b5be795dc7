package dev.varve.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Splitter;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.varve.Host;
import dev.varve.InputException;
import dev.varve.OutputFiles;
import dev.varve.cli.options.BuildxFlags;
import dev.varve.format.oci.Json;
import dev.varve.format.url.Url;
import dev.varve.recipe.stage.Dockerfile;
import dev.varve.storage.registry.Reference;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@CommandLine.Command(
    name = "buildx",
    description =
        "Build a Dockerfile with the command line of 'docker buildx build'. The other options of 'varve build' work too.",
    footer = {
      "  varve buildx build -t ghcr.io/me/app:1 --push .",
      "  varve buildx build -f docker/Dockerfile.rocm --targets gfx1100 --slim -t app ."
    })
final class BuildxCommand extends Subcommand {
  private static final String CANNOT =
      "--add-host --allow --annotation --attest --builder --call --cgroup-parent --check --shm-size --ulimit";

  @Spec
  @SuppressWarnings("NullAway.Init") // Picocli sets it before the call.
  private CommandLine.Model.CommandSpec command;

  @Parameters(index = "0", paramLabel = "build", description = "The one subcommand.")
  private String verb;

  @Parameters(index = "1", paramLabel = "CONTEXT", description = "The folder that COPY reads.")
  private String context;

  @Option(
      names = {"-f", "--file"},
      paramLabel = "FILE",
      description = "The Dockerfile; - for the standard input. Default: the context's.")
  private @Nullable Path file;

  @Option(names = "--iidfile", paramLabel = "FILE", description = "Write the image's id there.")
  private @Nullable Path idFile;

  @Option(
      names = "--metadata-file",
      paramLabel = "FILE",
      description = "Write its digests and names there, as JSON.")
  private @Nullable Path metadataFile;

  @Option(
      names = {"-q", "--quiet"},
      description = "Print only the image's id.")
  private boolean quiet;

  @Mixin private BuildxFlags docker;

  /**
   * Adds, hidden, the options that are passed on to {@code build}, and those of Docker's that are
   * refused.
   */
  static CommandLine withOptionsOfBuild() {
    CommandLine line = new CommandLine(new BuildxCommand()).setOverwrittenOptionsAllowed(true);
    CommandLine.Model.CommandSpec spec = line.getCommandSpec();
    Splitter.on(' ').split(CANNOT).forEach(name -> add(spec, "0..1", String[].class, name));
    for (CommandLine.Model.OptionSpec option :
        CommandLine.Model.CommandSpec.forAnnotatedObject(new BuildCommand()).options()) {
      if (spec.findOption(option.longestName()) == null
          && !option.longestName().matches("--(context|help|json|version)")) {
        Class<?> type = option.isMultiValue() ? String[].class : String.class;
        boolean isSwitch = option.typeInfo().isBoolean();
        add(spec, isSwitch ? "0..1" : "1", isSwitch ? boolean.class : type, option.names());
      }
    }
    return line;
  }

  private static void add(
      CommandLine.Model.CommandSpec spec, String arity, Class<?> type, String... names) {
    spec.addOption(
        CommandLine.Model.OptionSpec.builder(names).arity(arity).type(type).hidden(true).build());
  }

  @Override
  public Integer call() throws IOException {
    if (!verb.matches("build|b")) {
      throw new InputException("of the commands of buildx, Varve has only 'build'");
    }
    if (!context.equals("-") && !Files.isDirectory(Path.of(context))) {
      throw new InputException(
          "the context "
              + Url.redact(context)
              + " is no folder; a repository or an archive must be unpacked first");
    }
    List<String> words = new ArrayList<>(List.of("build", "--json"));
    words.addAll(docker.translate(host()));
    words.addAll(passedOn());
    if (!context.equals("-") && !Path.of("-").equals(file)) {
      return build(words, Path.of(context), file != null ? file : usualFile());
    }
    Path folder = Files.createTempDirectory("varve-stdin");
    try {
      Path empty = Files.createDirectory(folder.resolve("context"));
      Files.copy(System.in, folder.resolve("Dockerfile"));
      return build(
          words, context.equals("-") ? empty : Path.of(context), folder.resolve("Dockerfile"));
    } finally {
      MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
    }
  }

  private Path usualFile() {
    return Stream.of("Dockerfile", "dockerfile", "Containerfile")
        .map(Path.of(context)::resolve)
        .filter(Files::exists)
        .findFirst()
        .orElse(Path.of(context, "Dockerfile"));
  }

  private List<String> passedOn() {
    List<String> words = new ArrayList<>();
    for (CommandLine.Model.OptionSpec option :
        command.commandLine().getParseResult().matchedOptionsSet()) {
      String name = option.longestName();
      if (Splitter.on(' ').splitToList(CANNOT).contains(name)) {
        throw new InputException(
            "Varve cannot do " + name + " of 'docker buildx build'; leave it out");
      }
      Object given = option.hidden() && option.userObject() == null ? option.getValue() : false;
      if (given instanceof String[] values) {
        Stream.of(values).forEach(value -> words.add(name + "=" + value));
      } else if (!given.equals(false)) {
        words.add(given.equals(true) ? name : name + "=" + given);
      }
    }
    return words;
  }

  private int build(List<String> options, Path folder, Path dockerfile) throws IOException {
    if (!Dockerfile.isOne(dockerfile) && Files.exists(dockerfile)) {
      throw new InputException(
          dockerfile + " is no Dockerfile; an image file goes with 'varve build'");
    }
    List<String> words = new ArrayList<>(options);
    // As with buildx, this variable is an argument too, and dates the image.
    Map<String, String> environment = new HashMap<>(host().environment());
    String dated = "--build-arg=SOURCE_DATE_EPOCH";
    options.stream()
        .filter(word -> word.startsWith(dated + "="))
        .forEach(word -> environment.put("SOURCE_DATE_EPOCH", word.substring(dated.length() + 1)));
    words.addAll(List.of(dated, "--context=" + folder, "--", dockerfile.toString()));
    StringWriter out = new StringWriter();
    StringWriter unshown = new StringWriter();
    boolean silent = quiet || docker.isQuiet();
    int status =
        Main.run(
            new Host(
                environment,
                new PrintWriter(out),
                silent ? new PrintWriter(unshown) : err(),
                !silent && host().terminal()),
            words.toArray(String[]::new));
    if (status != 0) {
      err().print(unshown);
      return status;
    }
    report(Json.read(out.toString().getBytes(UTF_8), JsonNode.class, "the build's result"), silent);
    return 0;
  }

  private void report(JsonNode result, boolean printId) throws IOException {
    String id = result.path("imageId").asText(result.path("config").asText());
    if (printId) {
      out().println(id);
    }
    if (idFile != null) {
      OutputFiles.replace(idFile, to -> to.write(id.getBytes(UTF_8)));
    }
    if (metadataFile != null) {
      ObjectNode metadata =
          Json.object()
              .put("containerimage.config.digest", result.path("config").asText())
              .put("containerimage.digest", result.path("digest").asText());
      metadata.set("containerimage.descriptor", result.path("descriptor"));
      if (!docker.names().isEmpty()) {
        metadata.put(
            "image.name",
            docker.names().stream()
                .map(name -> Reference.parse(name).toString())
                .collect(joining(",")));
      }
      OutputFiles.replace(metadataFile, to -> to.write(Json.pretty(metadata).getBytes(UTF_8)));
    }
  }
}
