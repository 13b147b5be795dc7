package dev.varve.builder.step;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.base.Splitter;
import com.google.common.collect.Lists;
import dev.varve.format.layer.FolderLinks;
import dev.varve.format.tar.Globs;
import dev.varve.format.tar.Name;
import dev.varve.sandbox.Change;
import dev.varve.sandbox.Sandbox;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * A layer's {@code include} or {@code exclude} patterns, spelled by the real paths that its
 * container's links lead to.
 *
 * @param unmatched the patterns, as written, that match nothing that the step wrote
 */
record OutputPatterns(Globs globs, List<String> unmatched) {
  static OutputPatterns of(List<String> written, Map<Name, Change> changes, Sandbox sandbox)
      throws IOException {
    FolderLinks links =
        written.stream().anyMatch(FolderLinks::mayCross)
            ? links(sandbox)
            : new FolderLinks(new TreeMap<>());
    List<String> all = new ArrayList<>();
    List<String> unmatched = new ArrayList<>();
    for (String pattern : written) {
      // A pattern that ends in a link that the step made names that link, and not what it leads to.
      List<String> spellings = links.follow(pattern, link -> !changes.containsKey(link)).patterns();
      all.addAll(spellings);
      if (changes.keySet().stream().noneMatch(Globs.of(spellings)::matches)) {
        unmatched.add(pattern);
      }
    }
    return new OutputPatterns(Globs.of(all), unmatched);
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
