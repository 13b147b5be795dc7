package dev.varve.build;

import static java.util.stream.Collectors.joining;

import dev.varve.oci.Digest;
import dev.varve.plan.Environment;
import dev.varve.plan.Inputs;
import dev.varve.plan.Key;
import dev.varve.plan.Node;
import dev.varve.recipe.Source;
import dev.varve.recipe.Work;
import dev.varve.source.SourceTree;
import dev.varve.source.Sources;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;

/** Reads the files that a layer names, and makes its key. */
final class Tasks {
  private final Sources sources;

  Tasks(Sources sources) {
    this.sources = sources;
  }

  /** The task of a layer; needs that are not in {@code done} are left out of its key. */
  Task of(Project project, Node node, Map<String, Done> done) throws IOException {
    Map<Source, SourceTree> trees = new HashMap<>();
    Map<String, String> files = new HashMap<>();
    for (Source source : node.work().sources()) {
      if (!(source instanceof Source.Debian)) {
        SourceTree tree = sources.open(source);
        trees.put(source, tree);
        // Where sources overlap, the later one wins in the container; the key holds both, in order.
        tree.identity()
            .forEach(
                (name, identity) ->
                    files.merge(
                        "source " + name, identity, (first, second) -> first + ", " + second));
      }
    }
    List<Source> listed = node.work().sources();
    if (listed.size() > 1) {
      files.put("order of sources", listed.stream().map(Sources::describe).collect(joining(", ")));
    }
    List<byte[]> patches = new ArrayList<>();
    for (Work.Patch patch : node.work().patches()) {
      byte[] bytes = Files.readAllBytes(patch.file());
      patches.add(bytes);
      files.merge(
          "patch " + patch.file().getFileName(), Digest.of(bytes).toString(), String::concat);
    }

    SortedMap<String, String> environment =
        Environment.ofStep(
            project.base().config().environment(),
            node,
            project.graph(),
            project.recipe().settings());
    List<Done> below = node.sees().stream().map(done::get).filter(Objects::nonNull).toList();
    List<Key.Need> needs =
        new ArrayList<>(List.of(new Key.Need("the base", project.base().content())));
    below.forEach(need -> needs.add(new Key.Need(need.name(), need.built().content())));
    Key key = new Key(Key.FORMAT, Inputs.of(node.layer(), environment, files), needs);
    return new Task(node, key, project.pinning().pins(node), below, environment, trees, patches);
  }
}
