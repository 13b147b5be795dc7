package dev.varve.tool.init.project;

import static dev.varve.tool.init.knowledge.Conventions.USUAL;

import dev.varve.tool.init.knowledge.Catalog;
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
 * @param deviceFiles those that hold a kernel, and are HIP whatever is defined
 * @param included the keys of the libraries whose headers they include
 * @param releases the releases of ROCm that they need, each with a file that does
 */
record SourceScan(
    boolean hip,
    boolean kernels,
    Set<String> deviceFiles,
    Set<String> included,
    Map<String, String> releases) {
  private static final Pattern INCLUDE = Pattern.compile("#\\s*include\\s*[<\"]([\\w/.-]+)");
  private static final Pattern DIRECTIVE =
      Pattern.compile("(?m)^[ \\t]*#[ \\t]*(if|endif|include[ \\t]*[<\"]hip/)");
  private static final Pattern GPU_WORD = Pattern.compile("hip|HIP|roc|rccl|thrust|__global__");

  static SourceScan of(Checkout checkout, Catalog catalog) {
    boolean hip = false;
    boolean kernels = false;
    Set<String> deviceFiles = new TreeSet<>();
    Set<String> headers = new TreeSet<>();
    Map<String, String> releases = new TreeMap<>();
    for (String file : checkout.named(USUAL.sourceFile().pattern())) {
      hip |= file.endsWith(".hip");
      kernels |= file.endsWith(".hip") || file.endsWith(".cu");
      String text = checkout.text(file);
      boolean side = USUAL.sideFolder().matcher(file).matches();
      if (!side) {
        INCLUDE.matcher(text).results().forEach(header -> headers.add(header.group(1)));
      }
      if (!GPU_WORD.matcher(text).find()) {
        continue;
      }
      hip |= text.contains("hip/hip_runtime");
      if (USUAL.kernel().matcher(text).find()) {
        kernels = true;
        if (file.endsWith(".hip") || alwaysIncludesHip(text)) {
          deviceFiles.add(file);
        }
      }
      if (!side) {
        noteReleases(file, text, releases);
      }
    }
    // "rocm/" and the like are usual names for a project's own folders.
    checkout.files().forEach(file -> removeOwn(file, headers));
    Set<String> included = new TreeSet<>();
    for (String header : headers) {
      catalog.keys(header.replaceFirst("/.*", "")).stream()
          .filter(key -> Catalog.get(key).headers() || Catalog.get(key).rocm())
          .filter(key -> !key.equals("rocm-cmake"))
          .forEach(included::add);
    }
    return new SourceScan(hip, kernels, deviceFiles, included, releases);
  }

  private static boolean alwaysIncludesHip(String text) {
    int depth = 0;
    for (Matcher directive = DIRECTIVE.matcher(text); directive.find(); ) {
      switch (directive.group(1)) {
        case "if" -> depth++;
        case "endif" -> depth--;
        default -> {
          if (depth == 0) {
            return true;
          }
        }
      }
    }
    return false;
  }

  /** Where the build files name what they link, only what needs no linking is taken from here. */
  void report(Needs needs, boolean librariesToo) {
    included.stream()
        .filter(key -> librariesToo || Catalog.get(key).headers())
        .filter(key -> !Catalog.isVendorOnly(key))
        .forEach(needs::use);
    releases.forEach((release, file) -> needs.atLeast(Tool.ROCM, release, file));
  }

  /** Removes each name by which a file could be included. */
  private static void removeOwn(String file, Set<String> headers) {
    headers.remove(file);
    for (int slash = file.indexOf('/'); slash >= 0; slash = file.indexOf('/', slash + 1)) {
      headers.remove(file.substring(slash + 1));
    }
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
