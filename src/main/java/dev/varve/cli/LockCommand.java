package dev.varve.cli;

import dev.varve.InputException;
import dev.varve.builder.pipeline.Options;
import dev.varve.builder.pipeline.Pipeline;
import dev.varve.cli.options.BuildOptions;
import dev.varve.cli.options.DockerfileFlags;
import dev.varve.cli.options.RecipeOptions;
import dev.varve.input.lock.LockChanges;
import dev.varve.input.lock.LockFile;
import dev.varve.recipe.BuildFile;
import dev.varve.recipe.stage.Dockerfile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
    name = "lock",
    description = "Pin the base and every package in a lock file beside the image file.",
    footer = {
      "  varve lock image.yaml",
      "  varve lock image.yaml --update",
      "  varve lock image.yaml --update rocm"
    })
final class LockCommand extends Subcommand {
  @Parameters(
      paramLabel = "[LAYER] FILE",
      arity = "1..*",
      hideParamSyntax = true,
      description =
          "The image file or Dockerfile and, with --update, the layers to move; 'base' is the base.")
  private List<String> words;

  @Option(
      names = "--update",
      description = "Move pins to today's versions: the named layers', or all.")
  private boolean update;

  @Mixin private RecipeOptions recipe;
  @Mixin private DockerfileFlags dockerfile;
  @Mixin private BuildOptions how;
  @Mixin private CommonOptions common;

  @Override
  public Integer call() throws IOException {
    // Both "lock --update LAYER FILE" and "lock FILE --update LAYER" come naturally.
    String file =
        words.stream()
            .filter(word -> Files.isRegularFile(Path.of(word)))
            .findFirst()
            .orElse(words.get(0));
    List<String> layers = words.stream().filter(word -> !word.equals(file)).toList();
    if (!update && !layers.isEmpty()) {
      throw new InputException(
          "lock takes one image file; to move the pins of " + layers.get(0) + ", add --update");
    }
    List<? extends BuildFile> images = recipe.readAll(Path.of(file), dockerfile, host());
    Options options = how.resolve(host());
    List<String> moved = new ArrayList<>();
    try (Session session = common.open(host())) {
      Pipeline pipeline = session.pipeline(options);
      for (BuildFile image : images) {
        Optional<LockFile> before = LockFile.read(image.lockPath());
        LockFile after = pipeline.lock(image, layers, update && layers.isEmpty());
        for (String line : before.map(old -> LockChanges.between(old, after)).orElse(List.of())) {
          moved.add((image.cell() + " " + line).strip());
        }
        session.notice(save(before, after, image));
      }
    }
    moved.forEach(out()::println);
    return 0;
  }

  private static String save(Optional<LockFile> before, LockFile after, BuildFile image)
      throws IOException {
    Path path = image.lockPath();
    if (before.equals(Optional.of(after)) && !LockFile.holdsCredentials(path)) {
      return path + " is up to date.";
    }
    after.write(path);
    if (image instanceof Dockerfile) {
      return "Wrote " + path + ".";
    }
    int pins =
        after.base().pins().size()
            + after.layers().values().stream().mapToInt(layer -> layer.pins().size()).sum();
    return "Wrote " + path + ", which pins the base and " + pins + " files.";
  }
}
