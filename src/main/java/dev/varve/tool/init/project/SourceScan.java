package dev.varve.tool.init.project;

import static dev.varve.tool.init.project.Conventions.USUAL;

import dev.varve.tool.init.project.Needs.Tool;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What a project's C and C++ files show.
 *
 * @param hip whether any is written for HIP
 * @param kernels whether any holds a kernel
 * @param included the keys of the ROCm libraries whose headers they include
 * @param releases the releases of ROCm that they need, each with a file that does
 */
record SourceScan(
    boolean hip, boolean kernels, Set<String> included, Map<String, String> releases) {
  private static final Pattern INCLUDE = Pattern.compile("#\\s*include\\s*[<\"]([\\w/.-]+)");
  private static final Pattern GPU_WORD = Pattern.compile("hip|HIP|roc|rccl|thrust|__global__");

  static SourceScan of(Checkout checkout, Catalog catalog) {
    boolean hip = false;
    boolean kernels = false;
    Set<String> headers = new TreeSet<>();
    Map<String, String> releases = new TreeMap<>();
    for (String file : checkout.named(USUAL.sourceFile().pattern())) {
      hip |= file.endsWith(".hip");
      kernels |= file.endsWith(".hip") || file.endsWith(".cu");
      String text = checkout.text(file);
      if (!GPU_WORD.matcher(text).find()) {
        continue;
      }
      hip |= text.contains("hip/hip_runtime");
      kernels = kernels || USUAL.kernel().matcher(text).find();
      if (!USUAL.sideFolder().matcher(file).matches()) {
        INCLUDE.matcher(text).results().forEach(header -> headers.add(header.group(1)));
        noteReleases(file, text, releases);
      }
    }
    Set<String> included = new TreeSet<>();
    for (String header : headers) {
      // "rocm/" and the like are usual names for a project's own folders.
      if (catalog.isRocm(header) && !isOwn(header, checkout)) {
        included.addAll(catalog.keys(header.replaceFirst("/.*", "")));
      }
    }
    included.removeIf(key -> !Catalog.get(key).rocm() || key.equals("rocm-cmake"));
    return new SourceScan(hip, kernels, included, releases);
  }

  /** Where the build files name what they link, only what needs no linking is taken from here. */
  void report(Needs needs, boolean librariesToo) {
    included.stream()
        .filter(key -> librariesToo || Catalog.get(key).headers())
        .filter(key -> !Catalog.get(key).packages().isEmpty())
        .forEach(needs::use);
    releases.forEach((release, file) -> needs.atLeast(Tool.ROCM, release, file));
  }

  private static boolean isOwn(String header, Checkout checkout) {
    return checkout.files().stream().anyMatch(file -> ("/" + file).endsWith("/" + header));
  }

  private static void noteReleases(String file, String text, Map<String, String> releases) {
    for (var sign : USUAL.newInRocm().entrySet()) {
      if (sign.getValue().matcher(text).find()) {
        releases.putIfAbsent(sign.getKey(), file);
      }
    }
    for (Matcher refusal = USUAL.refusesHipBelow().matcher(text); refusal.find(); ) {
      // HIP_VERSION is major * 10,000,000 + minor * 100,000 + patch.
      int number = Integer.parseInt(refusal.group(1));
      releases.putIfAbsent(
          number < 100 ? number + ".0" : number / 10_000_000 + "." + number / 100_000 % 100, file);
    }
  }
}
