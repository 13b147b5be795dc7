package dev.varve.rootfs;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.varve.cache.Cache;
import dev.varve.cache.LayerRecord;
import dev.varve.cache.LayerResult;
import dev.varve.cache.Packager;
import dev.varve.layer.Listing;
import dev.varve.oci.Digest;
import dev.varve.plan.Script;
import dev.varve.resolve.ResolvedBase;
import dev.varve.rocm.Targets;
import dev.varve.sandbox.SandboxSpec;
import dev.varve.sandbox.docker.Engines;
import dev.varve.step.Workbench;
import dev.varve.tar.Entry;
import dev.varve.tar.Globs;
import dev.varve.tar.Name;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * The layer that holds {@code /etc/ld.so.cache}. That file is derived from all the others, so no
 * step's layer may have it. Each step leaves the one for the layers that it saw; only when no step
 * saw every library of the image does it take a container of its own.
 */
public final class LinkerCache {
  public static final String NAME = "ld.so.cache";
  private static final Pattern LIBRARY = Pattern.compile(".*\\.so(\\..*)?");
  private static final Globs CONFIGURATION =
      Globs.of(List.of("/etc/ld.so.conf", "/etc/ld.so.conf.d/*"));

  /** How a layer bears on the linker's cache. */
  public enum Effect {
    @JsonProperty("NONE")
    NONE,
    /** It has links or deletions, which may change where others' libraries are found. */
    @JsonProperty("PATHS")
    PATHS,
    @JsonProperty("LIBRARIES")
    LIBRARIES
  }

  /** A layer, as far as the linker's cache depends on it. */
  public record Input(Digest content, Effect effect) {}

  private final Cache cache;
  private final Packager packager;
  private final RootfsLoader stacks;
  private final Engines engines;

  public LinkerCache(Cache cache, Packager packager, RootfsLoader stacks, Engines engines) {
    this.cache = cache;
    this.packager = packager;
    this.stacks = stacks;
    this.engines = engines;
  }

  public static Effect effect(Listing listing) {
    return listing.items().stream()
        .map(item -> effect(item.entry()))
        .max(Comparator.naturalOrder())
        .orElse(Effect.NONE);
  }

  private static Effect effect(Entry entry) {
    if (entry.type() != Entry.Type.DIRECTORY
        && (LIBRARY.matcher(entry.name().fileName()).matches()
            || CONFIGURATION.matches(entry.name()))) {
      return Effect.LIBRARIES;
    }
    return switch (entry.type()) {
      case SYMLINK, WHITEOUT, OPAQUE -> Effect.PATHS;
      default -> Effect.NONE;
    };
  }

  public static List<Input> inputs(List<LayerResult> layers) {
    return layers.stream()
        .map(layer -> new Input(layer.record().content(), layer.record().linking()))
        .toList();
  }

  /** Whether the base's own file is out of date once these layers lie on it. */
  public static boolean isStale(List<Input> layers) {
    return layers.stream().anyMatch(layer -> layer.effect() == Effect.LIBRARIES);
  }

  /**
   * Makes the file afresh after a step, for its check.
   *
   * @param exact whether the container holds just what {@code layers} do, so that an image of those
   *     can use the file
   */
  public void refresh(ResolvedBase base, List<Input> layers, Workbench bench, boolean exact)
      throws IOException {
    if (isStale(layers) && exact) {
      save(base, layers, bench);
    } else if (isStale(layers)) {
      bench.status(Workbench.job("link"), OutputStream.nullOutputStream());
    }
  }

  private LayerRecord save(ResolvedBase base, List<Input> layers, Workbench bench)
      throws IOException {
    byte[] file = bench.container().output(Workbench.job("linker_cache"));
    LayerRecord layer =
        packager.write(
            sink -> {
              if (file.length > 0) {
                sink.add(Entry.directory(Name.of("etc"), 0755), InputStream.nullInputStream());
                Workbench.add(sink, "etc/" + NAME, file);
              }
            });
    cache.save(key(base, layers), layer, layer.blobs());
    return layer;
  }

  /** The key of an image's finishing layer, if it needs one that is not cached. */
  public Optional<Digest> missing(ResolvedBase base, List<LayerResult> shipped) throws IOException {
    Digest key = key(base, inputs(shipped));
    return isStale(inputs(shipped)) && cache.find(key, LayerRecord.class).isEmpty()
        ? Optional.of(key)
        : Optional.empty();
  }

  /** The finishing layer for an image, if it needs one. */
  public Optional<LayerRecord> of(ResolvedBase base, List<LayerResult> shipped) throws IOException {
    List<Input> layers = inputs(shipped);
    if (!isStale(layers)) {
      return Optional.empty();
    }
    Optional<LayerRecord> known = cache.find(key(base, layers), LayerRecord.class);
    if (known.isPresent()) {
      return known;
    }
    String image =
        stacks.of(
            base,
            shipped.stream().filter(layer -> layer.record().linking() != Effect.NONE).toList(),
            Targets.NONE);
    try (Workbench bench =
        new Workbench(engines.get().start(SandboxSpec.of(image)), Script.NONE, Map.of())) {
      return Optional.of(save(base, layers, bench));
    }
  }

  private static Digest key(ResolvedBase base, List<Input> layers) {
    return Cache.key(
        NAME,
        base.content(),
        layers.stream()
            .filter(layer -> layer.effect() != Effect.NONE)
            .map(Input::content)
            .toList());
  }
}
