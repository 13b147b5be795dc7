package dev.varve.builder.step;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.varve.sandbox.Sandbox;
import dev.varve.sandbox.Toolbox;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** How the compile caches did in a step, from the log that they share. */
public final class CompileCounts {
  public static final String LOG = "/varve/ccache.log";

  private CompileCounts() {}

  public static String describe(Sandbox sandbox) throws IOException {
    Multiset<String> events =
        HashMultiset.create(new String(Toolbox.read(sandbox, LOG), UTF_8).lines().toList());
    if (events.contains("not_installed")) {
      return "ccache is not in its container; add it to the packages of a layer that this one needs";
    }
    int hits = events.count("direct_cache_hit") + events.count("preprocessed_cache_hit");
    List<String> phrases = new ArrayList<>();
    add(hits, events.count("cache_miss"), "compilations", phrases);
    add(events.count("varve_gpu_hit"), events.count("varve_gpu_miss"), "GPU objects", phrases);
    int again = events.count("varve_host_again");
    add(events.count("varve_host_hit"), events.count("varve_host_miss"), "host objects", phrases);
    int whole = events.count("varve_not_split");
    return (phrases.isEmpty()
            ? "ccache was given nothing that it can cache"
            : "ccache had " + String.join(", ", phrases))
        + (again == 0 ? "" : "; host objects that had to be compiled with their bundle: " + again)
        + (whole == 0 ? "" : "; HIP compilations that could not be split by GPU: " + whole);
  }

  private static void add(int hits, int misses, String what, List<String> phrases) {
    if (hits + misses > 0) {
      phrases.add(
          "%d of %d %s (%d%%)".formatted(hits, hits + misses, what, 100 * hits / (hits + misses)));
    }
  }
}
