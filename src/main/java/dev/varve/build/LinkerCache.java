package dev.varve.build;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.varve.engine.ContainerSpec;
import dev.varve.engine.Engines;
import dev.varve.layer.Entry;
import dev.varve.layer.Globs;
import dev.varve.layer.Listing;
import dev.varve.layer.Name;
import dev.varve.oci.Digest;
import dev.varve.plan.Script;
import dev.varve.rocm.Targets;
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
final class LinkerCache {
  static final String NAME = "ld.so.cache";
  private static final Pattern LIBRARY = Pattern.compile(".*\\.so(\\..*)?");
  private static final Globs CONFIGURATION =
      Globs.of(List.of("/etc/ld.so.conf", "/etc/ld.so.conf.d/*"));

  /** How a layer bears on the linker's cache. */
  enum Effect {
    @JsonProperty("NONE")
    NONE,
    /** It has links or deletions, which may change where others' libraries are found. */
    @JsonProperty("PATHS")
    PATHS,
    @JsonProperty("LIBRARIES")
    LIBRARIES
  }

  /** A layer, as far as the linker's cache depends on it. */
  record Input(Digest content, Effect effect) {}

  private final Cache cache;
  private final Packager packager;
  private final Stacks stacks;
  private final Engines engines;

  LinkerCache(Cache cache, Packager packager, Stacks stacks, Engines engines) {
    this.cache = cache;
    this.packager = packager;
    this.stacks = stacks;
    this.engines = engines;
  }

  static Effect effect(Listing listing) {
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

  static List<Input> inputs(List<Done> layers) {
    return layers.stream()
        .map(layer -> new Input(layer.built().content(), layer.built().linking()))
        .toList();
  }

  /** Whether the base's own file is out of date once these layers lie on it. */
  static boolean isStale(List<Input> layers) {
    return layers.stream().anyMatch(layer -> layer.effect() == Effect.LIBRARIES);
  }

  /**
   * Makes the file afresh after a step, for its check.
   *
   * @param exact whether the container holds just what {@code layers} do, so that an image of those
   *     can use the file
   */
  void refresh(BaseImage base, List<Input> layers, Workbench bench, boolean exact)
      throws IOException {
    if (isStale(layers) && exact) {
      save(base, layers, bench);
    } else if (isStale(layers)) {
      bench.status(Workbench.job("link"), OutputStream.nullOutputStream());
    }
  }

  private Built save(BaseImage base, List<Input> layers, Workbench bench) throws IOException {
    byte[] file = bench.container().output(Workbench.job("linker_cache"));
    Built layer =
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
  Optional<Digest> missing(BaseImage base, List<Done> shipped) throws IOException {
    Digest key = key(base, inputs(shipped));
    return isStale(inputs(shipped)) && cache.find(key, Built.class).isEmpty()
        ? Optional.of(key)
        : Optional.empty();
  }

  /** The finishing layer for an image, if it needs one. */
  Optional<Built> of(BaseImage base, List<Done> shipped) throws IOException {
    List<Input> layers = inputs(shipped);
    if (!isStale(layers)) {
      return Optional.empty();
    }
    Optional<Built> known = cache.find(key(base, layers), Built.class);
    if (known.isPresent()) {
      return known;
    }
    String image =
        stacks.of(
            base,
            shipped.stream().filter(layer -> layer.built().linking() != Effect.NONE).toList(),
            Targets.NONE);
    try (Workbench bench =
        new Workbench(engines.get().start(ContainerSpec.of(image)), Script.NONE, Map.of())) {
      return Optional.of(save(base, layers, bench));
    }
  }

  private static Digest key(BaseImage base, List<Input> layers) {
    return Cache.key(
        NAME,
        base.content(),
        layers.stream()
            .filter(layer -> layer.effect() != Effect.NONE)
            .map(Input::content)
            .toList());
  }
}
