package dev.varve.cli.options;

import dev.varve.Host;
import dev.varve.InputException;
import dev.varve.builder.pipeline.Outputs;
import dev.varve.input.image.FileOutput;
import dev.varve.input.image.ImageNames;
import dev.varve.input.image.LayoutSink;
import dev.varve.recipe.BuildFile;
import dev.varve.storage.registry.Reference;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where {@code build} is told to send images, worked out for each cell of a matrix. */
public final class Destinations {
  @Option(
      names = {"-o", "--output"},
      paramLabel = "DIR",
      description = "Write an OCI layout.")
  private @Nullable Path output;

  @Option(
      names = "--output-tag",
      paramLabel = "TAG",
      description = "What that layout calls the image, in place of the image file's tags.")
  private List<String> outputTags = new ArrayList<>();

  @Option(
      names = "--push",
      paramLabel = "REF",
      description =
          "Push to a registry; repeat it for more. With no tag, the image file's tags are used.")
  private List<String> push = new ArrayList<>();

  @Option(names = "--load", paramLabel = "NAME:TAG", description = "Load into the engine.")
  private List<String> load = new ArrayList<>();

  @Option(
      names = "--export",
      paramLabel = "DIR",
      description = "Write the files that layers export; with a matrix, to DIR/CELL.")
  private @Nullable Path export;

  @Option(
      names = "--archive",
      paramLabel = "FILE",
      description = "Write a tar that 'docker load' reads, and that is an OCI layout too.")
  private @Nullable Path archive;

  @Option(
      names = "--archive-tag",
      paramLabel = "NAME:TAG",
      description = "What that tar calls the image.")
  private List<String> archiveTags = new ArrayList<>();

  @Option(
      names = "--rootfs",
      paramLabel = "DIR",
      description = "Write the image's files into a folder.")
  private @Nullable Path rootfs;

  @Option(
      names = "--rootfs-tar",
      paramLabel = "FILE",
      description = "Write the image's files as one tar.")
  private @Nullable Path rootfsTar;

  @Option(names = "--no-output", description = "Build and check the image, and only cache it.")
  private boolean noOutput;

  @Option(
      names = "--attest",
      description = "Attach an SBOM and provenance to what is pushed or written.")
  private boolean attest;

  /**
   * The outputs of each image, in order.
   *
   * @param whole whether images are to be assembled, rather than only some layers built
   */
  public List<Outputs> resolve(List<? extends BuildFile> images, boolean whole, Host host) {
    Optional<Instant> created = host.variable("SOURCE_DATE_EPOCH").map(Destinations::date);
    boolean sendsImage =
        output != null || !files(List.of()).isEmpty() || !push.isEmpty() || !load.isEmpty();
    if (!whole && (sendsImage || attest)) {
      throw new InputException(
          "--only makes no image, so it cannot go with --output, --push, --load or --attest");
    }
    if (attest && output == null && push.isEmpty()) {
      throw new InputException(
          "--attest needs --push or --output: an engine does not keep attachments");
    }
    boolean byDefault = whole && !sendsImage && export == null && !noOutput;
    List<Outputs> all =
        images.stream()
            .map(
                image ->
                    of(image, byDefault ? List.of(ImageNames.ofFile(image.name())) : load, created))
            .toList();
    if (images.size() > 1 && !all.get(0).files().isEmpty()) {
      throw new InputException(
          "--archive, --rootfs and --rootfs-tar take one image; choose a cell with --cell");
    }
    refuseSharedNames(all);
    return all;
  }

  private Outputs of(BuildFile image, List<String> names, Optional<Instant> created) {
    List<String> tags = image.tags();
    outputTags.forEach(tag -> ImageNames.destination("layout:" + tag));
    return new Outputs(
        Optional.ofNullable(output)
            .map(folder -> LayoutSink.named(folder, outputTags.isEmpty() ? tags : outputTags)),
        tagged(push, tags).stream().map(Reference::parse).toList(),
        tagged(names, tags),
        Optional.ofNullable(export).map(folder -> folder.resolve(image.cell())),
        attest,
        created,
        files(tagged(archiveTags, tags)));
  }

  private List<FileOutput> files(List<String> names) {
    Map<FileOutput.Form, Path> paths = new EnumMap<>(FileOutput.Form.class);
    Optional.ofNullable(archive).ifPresent(path -> paths.put(FileOutput.Form.ARCHIVE, path));
    Optional.ofNullable(rootfsTar).ifPresent(path -> paths.put(FileOutput.Form.ROOTFS_TAR, path));
    Optional.ofNullable(rootfs).ifPresent(path -> paths.put(FileOutput.Form.ROOTFS_FOLDER, path));
    return paths.entrySet().stream()
        .map(one -> new FileOutput(one.getKey(), one.getValue(), names))
        .toList();
  }

  private static Instant date(String seconds) {
    if (!seconds.strip().matches("\\d{1,11}")) {
      throw new InputException(
          "SOURCE_DATE_EPOCH is '"
              + seconds
              + "'; expected seconds since 1970, as 'git log -1 --format=%ct' prints");
    }
    return Instant.ofEpochSecond(Long.parseLong(seconds.strip()));
  }

  private static List<String> tagged(List<String> names, List<String> tags) {
    return names.stream()
        .flatMap(name -> ImageNames.tagged(name, tags).stream())
        .distinct()
        .toList();
  }

  private static void refuseSharedNames(List<Outputs> all) {
    Set<String> taken = new HashSet<>();
    for (Outputs outputs : all) {
      for (String name : new TreeSet<>(outputs.names())) {
        if (!taken.add(name)) {
          throw new InputException(
              "several cells of the matrix would be called %s; leave the tag to the image file's 'tags', use every axis there, or choose one with --cell"
                  .formatted(name.replaceFirst("^docker-daemon:", "")));
        }
      }
    }
  }
}
