package dev.varve.input.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.InputException;
import dev.varve.VarveException;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.ImageConfig;
import dev.varve.format.oci.Manifest;
import dev.varve.format.oci.MediaTypes;
import dev.varve.format.oci.Platform;
import dev.varve.input.image.OciLayout;
import dev.varve.input.lock.LockFile;
import dev.varve.input.seen.Dependencies;
import dev.varve.recipe.Os;
import dev.varve.recipe.source.LocalSource;
import dev.varve.storage.net.Downloader;
import dev.varve.storage.store.Downloads;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LocalSourceTest extends Fixture {
  @Test
  void givesNormalisedEntriesBelowTheirFolder() throws IOException {
    sh("umask 077; mkdir -p app/empty; printf a >app/a; printf b >app/b; chmod 4700 app/b");
    sh("ln -s /outside app/link; mkfifo app/pipe");

    assertThat(
            lines(
                sources(OFFLINE)
                    .open(
                        new LocalSource(
                            temp.resolve("app"), Optional.empty(), true, List.of(), false, "x/y"))))
        .containsExactly(
            "/x/ 755",
            "/x/y/ 755",
            "/x/y/a 644 a",
            "/x/y/b 755 b",
            "/x/y/empty/ 755",
            "/x/y/link -> /outside");
  }

  @Test
  void takesOneFileUnderTheNameItWasGiven() throws IOException {
    sh("printf a >real; ln -s real named");

    assertThat(lines(open("named"))).containsExactly("/named 644 a");
    assertThatThrownBy(() -> open("missing")).isInstanceOf(InputException.class);
  }

  @Test
  void timeUmaskAndPlaceDoNotMatter() throws IOException {
    sh(
        "mkdir one; printf a >one/a; (umask 077; mkdir two; printf a >two/a); touch -d 2010-01-01 two/a");

    assertThat(open("one").identity()).isEqualTo(open("two").identity());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"chmod +x a", "printf z >a; touch -r b a", "ln -sf b a", "rm a", "rm a; mkdir a"})
  void aChangeShowsUnderItsPathAlone(String change) throws IOException {
    sh("mkdir app; cd app; printf b >b; cp -p b a");
    Map<String, String> before = open("app").identity();

    sh("cd app; " + change);

    Map<String, String> after = open("app").identity();
    assertThat(after.get("a")).isNotEqualTo(before.get("a"));
    assertThat(after.get("b")).isEqualTo(before.get("b"));
  }

  @Test
  void anExceptionReachesIntoAnIgnoredFolder() throws IOException {
    sh("mkdir -p app/build app/other; cd app; printf a | tee build/a.jar build/b.jar other/c top");

    SourceTree tree = open("app", "*", "!build/a.jar");

    assertThat(lines(tree)).containsExactly("/build/ 755", "/build/a.jar 644 a");
    assertThat(tree.identity()).containsOnlyKeys("build", "build/a.jar");
    assertThat(open("app", "*", "!**/c").identity()).containsOnlyKeys("other", "other/c");
  }

  @Test
  void theRecipeOverridesTheIgnoreFileWhichOverridesTheDefaults() throws IOException {
    sh("mkdir -p app/.git app/sub; cd app; touch .git/HEAD sub/.git a.o b.o");
    Files.writeString(
        temp.resolve("app/.varveignore"), "\uFEFF*.o\r\n# a comment\r\n.varveignore\r\n");

    assertThat(open("app").identity()).containsOnlyKeys("sub");
    assertThat(open("app", "!b.o", "!.git").identity())
        .containsOnlyKeys("sub", "b.o", ".git", ".git/HEAD");
  }

  @Test
  void whatVarveWritesIntoTheFolderLeavesItUnchanged() throws IOException {
    sh("touch image.yaml Chart.yaml; echo dependencies: >Chart.lock");
    Map<String, String> before = open(".").identity();

    Descriptor config =
        store.put(MediaTypes.CONFIG, ImageConfig.empty(Platform.LINUX_AMD64).bytes());
    OciLayout.write(
        temp.resolve("build/out"),
        List.of("x"),
        Manifest.image(config, List.of()),
        List.of(),
        store);
    new OwnFiles(temp.resolve("image.yaml"), Optional.of(temp.resolve("build/out")))
        .markOutput(List.of(temp));
    Os system = new Os("debian", "13", "trixie", List.of());
    new LockFile(
            new LockFile.BaseLock("x", null, system, List.of(), List.of()), null, new TreeMap<>())
        .write(temp.resolve("image.lock"));

    assertThat(open(".").identity())
        .isEqualTo(before)
        .containsOnlyKeys("image.yaml", "Chart.yaml", "Chart.lock");
  }

  @ParameterizedTest
  @ValueSource(strings = {"printf b >a", "printf longer >a", "rm a"})
  void aFileThatChangesAfterItWasListedFails(String change) throws IOException {
    sh("printf a >a");
    SourceTree tree = open("a");

    sh(change);

    assertThatThrownBy(() -> tree.into((entry, body) -> {}))
        .isInstanceOf(VarveException.class)
        .hasMessageContaining("/a changed while");
  }

  @ParameterizedTest
  @ValueSource(strings = {"POSIX", "C.UTF-8"})
  void namesKeepTheirBytesUnderAnyLocale(String locale) throws IOException {
    sh(
        """
        mkdir app; cd app
        touch $'\\xfe' $'\\xff' $'\\xc3\\xa4 %41+' $'a\\nb' '\\xfe'
        ln -s $'../\\xff//x/' link
        """);

    String printed =
        sh(
            "LC_ALL=%s '%s/bin/java' -cp '%s' %s"
                .formatted(
                    locale,
                    System.getProperty("java.home"),
                    System.getProperty("java.class.path"),
                    LocalSourceTest.class.getName()));
    sh("rm -r app");

    assertThat(printed.lines())
        .containsExactly(
            "5c786665:",
            "610a62:",
            "6c696e6b:2e2e2fff2f2f782f",
            "c3a4202534312b:",
            "fe:",
            "ff:",
            "6 paths");
  }

  /** Prints the names and link targets of the folder {@code app} in hex. */
  public static void main(String[] arguments) throws IOException {
    try (Store store = Store.open(Path.of("store"))) {
      SourceTree tree =
          new Sources(
                  store,
                  new Downloads(store, new Downloader(OFFLINE)),
                  OFFLINE,
                  null,
                  new OwnFiles(Path.of("image.yaml"), Optional.empty()),
                  new Dependencies(),
                  System.err::println)
              .open(new LocalSource(Path.of("app"), Optional.empty(), true, List.of(), false, ""));
      HexFormat hex = HexFormat.of();
      tree.into(
          (entry, body) ->
              System.out.println(
                  hex.formatHex(entry.name().bytes()) + ":" + hex.formatHex(entry.linkTarget())));
      System.out.println(tree.identity().size() + " paths");
    }
  }

  private SourceTree open(String path, String... ignore) throws IOException {
    return sources(OFFLINE)
        .open(
            new LocalSource(
                temp.resolve(path), Optional.empty(), true, List.of(ignore), false, ""));
  }
}
