package dev.varve.inspect.check;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.varve.format.tar.Name;
import dev.varve.recipe.FindingKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * A reason why the loader would refuse one file. All those with one subject make one finding.
 *
 * @param need what the file needs, why that is not to be had, and what to do
 */
record LoaderFault(FindingKind kind, String subject, Name file, String need) {
  /** Tells it from the same fault in another file. */
  String identity() {
    return kind + ":" + subject + " for " + file;
  }

  /** The faults of each subject, told of a file that matters if there is one. */
  static List<Finding> findings(CheckedImage image, List<LoaderFault> faults) {
    Map<String, List<LoaderFault>> bySubject =
        faults.stream()
            .collect(groupingBy(fault -> fault.kind + ":" + fault.subject, TreeMap::new, toList()));
    List<Finding> findings = new ArrayList<>();
    for (List<LoaderFault> same : bySubject.values()) {
      LoaderFault shown =
          same.stream()
              .filter(fault -> image.isReached(fault.file))
              .findFirst()
              .orElse(same.get(0));
      long others = same.stream().map(LoaderFault::file).distinct().count() - 1;
      var severity = Finding.Severity.errorIf(image.isReached(shown.file));
      String text =
          shown.file + (others == 0 ? " needs " : " and " + others + " more need ") + shown.need;
      String layer = image.layerOf(shown.file).name();
      findings.add(new Finding(shown.kind, severity, shown.subject, layer, text));
    }
    return findings;
  }
}
