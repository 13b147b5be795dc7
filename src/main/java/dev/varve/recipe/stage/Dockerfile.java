package dev.varve.recipe.stage;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Lists;
import dev.varve.recipe.BuildFile;
import dev.varve.recipe.Position;
import dev.varve.recipe.dockerfile.DockerfileParser;
import dev.varve.recipe.dockerfile.Stage;
import dev.varve.recipe.expr.Spelling;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;

/** A Dockerfile, read and checked as far as that can be done without its images. */
public record Dockerfile(
    Path path, DockerfileOptions options, DockerfileParser.Parsed parsed, List<Stage> stages)
    implements BuildFile {
  private static final int LARGEST = 1 << 20;
  private static final Pattern FIRST_LINE = Pattern.compile("(?i)(FROM|ARG)\\s+[^:\\s].*");
  private static final Pattern OWN_SYNTAX =
      Pattern.compile("(.*/)?docker/dockerfile(-upstream)?([:@].*)?");

  /** Whether a file is one, and not an image file. Its name or its first line tells. */
  public static boolean isOne(Path file) throws IOException {
    String name = String.valueOf(file.getFileName());
    if (name.matches(".*\\.ya?ml") || !Files.isRegularFile(file)) {
      return !name.matches(".*\\.ya?ml") && name.matches("(?i).*(docker|container)file.*");
    }
    Optional<String> first =
        start(file)
            .lines()
            .map(String::strip)
            .filter(line -> !line.isEmpty() && !line.startsWith("#"))
            .findFirst();
    return first.filter(FIRST_LINE.asMatchPredicate()).isPresent()
        || (name.matches("(?i).*(docker|container)file.*")
            && first.filter(line -> line.matches("[\\w-]+:.*|---|\\{.*")).isEmpty());
  }

  private static String start(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      return new String(in.readNBytes(LARGEST), UTF_8).replaceFirst("^\uFEFF", "");
    }
  }

  public static Dockerfile read(Path file, DockerfileOptions options) throws IOException {
    Position whole = new Position(file.toString(), 0);
    if (!Files.isRegularFile(file)) {
      throw whole.error(
          "expected a Dockerfile, found " + (Files.exists(file) ? "a folder" : "no such file"));
    }
    if (Files.size(file) > LARGEST) {
      throw whole.error("a Dockerfile has at most " + LARGEST + " bytes");
    }
    DockerfileParser.Parsed parsed =
        DockerfileParser.parse(start(file), line -> new Position(file.toString(), line));
    String syntax = parsed.directives().getOrDefault("syntax", "docker/dockerfile");
    if (!OWN_SYNTAX.matcher(syntax).matches()) {
      throw new Position(file.toString(), 1)
          .error(
              "Varve reads the syntax docker/dockerfile, and cannot run the front end " + syntax);
    }
    Dockerfile read = new Dockerfile(file, options, parsed, Stage.of(parsed.instructions()));
    read.target();
    options.uncached().forEach(name -> read.stage("--no-cache-filter", name));
    return read;
  }

  /** The last stage of a name. */
  Optional<Stage> named(String name) {
    return Lists.reverse(stages).stream()
        .filter(stage -> stage.name().equalsIgnoreCase(name) && !name.isEmpty())
        .findFirst();
  }

  Stage target() {
    return options.target().isEmpty()
        ? stages.get(stages.size() - 1)
        : stage("--target", options.target());
  }

  private Stage stage(String option, String name) {
    List<String> names = stages.stream().map(Stage::name).filter(one -> !one.isEmpty()).toList();
    String hint =
        name.matches("(?i)gfx\\d.*")
            ? "; the GPUs to build for are named with --targets " + name
            : Spelling.hint(name, names);
    return named(name)
        .orElseThrow(
            () ->
                new Position(path.toString(), 0)
                    .error(
                        "%s names the stage '%s', which it lacks%s".formatted(option, name, hint)));
  }

  /** An ignore file beside the Dockerfile, and named after it, takes the place of the context's. */
  public FileOrigin.Folder context() {
    Path folder =
        options
            .context()
            .orElse(path.toAbsolutePath().resolveSibling(""))
            .toAbsolutePath()
            .normalize();
    return new FileOrigin.Folder(
        "the build context",
        folder,
        List.of(beside(".dockerignore"), folder.resolve(".dockerignore")));
  }

  private Path beside(String suffix) {
    return path.resolveSibling(path.getFileName() + suffix);
  }

  /** That of the context's folder, since most Dockerfiles have the same. */
  @Override
  public String name() {
    return Objects.toString(context().path().getFileName(), "image");
  }

  @Override
  public String cell() {
    return "";
  }

  @Override
  public List<String> tags() {
    return List.of("latest");
  }

  @Override
  public List<Path> files() {
    return List.of(path);
  }

  @Override
  public Path lockPath() {
    return beside(".lock");
  }
}
