package dev.varve.cli.options;

import dev.varve.builder.pipeline.Outputs;
import dev.varve.input.image.ImageNames;
import dev.varve.input.image.LayoutSink;
import dev.varve.storage.registry.Reference;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where the changed copy of an image goes. */
public final class CopyDestinations {
  @Option(
      names = {"-o", "--output"},
      paramLabel = "DIR",
      description = "Write an OCI layout.")
  private @Nullable Path output;

  @Option(
      names = "--push",
      paramLabel = "REF",
      description = "Push to a registry; repeat it for more.")
  private List<String> push = new ArrayList<>();

  @Option(names = "--load", paramLabel = "NAME:TAG", description = "Load into the engine.")
  private List<String> load = new ArrayList<>();

  public Optional<Path> folder() {
    return Optional.ofNullable(output);
  }

  public boolean namesImage() {
    return !push.isEmpty() || !load.isEmpty();
  }

  public boolean isEmpty() {
    return output == null && !namesImage();
  }

  /** A {@code suffix} that is not empty becomes the tag, or ends the one that is given. */
  public Outputs outputs(String suffix) {
    List<String> tags = List.of(suffix.isEmpty() ? "latest" : suffix);
    UnaryOperator<String> named =
        name -> {
          String full = ImageNames.tagged(name, tags).get(0);
          return full.equals(name) && !suffix.isEmpty() ? name + "-" + suffix : full;
        };
    return new Outputs(
        folder().map(folder -> LayoutSink.named(folder, tags)),
        push.stream().map(named).map(Reference::parse).toList(),
        load.stream().map(named).toList(),
        Optional.empty(),
        false,
        Optional.empty(),
        List.of());
  }
}
