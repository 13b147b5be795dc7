package dev.varve.tool.prune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.varve.InputException;
import dev.varve.tool.prune.Pruner.Item;
import dev.varve.tool.prune.Pruner.Outcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PrunerTest {
  @TempDir Path folder;
  private Path root;
  private HostRoot host;
  private Spared spared;

  @BeforeEach
  void makeRoot() throws IOException {
    root = Files.createDirectory(folder.toRealPath().resolve("root"));
    host = HostRoot.permit(root, Map.of(), false);
    spared = new Spared(host, Mounts.current());
  }

  @Test
  void listsTheLargestFirstAndChangesNothing() throws IOException {
    Path small = write("usr/local/julia1.11/bin/julia", 10);
    Path large = write("usr/share/dotnet/sdk/a.dll", 500);
    write("usr/share/doc/README", 9000);

    Pruner.Report report = pruner().preview(OptionalLong.empty());

    assertThat(report.items())
        .extracting(item -> root.relativize(item.path()).toString(), Item::size, Item::outcome)
        .containsExactly(
            tuple("usr/share/dotnet", 500L, Outcome.WOULD_REMOVE),
            tuple("usr/local/julia1.11", 10L, Outcome.WOULD_REMOVE));
    assertThat(report.freeAfter() - report.freeBefore()).isEqualTo(510);
    assertThat(List.of(small, large)).allMatch(Files::exists);
  }

  @Test
  void removesWhatIsListedAndNothingElse() throws IOException {
    write("opt/hostedtoolcache/go/1.24/go", 1);
    write("opt/mine/sub/file", 1);
    Path python = write("opt/hostedtoolcache/Python/3.12/python", 1);
    Path list =
        Files.writeString(folder.resolve("list"), "# mine\r\n\r\n/opt/mi?e\r\nopt/mine/sub\r\n");

    assertThat(prune(pruner(list), OptionalLong.empty()))
        .containsExactly(Outcome.REMOVED, Outcome.REMOVED);
    assertThat(root.resolve("opt/hostedtoolcache/go")).doesNotExist();
    assertThat(root.resolve("opt/mine")).doesNotExist();
    assertThat(python).exists();
  }

  @Test
  void stopsWhenEnoughIsFree() throws IOException {
    Path file = write("opt/az/file", 1);

    assertThat(prune(pruner(), OptionalLong.of(1))).containsExactly(Outcome.NOT_NEEDED);
    assertThat(file).exists();
    assertThat(prune(pruner(), OptionalLong.of(Long.MAX_VALUE))).containsExactly(Outcome.REMOVED);
  }

  @Test
  void followsNoSymlink() throws IOException {
    Path outside = write("../outside/share/dotnet/precious", 1);
    write("opt/az/file", 1);
    Files.createSymbolicLink(root.resolve("usr"), folder.resolve("outside"));
    Files.createSymbolicLink(root.resolve("opt/google"), outside.getParent());
    Files.createSymbolicLink(root.resolve("opt/az/link"), outside.getParent());

    assertThat(prune(pruner(), OptionalLong.empty()))
        .containsExactly(Outcome.REMOVED, Outcome.REMOVED);
    assertThat(root.resolve("opt")).isEmptyDirectory();
    assertThat(outside).exists();
  }

  @Test
  void crossesNoMountEvenOfTheSameDevice() throws IOException {
    Path inside = write("opt/az/my data/file", 1);
    Path beyond = write("usr/share/dotnet/file", 1);
    Path beside = write("opt/az/other/file", 1);
    String table =
        "1 0 8:1 / / rw\n2 1 8:1 /x ROOT rw\n3 2 8:1 /y ROOT/opt/az/my\\040data rw\n4 2 8:1 /z ROOT/usr rw\n";
    spared = new Spared(host, Mounts.parse(table.replace("ROOT", root.toString())));

    assertThat(prune(pruner(), OptionalLong.empty()))
        .containsExactly(Outcome.REMOVED, Outcome.SPARED);
    assertThat(List.of(inside, beyond)).allMatch(Files::exists);
    assertThat(beside).doesNotExist();
  }

  @Test
  void sparesAJvmWithTheLinksThatLeadToItButNotItsSiblings() throws IOException {
    Path running = write("usr/lib/jvm/temurin-17/bin/java", 1);
    Path other = write("usr/lib/jvm/temurin-8/bin/java", 1);
    Path home =
        Files.createSymbolicLink(root.resolve("usr/lib/jvm/default"), Path.of("temurin-17"));
    spared.inUse(home, "JAVA_HOME").inUse(folder, "the workspace");

    prune(pruner(), OptionalLong.empty());

    assertThat(home.resolve("bin/java")).exists();
    assertThat(running).exists();
    assertThat(other).doesNotExist();
  }

  @Test
  void keepsAPathAsTheHostOrAsThisProcessSpellsIt() throws IOException {
    write("opt/az/file", 1);
    write("opt/google/file", 1);
    write("opt/microsoft/file", 1);
    spared.keep(Path.of("/opt/az")).keep(Path.of("opt/google")).keep(root.resolve("opt/microsoft"));

    assertThat(prune(pruner(), OptionalLong.empty())).hasSize(3).containsOnly(Outcome.SPARED);
  }

  @ParameterizedTest
  @ValueSource(strings = {"/", "*", "*/lib", "../x", "opt/../..", "opt/.", "opt/[a"})
  void refusesADangerousOrBrokenLine(String line) throws IOException {
    Path list = Files.writeString(folder.resolve("list"), "opt/fine\n" + line);

    assertThatThrownBy(() -> PruneList.with(List.of(list)))
        .isInstanceOf(InputException.class)
        .hasMessageStartingWith(list + ":2: ");
  }

  private Path write(String path, int size) throws IOException {
    Path file = root.resolve(path).normalize();
    Files.createDirectories(file.getParent());
    return Files.write(file, new byte[size]);
  }

  private Pruner pruner(Path... lists) throws IOException {
    return new Pruner(host, PruneList.with(List.of(lists)), spared);
  }

  private static List<Outcome> prune(Pruner pruner, OptionalLong free) throws IOException {
    Remover none =
        tree -> {
          throw new IOException("no rights to " + tree);
        };
    return pruner.prune(free, none, item -> {}).items().stream().map(Item::outcome).toList();
  }
}
