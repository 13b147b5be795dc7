package dev.varve.storage.progress;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Iterables;
import com.google.common.io.MoreFiles;
import dev.varve.Sizes;
import dev.varve.VarveException;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StepLogTest {
  private static final String PADDING = " " + "x".repeat(990);

  @TempDir Path root;

  @Test
  void aLongLogKeepsItsHeadAndItsTail() throws IOException {
    try (Store store = Store.open(root)) {
      assertThatThrownBy(
              () -> StepLog.around("app", List.of(), store, event -> {}, StepLogTest::flood))
          .hasMessageContainingAll("| 38999 x", "The log, without its middle, is ");
    }
    assertThat(Files.size(onlyLog())).isBetween(5_990_000L, 10_000_000L);
    List<String> lines = Files.readAllLines(onlyLog());
    int gap = Iterables.indexOf(lines, line -> line.startsWith("[varve: "));
    int tail = lines.size() - gap - 1;
    assertThat(lines.subList(0, gap)).hasSizeGreaterThan(2000).isEqualTo(lines(0, gap));
    assertThat(lines.subList(gap + 1, lines.size())).isEqualTo(lines(39_000 - tail, 39_000));
    long dropped = lines(gap, 39_000 - tail).stream().mapToLong(line -> line.length() + 1).sum();
    assertThat(lines.get(gap))
        .isEqualTo("[varve: " + Sizes.format(dropped) + " of output left out]");
  }

  private static String flood(StepLog log) throws IOException {
    for (String line : lines(0, 39_000)) {
      log.write((line + "\n").getBytes(UTF_8));
    }
    throw new VarveException("exit code 1");
  }

  private static List<String> lines(int first, int end) {
    return IntStream.range(first, end).mapToObj(i -> i + PADDING).toList();
  }

  private Path onlyLog() throws IOException {
    return Iterables.getOnlyElement(MoreFiles.listFiles(root.toRealPath().resolve("logs")));
  }
}
