package dev.varve.builder.instruction;

import static java.util.Comparator.comparingInt;

import com.google.common.collect.Iterables;
import dev.varve.builder.copy.StageFiles;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Name;
import dev.varve.recipe.stage.RunMount;
import dev.varve.recipe.stage.StageStep;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** The files that layers and bind mounts have brought to a {@code RUN}, oldest first. */
final class VisibleFiles {
  /** These are no part of a build tree, and to give one another time is to copy it. */
  private static final Pattern INSTALLED =
      Pattern.compile(
          "(?s)(usr/(?!(local/)?src/)|var/|opt/(rocm|conda|intel)|.*/((site|dist)-packages|node_modules)/).*");

  /**
   * @param built whether an earlier line may have made it of older files
   */
  record File(Name name, Digest content, boolean built) {}

  private record Age(int layer, long time) {}

  private VisibleFiles() {}

  /** The files of each list are of one age. */
  static Collection<List<File>> inOrder(
      StageFiles stage, Collection<Name> covered, Map<RunMount, Map<Name, Digest>> bound)
      throws IOException {
    List<StageStep> steps =
        stage.layers().stream().map(layer -> StageStep.of(layer.node())).toList();
    SortedMap<Age, List<File>> files =
        new TreeMap<>(comparingInt(Age::layer).thenComparingLong(Age::time));
    stage
        .tree()
        .nodes()
        .forEach(
            (name, node) -> {
              Digest content = node.item().content();
              int layer = node.layer() - 1;
              if (layer >= 0 && content != null && covered.stream().noneMatch(name::startsWith)) {
                boolean built =
                    steps.get(layer) instanceof StageStep.RunLine
                        && !INSTALLED.matcher(name.latin1()).matches();
                files
                    .computeIfAbsent(
                        new Age(layer, node.item().entry().mtime()), any -> new ArrayList<>())
                    .add(new File(name, content, built));
              }
            });
    bound.forEach(
        (mount, contents) -> {
          int first = Iterables.indexOf(steps, step -> mountsToo(step, mount));
          List<File> alike =
              files.computeIfAbsent(
                  new Age(first < 0 ? steps.size() : first, Long.MIN_VALUE),
                  any -> new ArrayList<>());
          contents.forEach((name, content) -> alike.add(new File(name, content, false)));
        });
    return files.values();
  }

  private static boolean mountsToo(StageStep step, RunMount mount) {
    return step instanceof StageStep.RunLine run
        && run.mounts().stream()
            .anyMatch(
                other ->
                    other.from().equals(mount.from()) && other.target().equals(mount.target()));
  }
}
