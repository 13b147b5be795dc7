package dev.varve.builder.step;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.base.Splitter;
import com.google.common.collect.Lists;
import dev.varve.format.layer.FolderLinks;
import dev.varve.format.tar.Globs;
import dev.varve.format.tar.Name;
import dev.varve.recipe.Layer;
import dev.varve.sandbox.Change;
import dev.varve.sandbox.Sandbox;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/**
 * A layer's {@code include} and {@code exclude} patterns, spelled by the real paths that its
 * container's links lead to.
 *
 * @param unmatched the patterns, as written, that match nothing that the step wrote
 */
record OutputPatterns(Optional<Globs> include, Globs exclude, List<String> unmatched) {
  static OutputPatterns of(Layer.Output output, Map<Name, Change> changes, Sandbox sandbox)
      throws IOException {
    FolderLinks links =
        Stream.concat(output.include().stream(), output.exclude().stream())
                .anyMatch(FolderLinks::mayCross)
            ? links(sandbox)
            : new FolderLinks(new TreeMap<>());
    List<String> unmatched = new ArrayList<>();
    BiConsumer<String, List<String>> check =
        (pattern, spellings) -> {
          if (changes.keySet().stream().noneMatch(Globs.of(spellings)::matches)) {
            unmatched.add(pattern);
          }
        };
    List<String> included = new ArrayList<>();
    for (String pattern : output.include()) {
      FolderLinks.Followed followed = links.follow(pattern, link -> true);
      check.accept(pattern, followed.patterns());
      included.addAll(followed.patterns());
      included.addAll(followed.links());
    }
    List<String> excluded = new ArrayList<>();
    for (String pattern : output.exclude()) {
      // Naming a link that the step made excludes that link, and not what it leads to.
      List<String> spellings = links.follow(pattern, link -> !changes.containsKey(link)).patterns();
      check.accept(pattern, spellings);
      excluded.addAll(spellings);
    }
    return new OutputPatterns(
        included.isEmpty() ? Optional.empty() : Optional.of(Globs.of(included)),
        Globs.of(excluded),
        unmatched);
  }

  boolean leavesOut(Name name) {
    return exclude.matches(name) || (include.isPresent() && !include.get().matches(name));
  }

  private static FolderLinks links(Sandbox sandbox) throws IOException {
    String output = new String(sandbox.output(StepScripts.helper("folder_links")), ISO_8859_1);
    List<Name> names =
        Splitter.on('\0')
            .omitEmptyStrings()
            .splitToStream(output)
            .map(path -> Name.of(path.getBytes(ISO_8859_1)))
            .toList();
    SortedMap<Name, Name> targets = new TreeMap<>();
    Lists.partition(names, 2).forEach(pair -> targets.put(pair.get(0), pair.get(1)));
    return new FolderLinks(targets);
  }
}
