package dev.varve.sandbox.imagetest;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/** What the preloaded libraries reported of one command. */
final class RunRecord {
  /** More names than anyone would read, but few enough to keep. */
  private static final int MOST_KERNELS = 10_000;

  private final SortedMap<String, Integer> kernels = new TreeMap<>();
  private final Set<String> opened = new HashSet<>();
  private final Set<String> limits = new LinkedHashSet<>();
  private final Map<String, String> latest = new HashMap<>();

  /** Each line is a word, and what there is to say after it. */
  static RunRecord read(InputStream report) {
    RunRecord record = new RunRecord();
    new BufferedReader(new InputStreamReader(report, UTF_8))
        .lines()
        .map(line -> line.split(" ", 2))
        .forEach(words -> record.add(words[0], words.length == 2 ? words[1] : ""));
    return record;
  }

  private void add(String word, String rest) {
    switch (word) {
      case "dispatch" -> {
        String kernel = rest.replaceFirst("\\.kd$", "");
        if (kernels.size() < MOST_KERNELS || kernels.containsKey(kernel)) {
          kernels.merge(kernel, 1, Integer::sum);
        }
      }
      case "open" -> opened.add(rest);
      case "limit" -> limits.add(rest);
      default -> latest.put(word, rest);
    }
  }

  /** How often each kernel was dispatched, leaving out those with which HIP copies and fills. */
  SortedMap<String, Integer> kernels() {
    return kernels;
  }

  /** The paths that a traced command asked for, whether they exist or not. */
  Set<String> opened() {
    return opened;
  }

  /** What the simulator was asked for and cannot do. */
  Optional<String> limit() {
    return limits.isEmpty() ? Optional.empty() : Optional.of(String.join("; ", limits));
  }

  /** The last that the probe said after a word: see {@code probe.h}. */
  Optional<String> said(String word) {
    return Optional.ofNullable(latest.get(word));
  }
}
