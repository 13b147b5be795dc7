package dev.varve.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.Varve;
import dev.varve.format.oci.Digest;
import dev.varve.input.lock.LockFile;
import dev.varve.storage.net.PrivateServer;
import dev.varve.storage.store.Store;
import dev.varve.testing.FaultyServer;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Credentials in URLs, in the commands that need no engine. */
class UrlCredentialsTest {
  private static final String EVERYWHERE =
      """
      parameters: {server: {required: true}}
      layers:
        - name: app
          parameters: {url: {default: "${{ server }}/x"}}
          build-env: {PROXY: "${{ server }}"}
          packages:
            install: [tool]
            repositories:
              - name: vendor
                url: ${{ server }}/apt
                suite: stable
                key: {url: "${{ server }}/key", fingerprints: 0123456789ABCDEF0123456789ABCDEF01234567}
          edits: [{files: a, find: b, replace: "${{ server }}"}]
          pip:
            packages: ["wheel @ ${{ server }}/wheel.whl"]
            index-url: ${{ server }}/simple
            extra-index-urls: ["${{ server }}/more"]
          cmake: {options: {URL: "${{ server }}"}}
          autotools: {options: ["--with-url=${{ server }}"]}
          sources:
            - {url: "${{ server }}/a.tar", sha256: %s}
            - {git: "${{ server }}", commit: %s}
      """
          .formatted("a".repeat(64), "b".repeat(40));

  private Workdir box;

  @BeforeEach
  void open(@TempDir Path folder) throws IOException {
    box = Workdir.withoutEngine(folder);
    box.write("root/etc/os-release", "ID=debian\nVERSION_ID=13\nVERSION_CODENAME=trixie\n");
    box.run("tar", "-cf", "base.tar", "--mtime=@0", "-C", "root", ".").succeeded();
    box.varve("lock", image("layers: []")).succeeded();
  }

  private Path image(String yaml) throws IOException {
    return box.write("image.yaml", "base: {rootfs: base.tar}\n" + yaml);
  }

  private Workdir.Outcome plan(String yaml, String server) throws IOException {
    return box.varve("plan", image(yaml), "--json", "--set", "server=" + server);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "me:s3cret",
        "s3cret",
        "me:p@s3cret:x",
        "me:a/s3cret",
        "me:%2Fs3cret",
        "me:'s3cret\""
      })
  void aPlanAndItsKeysAreThoseOfTheUrlWithoutCredentials(String credentials) throws IOException {
    Workdir.Outcome plan = plan(EVERYWHERE, "https://" + credentials + "@a.test");

    assertThat(plan.layer("app").path("key").asText()).isNotEmpty();
    assertThat(plan.layer("app")).isEqualTo(plan(EVERYWHERE, "https://a.test").layer("app"));
    assertThat(plan.out() + plan.err()).doesNotContain("s3cret");
  }

  @Test
  void onlyLiteralCredentialsAreRemovedFromAScript() throws IOException {
    String kept =
        "curl https://me:$TOKEN@a.test; printf 'https://%s:%s@a.test'; git clone ssh://git@a.test";
    Path file = image("layers:\n- name: app\n  run: |\n    curl https://me:s3cret@a.test; " + kept);

    assertThat(box.varve("plan", file, "--json").layer("app").path("script").asText())
        .contains("curl https://a.test; " + kept);
  }

  @Test
  void aLockHasNoCredentialsAndSurvivesANewPassword() throws IOException {
    Path file = image("layers: [{name: app, parameters: {url: {}}, run: make}]");
    box.varve("lock", file, "--set", "app.url=https://me:s3cret@a.test/x").succeeded();

    assertThat(box.path("image.lock")).content().contains("url: https://a.test/x");
    box.varve("plan", file, "--locked", "--set", "app.url=https://me:new@a.test/x").succeeded();
    assertThat(
            box.varve("plan", file, "--locked", "--set", "app.url=https://me:s3cret@b.test/x")
                .failedWith(1))
        .contains("parameter url is 'https://b.test/x', but 'https://a.test/x' is locked");
  }

  @Test
  void anOlderLockWithCredentialsHoldsUntilLockRemovesThem() throws IOException {
    Path file = olderProject();
    box.varve("plan", file, "--locked").succeeded();
    assertThat(box.varve("lock", file, "--offline").succeeded().out()).isEmpty();

    assertThat(box.path("image.lock")).content().contains("tool_1.0").doesNotContain("s3cret");
    box.write("image.yaml", resource("credentials.yaml").replace("s3cret", "new"));
    box.varve("plan", file, "--locked").succeeded();
  }

  @Test
  void urlsWithoutCredentialsKeepTheirKeyAndTheirLockEntry() throws IOException {
    Path file = olderProject();
    LockFile before = LockFile.read(box.path("image.lock")).orElseThrow();
    box.varve("lock", file, "--offline").succeeded();

    assertThat(LockFile.read(box.path("image.lock")).orElseThrow().layers().get("plain"))
        .isEqualTo(before.layers().get("plain"));
    assertThat(box.varve("plan", file, "--json").layer("plain").path("key").asText())
        .isEqualTo("sha256:c71e88e9cc024974bf15d284fd1a41cbbaed9663e3a9b8a78a7fe961989f3a28");
  }

  @Test
  void aMirrorServesAUrlWithCredentialsAndDoesNotGetThem() throws IOException {
    Path file =
        image(
            "layers: [{name: app, sources: [{url: 'http://me:s3cret@127.0.0.1:1/file', sha256: %s}]}]"
                .formatted(Digest.of("").hex()));
    try (FaultyServer mirror = new FaultyServer(request -> FaultyServer.Response.of(200))) {
      box.varve(
              "export-dockerfile",
              file,
              "-o",
              box.path("context"),
              "--mirror=http://127.0.0.1:1=" + mirror.url(""))
          .succeeded();

      assertThat(mirror.requests("GET /file"))
          .extracting(request -> request.header("Authorization"))
          .containsExactly("");
    }
  }

  @Test
  void aPlanSaysThatAVariableShipsWithoutCredentials() throws IOException {
    assertThat(
            plan(
                    "parameters: {server: {}}\nenv: {INDEX: '${{ server }}'}\nlayers: []",
                    "https://s3cret@a.test")
                .json()
                .path("warnings")
                .toString())
        .contains("the image gets INDEX without the credentials");
  }

  @Test
  void aReasonQuotesNoCredentialsFromAnOlderNote() throws IOException {
    Path file = image("layers: [{name: app, parameters: {url: {}}, run: make}]");
    try (Store store = Store.open(box.path("store"))) {
      store.putNote(
          "layer app of " + box.path("image.lock"),
          """
          {"key": {"format": 1, "inputs": {"parameter url": "https://me:s3cret@a.test"}, "needs": []},
           "size": 1, "stored": 1}
          """
              .getBytes(ISO_8859_1));
    }

    assertThat(box.varve("plan", file, "--set", "app.url=https://s3cret@b.test").succeeded().out())
        .contains("parameter url changed from 'https://a.test' to 'https://b.test'");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "https://me:s3cret@a.test/image",
        "docker://me:s3cret@a.test/image",
        "me:s3cret@a.test/image:1",
        "me:p/s3cret'@a.test",
        "s3cret@a.test/image",
        "docker-daemon:me:s3cret@a.test/image",
        "rootfs:https://me:s3cret@a.test/root.tar"
      })
  void aBaseWithCredentialsIsRefusedWithoutShowingThem(String base) throws IOException {
    assertThat(box.varve("plan", image("layers: []"), "--debug", "--base", base).failedWith(2))
        .contains("a.test", "docker login")
        .doesNotContain("s3cret");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "sources: [{url: 'https://me:s3cret@a.test/x'}]",
        "pip: {packages: [x], index-url: 'https://me:s3cret two@a.test/x'}",
        "pip: {packages: [x], index-url: 'htps://me:s3cret@a.test/x'}",
        "parameters: {url: {default: 'https://me:s3cret@a.test/x', choices: [a]}}"
      })
  void anErrorInARecipeShowsNoCredentials(String keys) throws IOException {
    assertThat(box.varve("plan", image("layers: [{name: app, " + keys + "}]")).failedWith(2))
        .contains("a.test/x")
        .doesNotContain("s3cret");
  }

  @ParameterizedTest
  @CsvSource({"s3cret, s3cret:", "me:p@s3cret, me:p@s3cret", "me:a/s3cret\"#, me:a/s3cret\"#"})
  void sourcesAreFetchedWithCredentialsAndExportedWithout(String written, String sent)
      throws IOException {
    box.write("served/file", "content");
    String commit =
        box.run(
                "bash",
                "-euc",
                """
                export HOME=$PWD; git init -q served/git; cd served/git; touch a; git add a
                git -c user.name=Test -c user.email=test@a.test commit -qm a
                git update-server-info; git rev-parse HEAD
                """)
            .succeeded()
            .out();
    Path file =
        image(
            """
            parameters: {server: {}}
            labels: {source: "${{ server }}"}
            env: {INDEX: "${{ server }}"}
            layers:
              - name: app
                sources:
                  - {url: "${{ server }}/file", sha256: %s}
                  - {git: "${{ server }}/git/.git", commit: "%s"}
            """
                .formatted(Digest.of("content").hex(), commit.strip()));
    try (PrivateServer server = new PrivateServer(box.path("served").toUri().toString())) {
      server.require(sent);
      box.varve(
              "export-dockerfile",
              file,
              "-o",
              box.path("context"),
              "--set",
              "server=" + server.url(written))
          .succeeded();

      assertThat(box.path("context/Dockerfile"))
          .content()
          .contains("ENV INDEX=" + server.url(), "LABEL source=" + server.url())
          .doesNotContain("--mount");
    }
    try (Stream<Path> files = Files.walk(box.path("context"))) {
      assertThat(files.filter(Files::isRegularFile))
          .allSatisfy(path -> assertThat(path).content(ISO_8859_1).doesNotContain("s3cret"));
    }
  }

  private Path olderProject() throws IOException {
    Files.write(box.path("empty.tar"), new byte[1024]);
    box.write("image.lock", resource("credentials.lock"));
    return box.write("image.yaml", resource("credentials.yaml"));
  }

  private static String resource(String name) {
    return Varve.resource(UrlCredentialsTest.class, name);
  }
}
