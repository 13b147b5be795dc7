package dev.varve.builder.pipeline;

import com.google.common.collect.Maps;
import dev.varve.InputException;
import dev.varve.builder.slim.ImageSlimmer;
import dev.varve.builder.slim.Saving;
import dev.varve.builder.slim.WheelSlimmer;
import dev.varve.format.compress.Codec;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.gpu.rocm.Targets;
import dev.varve.gpu.rocm.Wanted;
import dev.varve.input.image.ImageSink;
import dev.varve.input.image.ImageSources;
import dev.varve.input.image.PushProgress;
import dev.varve.sandbox.docker.Engines;
import dev.varve.storage.cache.BadBlobs;
import dev.varve.storage.cache.BlobFetcher;
import dev.varve.storage.cache.Cache;
import dev.varve.storage.progress.Event;
import dev.varve.storage.registry.Pusher;
import dev.varve.storage.registry.Registries;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** {@code varve slim}: opens an image or a wheel, cuts it, and writes the results. */
public record Slimmer(
    Store store,
    ImageSources sources,
    Registries registries,
    Engines engines,
    Consumer<Event> events) {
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
  public List<Result> image(String name, List<Variant> variants, List<Outputs> outputs, Codec codec)
      throws IOException {
    boolean dryRun = outputs.stream().allMatch(Outputs.NONE::equals);
    List<Result> results = new ArrayList<>();
    try (BlobFetcher blobs = new BlobFetcher(store, registries, new BadBlobs(), events);
        Pusher pusher = new Pusher(registries, new PushProgress(events));
        Cache cache = new Cache(store, blobs, Optional.empty())) {
      Image source = sources.open(name, blobs);
      List<Wanted> each =
          variants.stream()
              .map(one -> Wanted.of(one.targets(), one.kept(), source.config().environment()))
              .toList();
      for (ImageSlimmer.Slimmed slimmed :
          new ImageSlimmer(store, blobs, cache, codec, dryRun, events).slim(source, name, each)) {
        Outputs to = outputs.get(results.size());
        for (ImageSink sink : to.sinks(Optional.empty(), registries, engines, pusher, blobs)) {
          sink.write(slimmed.image(), List.of());
        }
        Digest digest = dryRun ? null : slimmed.image().manifest().digest();
        results.add(
            new Result(
                variants.get(results.size()).targets(), digest, names(to), slimmed.savings()));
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
    WheelSlimmer slimmer = new WheelSlimmer(wheel, store.scratch(), events);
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

  private static List<String> names(Outputs outputs) {
    List<String> names = new ArrayList<>();
    outputs
        .layout()
        .ifPresent(layout -> layout.tags().forEach(tag -> names.add(layout.path() + ":" + tag)));
    outputs.push().forEach(reference -> names.add(reference.toString()));
    outputs.load().forEach(name -> names.add("docker-daemon:" + name));
    return names;
  }
}
