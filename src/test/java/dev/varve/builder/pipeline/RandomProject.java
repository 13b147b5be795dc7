package dev.varve.builder.pipeline;

import static java.util.stream.Collectors.joining;

import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A random recipe and its sources, which can be edited at random. Every such recipe builds. */
final class RandomProject {
  private static final List<String> GPUS = List.of("gfx908", "gfx90a", "gfx1030", "gfx1100");
  private static final List<String> NAMES = List.of("a.c", "b.c", "c.c", "d.c");

  /**
   * A correct incremental build, whose objects also depend on the layers below and on a parameter.
   */
  private static final String MAKEFILE =
      """
      /tree/all: Makefile $(patsubst %.c,/tree/%.o,$(wildcard *.c))
      \tcat $^ >$@
      /tree/%.o: %.c
      \t{ cat $< /dev/null $(wildcard /opt/*/seen); echo $(PARAM_FLAG); } >$@
      """;

  private enum Trait {
    SOURCES,
    BUILD_TREE,
    SWEEPS_TREE,
    KERNELS,
    HIP,
    REPLACES,
    DELETES,
    EXCLUDES
  }

  private static final class Layer {
    final Set<Trait> traits = EnumSet.noneOf(Trait.class);
    final Set<Integer> needs = new TreeSet<>();

    /** Each source's text, or {@code ->} and the target of a link. */
    final Map<String, String> files = new TreeMap<>();

    int flag;
  }

  private final Random random;
  private final List<Layer> layers = new ArrayList<>();
  private final Map<Path, String> written = new HashMap<>();
  private List<String> targets;
  private List<String> keepTargets;

  RandomProject(Random random) {
    this.random = random;
    for (int i = 0, count = 2 + random.nextInt(2); i < count; i++) {
      Layer layer = new Layer();
      Stream.of(Trait.values()).filter(trait -> random.nextInt(3) > 0).forEach(layer.traits::add);
      IntStream.range(0, i).filter(lower -> random.nextInt(4) > 0).forEach(layer.needs::add);
      NAMES.stream().limit(3).forEach(name -> layer.files.put(name, content()));
      layers.add(layer);
    }
    targets = List.of(pick(GPUS));
    keepTargets = List.of(pick(GPUS));
  }

  /** Changes one thing. Values come from small sets, so that earlier states recur. */
  void edit() {
    String before = toString();
    while (before.equals(toString())) {
      tryEdit();
    }
  }

  /** The recipe without its base, and the sources that it uses. */
  @Override
  public String toString() {
    return recipe()
        + layers.stream()
            .map(layer -> layer.traits.contains(Trait.SOURCES) ? layer.files : Map.of())
            .toList();
  }

  private String recipe() {
    return "allow: [unserved-target, dangling-link, no-device-code]\ntargets: %s\nkeep-targets: %s\nlayers:\n"
            .formatted(targets, keepTargets)
        + IntStream.range(0, layers.size()).mapToObj(this::describe).collect(joining());
  }

  private void tryEdit() {
    Layer layer = pick(layers);
    String name = pick(NAMES);
    switch (random.nextInt(12)) {
      case 0 -> targets = Stream.of(pick(GPUS), pick(GPUS)).distinct().toList();
      case 1 -> keepTargets = random.nextInt(3) == 0 ? List.of() : List.of(pick(GPUS));
      case 2 -> layer.flag = 1 - layer.flag;
      case 3 -> toggle(layer.traits, pick(List.of(Trait.values())));
      case 4 -> toggle(layers.get(layers.size() - 1).needs, random.nextInt(layers.size() - 1));
      case 5, 6 -> layer.files.remove(name);
      default -> layer.files.put(name, content());
    }
  }

  /** Writes what has changed, with times that say nothing. */
  void write(Workdir workdir) throws IOException {
    if (!recipe().equals(written.put(workdir.path("image.yaml"), recipe()))) {
      workdir.image(recipe());
    }
    for (int i = 0; i < layers.size(); i++) {

      Path folder = workdir.path("s" + i);
      if (!Files.exists(folder)) {
        workdir.write("s" + i + "/Makefile", MAKEFILE);
        workdir.write("s" + i + "/x", "x\n");
        workdir.write("s" + i + "/y", "y\n");
      }
      for (String name : NAMES) {
        Path file = folder.resolve(name);
        String content = layers.get(i).files.get(name);
        if (Objects.equals(content, written.put(file, content))) {
          continue;
        }
        Files.deleteIfExists(file);
        if (content != null && content.startsWith("->")) {
          Files.createSymbolicLink(file, Path.of(content.substring(2)));
        } else if (content != null) {
          Files.setLastModifiedTime(Files.writeString(file, content), FileTime.fromMillis(0));
        }
      }
    }
  }

  private String describe(int index) {
    Layer layer = layers.get(index);
    Set<Trait> traits = layer.traits;
    List<String> keys =
        new ArrayList<>(
            List.of(
                "name: l" + index,
                "needs: " + layer.needs.stream().map(need -> "l" + need).toList(),
                "parameters: {flag: " + layer.flag + "}"));
    List<String> script =
        new ArrayList<>(
            List.of(
                "seen=$(find /opt -type l -printf '%p %l\\n' -o -type f -exec md5sum {} + | sort)",
                "own=/opt/l" + index + " && mkdir $own && echo \"$seen $PARAM_FLAG\" >$own/seen"));
    if (traits.contains(Trait.SOURCES)) {
      keys.add("sources: [s" + index + "]");
      script.add("cp -a . $own/files");
    }
    if (traits.containsAll(Set.of(Trait.SOURCES, Trait.BUILD_TREE))) {
      keys.add("caches: {tree" + index + ": /tree}");
      script.add("make -s && cp -r /tree $own/made");
      script.add(traits.contains(Trait.SWEEPS_TREE) ? "find /tree -name '.*' -delete" : ":");
    }
    if (traits.contains(Trait.KERNELS)) {
      script.add("mkdir -p $own/rocblas/library");
      GPUS.forEach(
          gpu -> script.add("echo $PARAM_FLAG >$own/rocblas/library/lazy_" + gpu + ".dat"));
      script.add("ln -s lazy_gfx1030.dat $own/rocblas/library/lazy_gfx1031.dat");
    }
    // Only the next layer changes a layer's files, so that siblings never conflict.
    String lower = layer.needs.contains(index - 1) ? "/opt/l" + (index - 1) : "$own";
    if (traits.containsAll(Set.of(Trait.SOURCES, Trait.REPLACES))) {
      script.add(
          "mkdir -p %1$s/rocblas/library && cp -u x %1$s/seen && cp -u y %1$s/rocblas/library/lazy_gfx90a.dat"
              .formatted(lower));
    }
    if (traits.contains(Trait.DELETES)) {
      script.add("rm -rf %1$s/files/a.c %1$s/rocblas/library/lazy_gfx908.dat".formatted(lower));
    }
    if (traits.contains(Trait.EXCLUDES)) {
      keys.add("exclude: [/opt/l" + index + "/link/b.c]");
      script.add("ln -s files $own/link");
    }
    keys.add("hip: " + traits.contains(Trait.HIP));
    keys.add("run: |\n" + String.join("\n", script).indent(6));
    return "  - " + String.join("\n    ", keys);
  }

  private String content() {
    return pick(List.of("one\n", "two\n", "six\n", "->x", "->y"));
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private static <T> void toggle(Set<T> set, T item) {
    if (!set.remove(item)) {
      set.add(item);
    }
  }
}
