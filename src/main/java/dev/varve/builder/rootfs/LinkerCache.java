package dev.varve.builder.rootfs;

import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Entries;
import dev.varve.gpu.rocm.Targets;
import dev.varve.input.resolve.ResolvedBase;
import dev.varve.sandbox.Command;
import dev.varve.sandbox.Runner;
import dev.varve.sandbox.Sandbox;
import dev.varve.sandbox.SandboxSpec;
import dev.varve.sandbox.Toolbox;
import dev.varve.storage.cache.Cache;
import dev.varve.storage.cache.LayerRecord;
import dev.varve.storage.cache.LayerResult;
import dev.varve.storage.cache.LinkerEffect;
import dev.varve.storage.cache.Packager;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The layer that holds {@code /etc/ld.so.cache}. That file is derived from all the others, so no
 * step's layer may have it. Each step leaves the one for the layers that it saw; only when no step
 * saw every library of the image does it take a sandbox of its own.
 */
public record LinkerCache(
    ResolvedBase base, Cache cache, Packager packager, RootfsLoader loader, Runner runner) {
  /** That of the layers on another base. */
  public LinkerCache on(ResolvedBase other) {
    return new LinkerCache(other, cache, packager, loader, runner);
  }

  /** Brings the file up to date in a sandbox that was started on {@code layers}. */
  public static void refresh(List<LayerResult> layers, Sandbox sandbox) throws IOException {
    if (isStale(layers)) {
      ldconfig(sandbox);
    }
  }

  /** Brings the file up to date after a step, for its check, and returns it. */
  public static byte[] read(Sandbox sandbox) throws IOException {
    ldconfig(sandbox);
    return Toolbox.read(sandbox, "/etc/ld.so.cache");
  }

  /**
   * Keeps the file that a step leaves, if its layer has any bearing on that.
   *
   * @param exact whether the sandbox holds just what the layers do, so that an image of those can
   *     use the file
   */
  public void refreshAfter(
      List<LayerResult> below,
      Digest content,
      LinkerEffect effect,
      Cache.Computation<byte[]> read,
      boolean exact)
      throws IOException {
    if (effect == LinkerEffect.NONE || (effect == LinkerEffect.PATHS && !isStale(below))) {
      return;
    }
    byte[] file = read.compute();
    if (exact) {
      LayerRecord layer = layerOf(file);
      cache.save(key(below, Stream.of(content)), layer, layer.blobs());
    }
  }

  /** The key of this layer for an image, if it needs one that is not cached. */
  public Optional<Digest> missing(List<LayerResult> shipped) throws IOException {
    Digest key = key(shipped, Stream.empty());
    return isStale(shipped) && cache.find(key, LayerRecord.class).isEmpty()
        ? Optional.of(key)
        : Optional.empty();
  }

  /** This layer for an image, if it needs one. */
  public Optional<LayerRecord> of(List<LayerResult> shipped) throws IOException {
    if (!isStale(shipped)) {
      return Optional.empty();
    }
    Digest key = key(shipped, Stream.empty());
    return Optional.of(
        cache.computeIfAbsent(key, LayerRecord.class, () -> make(shipped), LayerRecord::blobs));
  }

  private LayerRecord make(List<LayerResult> shipped) throws IOException {
    String rootfs = loader.load(base, relevant(shipped).toList(), Targets.NONE);
    try (Sandbox sandbox = runner.start(SandboxSpec.of(rootfs))) {
      return layerOf(read(sandbox));
    }
  }

  private LayerRecord layerOf(byte[] file) throws IOException {
    Entries files =
        sink -> {
          sink.addFolder("etc");
          sink.addFile("etc/ld.so.cache", file);
        };
    return packager.write(file.length > 0 ? files : sink -> {});
  }

  /**
   * It makes no links, which would be in no layer. A minimal base has no ldconfig, and needs no
   * cache.
   */
  private static void ldconfig(Sandbox sandbox) throws IOException {
    Command command =
        new Command(
            List.of("ldconfig", "-X"),
            Map.of("PATH", "/usr/sbin:/sbin:/usr/bin:/bin", "LC_ALL", "C"),
            "/");
    sandbox.exec(command, OutputStream.nullOutputStream(), OutputStream.nullOutputStream());
  }

  /** Whether the base's own file is out of date once these layers lie on it. */
  private static boolean isStale(List<LayerResult> layers) {
    return layers.stream().anyMatch(layer -> layer.record().linking() == LinkerEffect.LIBRARIES);
  }

  private static Stream<LayerResult> relevant(List<LayerResult> layers) {
    return layers.stream().filter(layer -> layer.record().linking() != LinkerEffect.NONE);
  }

  private Digest key(List<LayerResult> layers, Stream<Digest> above) {
    return Cache.key(
        "ld.so.cache",
        base.content(),
        Stream.concat(relevant(layers).map(layer -> layer.record().content()), above).toList());
  }
}
