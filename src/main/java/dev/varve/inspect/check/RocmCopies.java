package dev.varve.inspect.check;

import com.google.common.base.Joiner;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.MultimapBuilder;
import dev.varve.format.tar.Name;
import dev.varve.inspect.database.DistInfo;
import dev.varve.recipe.FindingKind;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds a second ROCm in an image. A process that loads two runtimes sees no GPU, or crashes. */
final class RocmCopies {
  private static final Pattern RUNTIME =
      Pattern.compile("(libamdhip64|libhsa-runtime64)(-[0-9a-f]{8})?\\.so[.\\d-]*");

  /** HIP's library has its release's first two numbers, as has AMD's folder. */
  private static final Pattern RELEASE_IN_PATH =
      Pattern.compile("(?:^opt/rocm-|/libamdhip64\\.so\\.)(\\d+\\.\\d+)");

  private static final Pattern RELEASE_IN_VERSION = Pattern.compile("[+.]rocm(\\d+\\.\\d+)");

  private final CheckedImage image;
  private final ListMultimap<String, Name> runtimes =
      MultimapBuilder.treeKeys().arrayListValues().build();

  RocmCopies(CheckedImage image) {
    this.image = image;
    for (Name file : image.linkages().keySet()) {
      Matcher runtime = RUNTIME.matcher(file.fileName());
      if (runtime.matches()) {
        runtimes.put(runtime.group(1), file);
      }
    }
  }

  boolean hasRocm() {
    return !runtimes.isEmpty();
  }

  List<Finding> check(List<DistInfo> python) {
    List<Finding> findings = new ArrayList<>();
    SortedMap<String, String> releases = new TreeMap<>();
    for (String library : runtimes.keySet()) {
      // A wheel cannot hold links, so it may have one library under several names.
      Map<Name, Name> byFolder = new LinkedHashMap<>();
      for (Name file : runtimes.get(library)) {
        byFolder.putIfAbsent(file.parent(), file);
        RELEASE_IN_PATH
            .matcher(file.text())
            .results()
            .findFirst()
            .ifPresent(release -> releases.putIfAbsent(release.group(1), file.toString()));
      }
      if (byFolder.size() > 1) {
        String message =
            "the image has %s more than once: %s. A program that loads two of them fails; keep one, or make the others links to it"
                .formatted(library, Joiner.on(" and ").join(byFolder.values()));
        String layer =
            image
                .layerOf(
                    Collections.max(
                        byFolder.values(), Comparator.comparingInt(image.contents()::layerOf)))
                .name();
        findings.add(Finding.warning(FindingKind.DUPLICATE_RUNTIME, library, layer, message));
      }
    }
    for (DistInfo info : python) {
      RELEASE_IN_VERSION
          .matcher(info.version())
          .results()
          .forEach(release -> releases.putIfAbsent(release.group(1), info.toString()));
    }
    if (releases.size() > 1) {
      String parts = Joiner.on(", ").withKeyValueSeparator(" in ").join(releases);
      String message = "the image mixes releases of ROCm: " + parts + ". Take all from one release";
      findings.add(
          Finding.warning(
              FindingKind.MIXED_ROCM, String.join("+", releases.keySet()), "", message));
    }
    return findings;
  }
}
