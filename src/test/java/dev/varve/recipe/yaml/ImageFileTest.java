package dev.varve.recipe.yaml;

import static dev.varve.recipe.yaml.Recipes.layer;
import static dev.varve.recipe.yaml.Recipes.names;
import static dev.varve.recipe.yaml.Recipes.step;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.recipe.Action;
import dev.varve.recipe.Layer;
import dev.varve.recipe.Os;
import dev.varve.recipe.Recipe;
import dev.varve.recipe.source.Base;
import dev.varve.recipe.source.LocalSource;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ImageFileTest {
  private final Path folder;
  private final Recipes recipes;

  ImageFileTest(@TempDir Path folder) {
    this.folder = folder;
    this.recipes = new Recipes(folder);
  }

  @Test
  void readsEveryKindOfBase() {
    assertThat(BaseReader.parse("localhost:5000/a:1", folder))
        .isEqualTo(new Base.Registry("localhost:5000/a:1"));
    assertThat(BaseReader.parse("docker-daemon:a:1", folder)).isEqualTo(new Base.Daemon("a:1"));
    assertThat(BaseReader.parse("oci:out:v1", folder))
        .isEqualTo(new Base.Layout(folder.resolve("out"), Optional.of("v1")));
    assertThat(BaseReader.parse("docker-archive:a.tar", folder))
        .isEqualTo(new Base.Archive(folder.resolve("a.tar")));
    assertThat(BaseReader.parse("rootfs:a.tar", folder))
        .isEqualTo(new Base.Rootfs(folder.resolve("a.tar")));
    assertThat(BaseReader.parse("bootstrap:trixie", folder))
        .isEqualTo(new Base.Bootstrap("trixie", List.of("main")));
  }

  @Test
  void theCommandLineOverridesBaseAndTargets() throws IOException {
    Path file = recipes.write("a.yaml", "base: {rootfs: a.tar}\ntargets: gfx1030;gfx1100");
    ImageFile plain = ImageFile.read(file, Overrides.NONE);
    ImageFile changed =
        ImageFile.read(
            file, new Overrides(Optional.of("bootstrap:trixie"), Optional.of("GFX90A"), List.of()));

    assertThat(plain.base()).isEqualTo(new Base.Rootfs(folder.resolve("a.tar")));
    assertThat(plain.resolve(Optional.empty()).targets().names())
        .containsExactly("gfx1030", "gfx1100");
    assertThat(changed.system()).contains(Os.named("debian 13"));
    assertThat(changed.resolve(Optional.empty()).targets().names()).containsExactly("gfx90a");
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = " => ",
      quoteCharacter = '`',
      textBlock =
          """
          packages: gcc make => packages: {install: [gcc, make]}
          packages: {apt: [a], dnf: [b]} => packages: [a]
          packages: [a, {when: system.major < 13, then: [b, c]}] => packages: a
          hip: Yes => hip: {targets: gfx90a}
          hip: off => network: no
          sources: . => sources: [{path: ./, into: /src}]
          env: [A=b=c] => env: {A: b=c}
          command: sh -l => command: [sh, -l]
          paths: {PATH: '/a:/b'} => paths: {PATH: [/a, /b]}
          run: [a, b] => run: "a\\nb"
          cmake: true => cmake: {source: ., prefix: /usr/local}
          cmake: {options: [-DA=x;y]} => cmake: {options: {A: [x, y]}}
          needs: [absent?] => needs:
          """)
  void ordinarySpellingsGiveTheSameLayer(String one, String other) throws IOException {
    String head = "system: debian 13\ntargets: gfx90a\nlayers:\n  - name: a\n    ";

    assertThat(recipes.image(head + one)).isEqualTo(recipes.image(head + other));
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = " => ",
      quoteCharacter = '`',
      textBlock =
          """
          needs: [bsae] => needs 'bsae', which the image does not have; did you mean 'base'?
          needs: [a] => needs itself
          uses: rcom => did you mean 'rocm'?
          uses: ./nowhere.yaml => does not exist
          with: {x: 1} => unknown parameter 'x'
          parameters: {targets: x} => choose another name
          parameters: {a-b: 1, a_b: 2} => would both be $PARAM_A_B
          parameters: {a: {default: tset, choices: [test]}} => did you mean 'test'?
          run: echo ${{ x }} => $PARAM_NAME
          cases: [{when: false, evn: {}}] => did you mean 'env'?
          when: system.id == 'debian' => add a line like 'system: ubuntu 24.04'
          env: {PATH: '/x:$PATH'} => paths: {PATH: [FOLDER]}
          env: {A-B: x} => a variable name
          paths: {PATH: [/a, '']} => one folder
          command: a | b => write a list
          network: maybe => expected true or false
          size: big => is not a size
          memory: 4 => add a unit
          cores: all => physical, logical
          exclude: ['*.a'] => is not absolute
          exclude: ['/a['] => /a[
          hip: {targets: native} => native
          packages: [--force] => a package's name
          sources: [missing] => does not exist
          sources: [{path: ., into: ../x}] => leaves /src
          sources: [{path: ., commit: x}] => 'commit' does not go with 'path'
          sources: [{url: 'https://h/a.zip'}] => give the sha256
          sources: [{url: 'https://h/a.zip', sha256: 12}] => 64 hex digits
          sources: [{git: 'https://h/a', commit: v1}] => a tag or a branch goes in
          edits: [{files: a, find: b}] => needs 'replace'
          packages: {repositories: [{name: r, url: 'http://h', suite: s, key: {url: 'http://h/k', fingerprints: 1A693C5C}}]} => a full fingerprint
          each: [a/b, a-b] => give the name 'a/a-b'
          """)
  void namesTheLineOfAMistake(String line, String message) {
    recipes
        .refusal("layers:\n  - name: base\n  - name: a\n    " + line)
        .hasMessageContainingAll("image.yaml:4: ", message);
  }

  @Test
  void refusesWhatOnlyTheWholeImageShows() {
    recipes.refusal("layers: [{name: a, hip: true}]").hasMessageContaining("has no targets");
    recipes.refusal("layers: [{name: a}, {name: a}]").hasMessageContaining("is called 'a' too");
    recipes
        .refusal("layers: [{name: a, parameters: {x: {required: yes}}}]")
        .hasMessageContaining("'x' needs a value");
    recipes
        .refusal("system: fedora 40\nlayers: [{name: a, packages: {apt: x}}]")
        .hasMessageContaining("uses dnf");
    recipes
        .refusal("layers: [{name: app}]", "apq.x=1")
        .hasMessage("--set apq.x: unknown layer 'apq'; did you mean 'app'?");
    recipes
        .refusal("layers: [{name: app}]", "app.x=1")
        .hasMessageContaining("unknown parameter 'x'");
    recipes.refusal("", "x").hasMessageContaining("expected LAYER.PARAMETER=VALUE");
    recipes.refusal("extends: image.yaml").hasMessageContaining("leads back to this file");
    assertThatThrownBy(() -> Recipes.resolve(folder)).hasMessageContaining("found a folder");
  }

  @Test
  void parametersReachToolsAsText() throws IOException {
    String awkward = "a; \"b\" '$(c)' ${{ d }}";
    Recipe recipe =
        recipes.image(
            """
            parameters: {read: 1, unread: 2}
            layers:
              - name: a
                parameters: {text: x, list: [y], flag: {type: flag}}
                with: {flag: yes}
                autotools: {options: ["--x=${{ text }}", "${{ list }}"]}
                run: echo "$PARAM_READ"
            """,
            "a.text=" + awkward,
            "a.list=[p q, r]");

    assertThat(step(layer(recipe, "a"), Action.Autotools.class).options())
        .containsExactly("--x=" + awkward, "p q", "r");
    assertThat(layer(recipe, "a").parameters())
        .isEqualTo(Map.of("text", awkward, "list", "p q\nr", "flag", "true", "read", "1"));
  }

  @Test
  void pathsAreRelativeToTheFileThatWroteThem() throws IOException {
    recipes.write("app/sub/x", "");
    recipes.write("lib/own/x", "");
    recipes.write(
        "lib/part.yaml", "parameters: {dir: own}\nsources: [own, '${{ dir }}', '${{ dir }}/..']");
    String image = "layers: [{uses: lib/part.yaml, with: {dir: app/sub}}]";

    assertThat(paths(recipes.image(image)))
        .containsExactly(
            folder.resolve("lib/own"), folder.resolve("app/sub"), folder.resolve("app"));
    assertThat(paths(recipes.image(image, "part.dir=src")))
        .contains(Path.of("src").toAbsolutePath());
  }

  private static List<Path> paths(Recipe recipe) {
    return layer(recipe, "part").work().sources().stream()
        .map(source -> ((LocalSource) source).path())
        .toList();
  }

  @Test
  void casesAddToListsAndAnEntryReplacesThem() throws IOException {
    recipes.write(
        "part.yaml",
        """
        parameters: {v: 1}
        packages: [a]
        exclude: [/a]
        cmake: {options: {A: 1, B: 1}}
        cases:
          - {when: v >= 2, packages: [b], exclude: [/b], warning: "v is ${{ v }}"}
          - {when: v >= 3, error: too new}
        """);
    String image = "layers: [{uses: part.yaml, exclude: [/c], cmake: {options: {B: 2}}}]";
    Recipe recipe = recipes.image(image, "part.v=2");
    Layer part = layer(recipe, "part");

    assertThat(part.work().packages().orElseThrow().install()).containsExactly("a", "b");
    assertThat(part.output().exclude()).containsExactly("/c");
    assertThat(step(part, Action.CMake.class).options()).isEqualTo(Map.of("A", "1", "B", "2"));
    assertThat(recipe.warnings()).containsExactly("part: v is 2");
    recipes.refusal(image, "part.v=3").hasMessageEndingWith("image.yaml:1: part: too new");
  }

  @Test
  void repeatsSeeWhatShipsAboveThemButNotEachOther() throws IOException {
    Recipe recipe =
        recipes.image(
            """
            layers:
              - {name: lib}
              - {name: tool}
              - {name: off, when: false}
              - {name: py, each: [/bin/python3.9, b], parameters: {p: "-${{ item }}", q: 0}}
              - {name: last, needs: [py, off], build-needs: tool}
            """,
            "py.q=1",
            "py/b.q=2");

    assertThat(names(recipe)).containsExactly("lib", "tool", "py/bin-python3.9", "py/b", "last");
    assertThat(layer(recipe, "py/b").needs().layers()).contains(List.of("lib"));
    assertThat(layer(recipe, "py/b").parameters())
        .isEqualTo(Map.of("item", "b", "p", "-b", "q", "2"));
    assertThat(layer(recipe, "py/bin-python3.9").parameters()).containsEntry("q", "1");
    assertThat(layer(recipe, "last").needs().layers())
        .contains(List.of("py/bin-python3.9", "py/b"));
    assertThat(layer(recipe, "tool").needs().layers()).isEmpty();
  }

  @Test
  void extendingMergesSettingsAndOverridesLayersInPlace() throws IOException {
    recipes.write(
        "parent/p.yaml",
        """
        base: {bootstrap: trixie}
        parameters: {v: 1}
        env: {A: "${{ v }}", B: 1}
        paths: {PATH: /parent}
        layers:
          - {name: a, parameters: {x: 0, y: 0}, with: {x: 1, y: 1}}
          - {name: b}
        """);
    Recipe recipe =
        recipes.image(
            """
            extends: parent/p.yaml
            parameters: {v: 2}
            env: {B: $A/b}
            paths: {PATH: /child}
            layers: [{name: c}, {name: a, with: {y: 2}}, {name: b, when: no}]
            """);

    assertThat(names(recipe)).containsExactly("a", "c");
    assertThat(layer(recipe, "a").parameters()).isEqualTo(Map.of("x", "1", "y", "2"));
    assertThat(recipe.settings().env()).isEqualTo(Map.of("A", "2", "B", "$A/b"));
    assertThat(recipe.settings().paths()).containsEntry("PATH", List.of("/child", "/parent"));
    assertThat(recipe.warnings()).singleElement().asString().contains("not expanded");
  }
}
