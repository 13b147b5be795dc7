package dev.varve.recipe.yaml;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MistakesTest {
  @TempDir Path folder;

  @Test
  void allAreToldInOneRunAndNoneThatOnlyFollowsFromAnother() {
    new Recipes(folder)
        .refusal(
            """
        targets: [gfx90a]
        entrypiont: [app]
        layers:
          - uses: toolchian
          - name: app
            hip: true
            needs: [toolchian, nothing]
            sources: [{url: "https://example.org/a.tgz", sha256: 12}]
            cmake:
              prefx: /opt
              build-folder: ../out
          - {name: last, needs: [app], workdir: here, expose: [http]}
        """)
        .hasMessageStartingWith("8 mistakes:")
        .hasMessageContainingAll(
            ":2: unknown key 'entrypiont'",
            ":4: no built-in",
            "needs 'nothing'",
            ":8: expected a SHA-256",
            ":10: unknown key 'prefx'",
            ":11: '../out' leaves",
            "found 'here'",
            "found 'http'");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "layers:\n  - name: a\n    run:\u00a0make\n    hip: true",
        "layers:\n  - name: a\n    run:\u202fmake",
        "layers:\n  # a\n  - name:\u00a0a\n    run: make",
        "layers:\n  # a\n  - name:\u00a0a",
        "layers:\n  - cmake\n  -\u00a0toolchain"
      })
  void aNoBreakSpaceIsNamed(String text) {
    new Recipes(folder).refusal(text).hasMessageContaining("image.yaml:3: a no-break space");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      {name: b, sources: [{layer: a}]} | exports nothing
      {name: b, sources: [{layer: c}]} | which the image does not have
      {name: b, files: [{from: image.yaml, to: etc}]} | expected an absolute path
      {name: b, files: [{from: image.yaml, to: /a, mode: rw}]} | a mode such as
      {name: b, pip: {packages: [numpy], requirements: [uv.lock]}} | as it stands
      {name: b, pip: {packages: [numpy], extras: [gpu]}} | go with a pylock.toml
      {name: b, conda: image.yaml} | no environment.yml
      {name: b, sources: [{git: "https://example.org/a", commit: v1.0}]} | a commit's hash
      """)
  void aMistakenLayerIsRefused(String layer, String message) {
    new Recipes(folder)
        .refusal("layers: [{name: a, run: make}, " + layer + "]")
        .hasMessageContaining(message);
  }
}
