package dev.varve.builder.pipeline;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.TestBase;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Random file operations, spread over layers, give the tree that they give in one container. */
@Tag("long")
class RandomStepsIT {
  private static final int LAYERS = 5;
  private static final int OPERATIONS = 40;
  private static final int TREES = 5;

  /**
   * Inherited hardlinks are neither edited nor moved: overlayfs breaks their groups, in any
   * builder. They are known by their content, since it also misreports their link counts.
   */
  private static final String PRELUDE =
      """
      try() { "$@" 2>/dev/null || true; }
      single() { ! grep -rqs linked "$1"; }
      link() { put "$1" linked && ln -LT "$1" "$2"; }
      put() { printf %s "$2" >"$1"; }
      add() { printf %s "$2" >>"$1"; }
      """;

  private static final String DESCRIBE =
      """
      cd /t
      find . -type d -printf '%p d %m %U\\n' -o -printf '%p %y %m %U %s %l\\n' | sort
      find . -type f -exec md5sum {} + | sort
      find . -type f -print0 | sort -z | xargs -0 getfattr -d
      find . -type f -printf '%i %p\\n' | sort -k2 | awk '{g[$1] = g[$1] " " $2} END {for (i in g) print g[i]}' | sort
      """;

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4, 5, 6})
  void layersGiveTheTreeOfOneContainer(long seed, @TempDir Path folder) throws IOException {
    Random random = new Random(seed);
    Workdir workdir = Workdir.in(folder);
    StringBuilder yaml = new StringBuilder("layers:\n");
    StringBuilder whole = new StringBuilder(PRELUDE);
    for (int layer = 0; layer < LAYERS; layer++) {
      String script = script(random, layer);
      whole.append(script);
      yaml.append("  - name: l")
          .append(layer)
          .append("\n    run: |\n")
          .append((PRELUDE + script).indent(6));
    }
    workdir.image(yaml.toString());
    workdir.write("whole.sh", whole + DESCRIBE);

    String expected =
        workdir
            .run(
                "docker",
                "run",
                "--rm",
                "--network=none",
                "--volume",
                workdir.path("whole.sh") + ":/whole.sh",
                TestBase.image(),
                "bash",
                "-eu",
                "/whole.sh")
            .succeeded()
            .out();

    assertThat(expected.lines()).hasSizeGreaterThan(50);
    for (String runner : List.of("native", "engine")) {
      assertThat(
              workdir.inImage(
                  DESCRIBE, "--max-layer-size", "30kB", "--runner", runner, "--no-cache"))
          .as(runner)
          .isEqualTo(expected);
    }
  }

  /**
   * Each tree is an independent sample; several share a container because containers cost the most.
   */
  private static String script(Random random, int layer) {
    StringBuilder script = new StringBuilder();
    for (int tree = 0; tree < TREES; tree++) {
      script.append("mkdir -p /t/%d && cd /t/%d\n".formatted(tree, tree));
      for (int i = 0; i < OPERATIONS; i++) {
        script.append(operation(random, layer + "." + i)).append('\n');
      }
    }
    return script.toString();
  }

  private static String operation(Random random, String text) {
    String path = path(random);
    String other = path(random);
    String alone = "! single " + path + " || try ";
    return switch (random.nextInt(13)) {
      case 0, 1, 2 -> "try mkdir -p " + path;
      case 3, 4 -> alone + "put " + path + " " + text;
      case 5 -> alone + "add " + path + " " + text;
      case 6 -> "try rm -rf " + path;
      case 7 -> alone + "mv -T " + path + " " + other;
      case 8 -> "try ln -sT " + (char) ('a' + random.nextInt(3)) + " " + path;
      case 9 -> alone + "link " + path + " " + other;
      case 10 ->
          alone
              + "chmod "
              + List.of("700", "755", "4755", "1777").get(random.nextInt(4))
              + " "
              + path;
      case 11 -> alone + "chown -h " + random.nextInt(3) + " " + path;
      default -> alone + "setfattr -n user.note -v v" + text + " " + path;
    };
  }

  private static String path(Random random) {
    return random
        .ints(1 + random.nextInt(3), 'a', 'd')
        .mapToObj(Character::toString)
        .collect(joining("/"));
  }
}
