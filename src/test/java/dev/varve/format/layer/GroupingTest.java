package dev.varve.format.layer;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.varve.format.tar.Name;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class GroupingTest {
  private static final long MB = 1 << 20;

  /** A file's package is the first word of its name, if that has a hyphen. */
  private static Optional<String> owner(Name file) {
    return Optional.of(file.fileName())
        .filter(name -> name.contains("-"))
        .map(name -> name.replaceAll("-.*", ""));
  }

  private static Map<String, String> groups(Map<String, Long> files) {
    List<Slicing.Item> items = new ArrayList<>();
    new TreeMap<>(files)
        .forEach((name, size) -> items.add(new Slicing.Item(Name.of(name), "", false, size)));
    Grouping grouping =
        Slicing.of(
                items,
                name -> Optional.of("gfx1").filter(name.text()::endsWith),
                GroupingTest::owner)
            .grouping();
    return Maps.toMap(files.keySet(), name -> grouping.of(Name.of(name)));
  }

  @Test
  void largePackagesAndFoldersAreGroupsAndSmallPackagesShareOne() {
    assertThat(
            groups(
                Map.of(
                    "usr/lib/llvm-a",
                    10 * MB,
                    "usr/bin/llvm-b",
                    10 * MB,
                    "usr/bin/jq-a",
                    MB,
                    "usr/bin/sed-a",
                    MB,
                    "usr/lib/blas-gfx1",
                    20 * MB,
                    "usr/lib/fft-gfx1",
                    MB,
                    "opt/app/lib/big",
                    20 * MB,
                    "var/lib/status",
                    MB)))
        .containsOnly(
            Map.entry("usr/lib/llvm-a", "llvm"),
            Map.entry("usr/bin/llvm-b", "llvm"),
            Map.entry("usr/bin/jq-a", "small packages *"),
            Map.entry("usr/bin/sed-a", "small packages *"),
            Map.entry("usr/lib/blas-gfx1", "blas"),
            Map.entry("usr/lib/fft-gfx1", ""),
            Map.entry("opt/app/lib/big", "/opt/app"),
            Map.entry("var/lib/status", ""));
  }

  @Test
  void aLayerWithLittleInPackagesStaysWhole() {
    assertThat(groups(Map.of("usr/jq-a", MB, "opt/app/big", 900 * MB)).values()).containsOnly("");
  }

  @Test
  void aFileCountsOnceUnderAllItsNames() {
    List<Slicing.Item> names =
        Stream.of("a-1", "a-2")
            .map(name -> new Slicing.Item(Name.of(name), "7", false, 10 * MB))
            .toList();

    Slicing slicing = Slicing.of(names, name -> Optional.empty(), GroupingTest::owner);

    assertThat(slicing.size()).isEqualTo(10 * MB);
    assertThat(slicing.grouping()).isEqualTo(Grouping.NONE);
  }

  @Test
  void onePackageMoreChangesNoGroupButItsOwnAndALayerHasFewGroups() {
    Map<String, Long> files = new HashMap<>(Map.of("llvm-a", 500 * MB));
    Map<String, String> before = groups(files);
    for (int count = 0; count < 300; count++) {
      files.put("package" + count + "-a", (1 + count % 3) * MB);
      Map<String, String> after = groups(files);
      String bucket = after.get("package" + count + "-a").replace("*", "");
      for (Map.Entry<String, String> old : before.entrySet()) {
        if (!old.getValue().equals(after.get(old.getKey()))) {
          assertThat(bucket)
              .as("a bucket is halved only when it grows")
              .startsWith(old.getValue().replace("*", ""));
        }
      }
      before = after;
    }
    assertThat(Set.copyOf(before.values())).hasSize(17);

    for (int count = 0; count < 100; count++) {
      files.put("large" + count + "-a", (20 + count) * MB);
    }
    assertThat(Set.copyOf(groups(files).values())).hasSize(52).contains("llvm", "large99");
  }

  /** The sizes are those of Debian's ROCm, whose 9 GB lie in two such layers. */
  @Test
  void upgradingOneLibraryMakesNewItsOwnGroupAndUnderTwoPercentMore() {
    Map<String, Long> files = new HashMap<>(Map.of("var/lib/status", 20 * MB));
    Map.of("rocblas", 4100, "rocsolver", 2000, "rocsparse", 1700, "llvm", 500, "gcc", 300, "z3", 15)
        .forEach((name, size) -> files.put(name + "-1", size * MB));
    for (int count = 0; count < 60; count++) {
      files.put("small" + count + "-1", (1 + count % 3) * MB);
    }
    Collection<Map<String, Long>> before = blobs(files);

    for (String old : Sets.filter(files.keySet(), name -> name.contains("-"))) {
      Map<String, Long> upgraded = new HashMap<>(files);
      long own = upgraded.remove(old) * 5 / 4;
      upgraded.put(old.replace("-1", "-2"), own);
      upgraded.merge("var/lib/status", 1L, Long::sum);

      long fresh =
          blobs(upgraded).stream()
              .filter(blob -> !before.contains(blob))
              .mapToLong(GroupingTest::size)
              .sum();
      assertThat(fresh - own).as(old).isBetween(20 * MB, size(files) / 50);
    }
  }

  private static Collection<Map<String, Long>> blobs(Map<String, Long> files) {
    Map<String, Map<String, Long>> blobs = new HashMap<>();
    groups(files)
        .forEach(
            (name, group) ->
                blobs.computeIfAbsent(group, any -> new HashMap<>()).put(name, files.get(name)));
    return blobs.values();
  }

  private static long size(Map<String, Long> files) {
    return files.values().stream().mapToLong(Long::longValue).sum();
  }
}
