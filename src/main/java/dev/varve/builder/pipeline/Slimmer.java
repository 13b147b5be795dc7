package dev.varve.builder.pipeline;

import com.google.common.collect.Maps;
import dev.varve.InputException;
import dev.varve.builder.slim.ImageSlimmer;
import dev.varve.builder.slim.Saving;
import dev.varve.builder.slim.WheelSlimmer;
import dev.varve.format.layer.Packing;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.gpu.rocm.Targets;
import dev.varve.gpu.rocm.Wanted;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** {@code varve slim}: opens an image or a wheel, cuts it, and writes the results. */
public record Slimmer(Services services) {
  /**
   * One result to make.
   *
   * @param kept GPUs whose code stays too, where there is any
   * @param tag tells it from the others; empty if it is the only one
   */
  public record Variant(Targets targets, Targets kept, String tag) {}

  /**
   * One result.
   *
   * @param digest the image's; null for a wheel and in a dry run
   * @param outputs the names and paths that were written
   */
  public record Result(
      Targets targets, @Nullable Digest digest, List<String> outputs, List<Saving> savings) {}

  /** Every variant is cut before any is written. With no outputs, it is a dry run. */
  public List<Result> image(
      String name, List<Variant> variants, List<Outputs> outputs, Packing packing, boolean repack)
      throws IOException {
    boolean dryRun = outputs.stream().allMatch(Outputs.NONE::equals);
    List<Result> results = new ArrayList<>();
    try (Services.Transfers via = services.transfers()) {
      Image source = services.images().open(name, via.blobs());
      ImageSlimmer slimmer =
          new ImageSlimmer(
              services.store(),
              via.blobs(),
              via.cache(),
              packing.codec(),
              dryRun,
              services.events());
      List<Wanted> each =
          variants.stream()
              .map(one -> Wanted.of(one.targets(), one.kept(), source.config().environment()))
              .toList();
      List<ImageSlimmer.Slimmed> all =
          repack && !dryRun
              ? slimmer.slimAndRepack(source, name, each, services.repacker(packing, via))
              : slimmer.slim(source, name, each);
      for (ImageSlimmer.Slimmed slimmed : all) {
        Outputs to = outputs.get(results.size());
        to.write(slimmed.image(), services, via);
        Digest digest = dryRun ? null : slimmed.image().manifest().digest();
        results.add(
            new Result(
                variants.get(results.size()).targets(), digest, to.names(), slimmed.savings()));
      }
    }
    return results;
  }

  /** Each result keeps the wheel's name, which pip reads. With no folder, it is a dry run. */
  public List<Result> wheel(Path wheel, List<Variant> variants, Optional<Path> folder)
      throws IOException {
    if (!Files.isRegularFile(wheel)) {
      throw new InputException("there is no file " + wheel);
    }
    Map<Variant, Optional<Path>> files =
        Maps.toMap(
            variants,
            one -> folder.map(top -> top.resolve(one.tag()).resolve(wheel.getFileName())));
    for (Path file : files.values().stream().flatMap(Optional::stream).toList()) {
      if (Files.exists(file) && Files.isSameFile(file, wheel)) {
        throw new InputException(
            "the result would replace " + wheel + "; give --output another folder");
      }
    }
    WheelSlimmer slimmer = new WheelSlimmer(wheel, services.store().scratch(), services.events());
    variants.forEach(one -> slimmer.require(Wanted.only(one.targets())));

    List<Result> results = new ArrayList<>();
    for (Map.Entry<Variant, Optional<Path>> file : files.entrySet()) {
      Variant one = file.getKey();
      List<Saving> savings =
          slimmer.slim(Wanted.of(one.targets(), one.kept(), Map.of()), file.getValue());
      results.add(
          new Result(
              one.targets(), null, file.getValue().map(Path::toString).stream().toList(), savings));
    }
    return results;
  }
}
