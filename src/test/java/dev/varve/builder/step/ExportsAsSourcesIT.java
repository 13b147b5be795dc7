package dev.varve.builder.step;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.PipIndex;
import dev.varve.testing.PipLayer;
import dev.varve.testing.TestRegistry;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What one layer builds, a later one installs. */
class ExportsAsSourcesIT {
  private static final String RECIPE =
      """
      layers:
        - %s
        - name: made
          sources: [project]
          run: |
            python3 -m pip wheel --no-deps --no-index --no-build-isolation -w dist .
            mkdir -p deb/DEBIAN deb/usr/share bin
            cp text deb/usr/share/note
            printf 'Package: note\\nVersion: 1\\nArchitecture: all\\nMaintainer: A\\nDescription: A\\n' >deb/DEBIAN/control
            dpkg-deb --build deb dist
            install text bin/tool
            touch /of-the-build
          export: [dist/*, bin]
        - {name: deb, sources: [{layer: made, into: debs}], packages: [debs/*.deb]}
        - name: app
          sources: [{layer: made}]
          pip: {packages: ["./*.whl"], index-url: "%s"}
          files: [{from: bin, to: /opt/bin}]
      """;
  private static final String SURVEY =
      "python3 -c 'import app, lib; print(app.VERSION, lib.VERSION)'; cat /usr/share/note /opt/bin/tool; test ! -e /of-the-build";

  @TempDir Path folder;

  private static Workdir machine(Path folder, PipIndex index, String text, String needs)
      throws IOException {
    Workdir workdir = Workdir.in(folder);
    for (Map.Entry<String, String> file :
        PipIndex.project("app", "[]", "[]", "open('text').read().strip()").entrySet()) {
      // A wheel holds the time, unless its members are given one.
      workdir.write(
          "project/" + file.getKey(),
          file.getValue()
              .replace("+ version + '\\n')", "+ version + '\\n" + needs + "')")
              .replace("import zipfile", "import time, zipfile\ntime.time = lambda: 1e9"));
    }
    workdir.write("project/text", text + "\n");
    workdir.image(RECIPE.formatted(PipLayer.yaml(), index.url("simple")));
    return workdir;
  }

  @Test
  void aLockPinsTheirDependenciesAndNotTheExportsThemselves() throws IOException {
    try (PipIndex index = new PipIndex()) {
      index.wheel("lib", "1.0", "");
      index.wheel("more", "1.0", "");
      String needsLib = "Requires-Dist: lib\\n";
      Workdir workdir = machine(folder.resolve("one"), index, "first", needsLib);
      workdir.varve("lock", workdir.path("image.yaml")).succeeded();
      index.wheel("lib", "2.0", "");
      assertThat(workdir.inImage(SURVEY, "--locked")).isEqualTo("first 1.0\nfirst\nfirst\n");

      machine(workdir.path(""), index, "second", needsLib);
      String cache = "--cache=" + TestRegistry.address() + "/" + UUID.randomUUID();
      assertThat(workdir.inImage(SURVEY, "--locked", cache))
          .isEqualTo("second 1.0\nsecond\nsecond\n");
      String digest = workdir.build("--locked", cache).digest();

      workdir.run("mv", "store", "earlier").succeeded();
      workdir.image(
          Files.readString(workdir.path("image.yaml")).replaceFirst("base: .*\n", "")
              + "    labels: {a: b}\n    check: ':'\n");
      assertThat(workdir.build("--locked", cache).built()).containsExactly("app");
      machine(workdir.path(""), index, "second", needsLib);
      assertThat(workdir.build("--locked", cache).digest()).isEqualTo(digest);

      machine(workdir.path(""), index, "third", needsLib + "Requires-Dist: more\\n");
      assertThat(workdir.build("--locked").failedWith(1))
          .contains("need a package that is not pinned", "more");
    }
  }

  @Test
  void theExportedDockerfileGivesTheSame() throws IOException {
    try (PipIndex index = new PipIndex()) {
      index.wheel("lib", "1.0", "");
      Workdir workdir = machine(folder, index, "text", "Requires-Dist: lib\\n");

      assertThat(workdir.inExportedImage(SURVEY)).isEqualTo("text 1.0\ntext\ntext\n");
    }
  }

  @Test
  void privateFilesStayPrivateAndNoNamesakeIsDropped() throws IOException {
    Workdir workdir = Workdir.in(folder);
    String layers =
        """
        layers:
          - {name: made, run: "mkdir -m 700 cpu gpu; echo 1 >cpu/key; echo 2 >gpu/key; chmod 600 */key", export: [%s]}
          - {name: app, files: [{from: {layer: made}, to: /opt}]}
        """;
    workdir.image(layers.formatted("cpu"));
    assertThat(workdir.inImage("stat -c %a /opt/cpu /opt/cpu/key")).isEqualTo("700\n600\n");

    workdir.image(layers.formatted("'*/key'"));
    assertThat(workdir.build().failedWith(1)).contains("made exports different files named key");
  }
}
