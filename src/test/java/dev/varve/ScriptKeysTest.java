package dev.varve;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.oci.Digest;
import dev.varve.recipe.plan.Key;
import dev.varve.recipe.plan.Revision;
import dev.varve.testing.Fixtures;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Varve's own scripts decide a layer's bytes but are no part of its key. {@code script-keys.txt}
 * records each version of each with the keys that it ran under, so that none changes unnoticed.
 */
class ScriptKeysTest {
  private static final Path RESOURCES = Path.of("src/main/resources/dev/varve");

  private record Version(String script, String text, String keys, String whySameBytes) {}

  @Test
  void everyScriptIsRecordedAsItIsNow() throws IOException {
    List<String> now = new ArrayList<>();
    for (String folder :
        List.of(
            "builder/rootfs",
            "builder/step",
            "gpu/ccache",
            "input/packages",
            "input/source",
            "recipe/plan",
            "sandbox",
            "sandbox/docker",
            "sandbox/runc")) {
      try (Stream<Path> files = Files.list(RESOURCES.resolve(folder))) {
        for (Path file : files.filter(Files::isRegularFile).toList()) {
          now.add(RESOURCES.relativize(file) + " " + code(file));
        }
      }
    }
    Map<String, String> latest = new HashMap<>();
    recorded()
        .forEach(version -> latest.put(version.script(), version.script() + " " + version.text()));
    now.removeAll(latest.values());

    assertThat(now.stream().map(line -> line + " " + keys()))
        .as(
            "add these to script-keys.txt, once a plan.Revision covers the change or with the reason why no layer's bytes change")
        .isEmpty();
  }

  @Test
  void aScriptChangesOnlyWithTheKeysOrForAStatedReason() throws IOException {
    Set<String> seen = new HashSet<>();

    assertThat(recorded())
        .filteredOn(version -> !seen.add(version.script() + " " + version.keys()))
        .allMatch(
            version -> !version.whySameBytes().isEmpty(),
            "says why no layer's bytes change under the same keys");
    assertThat(recorded())
        .allMatch(version -> number(version.keys()) <= number(keys()), "names keys that exist");
  }

  /** The key format, and the number of revisions. */
  private static String keys() {
    return Key.FORMAT + "." + Revision.values().length;
  }

  private static int number(String keys) {
    String[] parts = keys.split("\\.", 2);
    return 1000 * Integer.parseInt(parts[0]) + Integer.parseInt(parts[1]);
  }

  private static String code(Path script) throws IOException {
    return Digest.of(
            Files.readAllLines(script).stream()
                .map(String::strip)
                .filter(line -> !line.isEmpty() && !line.startsWith("# "))
                .collect(joining("\n")))
        .brief();
  }

  private static List<Version> recorded() throws IOException {
    return new String(Fixtures.read("script-keys.txt"), UTF_8)
        .lines()
        .filter(line -> !line.startsWith("#"))
        .map(line -> (line + " ").split(" ", 4))
        .map(words -> new Version(words[0], words[1], words[2], words[3].strip()))
        .toList();
  }
}
