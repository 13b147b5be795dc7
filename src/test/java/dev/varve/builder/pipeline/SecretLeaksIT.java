package dev.varve.builder.pipeline;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.compress.Codec;
import dev.varve.testing.FaultyRegistry;
import dev.varve.testing.FaultyServer;
import dev.varve.testing.Workdir;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Where a secret is looked for, and what is left once one is found. */
class SecretLeaksIT {
  private static final String SECRET = "hunter2hunter2";

  private Workdir workdir;

  @BeforeEach
  void open(@TempDir Path folder) throws IOException {
    workdir = Workdir.in(folder);
  }

  private Workdir.Outcome build(String script, Object... options) throws IOException {
    workdir.environment().put("TOKEN", SECRET);
    workdir.image(
        "layers: [{name: a, secrets: [token], caches: {memo: /memo}, run: 'S=$(cat /run/secrets/token); "
            + script
            + "'}]");
    return workdir.build(
        Stream.concat(Stream.of("--secret", "token=env:TOKEN"), Stream.of(options)).toArray());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ln -s /x/$S /link",
        "mkdir -p /opt/$S/a",
        "touch /f && setfattr -n user.a -v $S /f"
      })
  void aSecretAnywhereInAnEntryIsRefused(String script) throws IOException {
    assertThat(build(script).failedWith(1)).contains("the secret 'token'").doesNotContain(SECRET);
  }

  @Test
  void aCacheMountThatHoldsASecretIsNotUploaded() throws IOException {
    try (FaultyRegistry registry = new FaultyRegistry()) {
      String cache = registry.address() + "/cache";

      assertThat(build("echo $S >/memo/netrc", "--cache", cache, "--cache-mounts").failedWith(1))
          .contains("the secret 'token' into /memo/netrc");

      for (FaultyServer.Request upload :
          registry.server().requests("^(PUT|PATCH|POST) .*/blobs/")) {
        try (InputStream in = Codec.decompress(new ByteArrayInputStream(upload.body()))) {
          assertThat(new String(in.readAllBytes(), ISO_8859_1)).doesNotContain(SECRET);
        }
      }
      build("[ ! -e /memo/netrc ]", "--cache", cache, "--cache-mounts").succeeded();
    }
  }

  @Test
  void theContainerThatHoldsASecretIsNotKeptForAShell() throws IOException {
    workdir.environment().remove("CI");
    build("echo $S >/leak").failedWith(1);

    Workdir.Outcome shell =
        workdir.run(
            workdir.process(
                List.of(),
                "shell",
                "image.yaml",
                "a",
                "--secret",
                "token=env:TOKEN",
                "--",
                "ls",
                "/"));

    assertThat(shell.succeeded().out().lines()).contains("src").doesNotContain("leak");
  }

  @Test
  void aSecretThatOneLayerLeavesInAMountDoesNotShipInAnother() throws IOException {
    workdir.environment().put("TOKEN", SECRET);
    workdir.image(
        """
        layers:
          - {name: a, secrets: [token], caches: {memo: /memo}, run: cp /run/secrets/token /memo/netrc}
          - {name: b, caches: {memo: /memo}, run: cp -r /memo /copy}
        """);

    assertThat(workdir.inImage("ls /copy", "--secret", "token=env:TOKEN")).isEmpty();
  }

  @Test
  void everyLayerIsSearchedForEverySecretAndPassword() throws IOException {
    workdir.environment().put("TOKEN", SECRET);
    workdir.write("app/netrc", "password " + SECRET);
    workdir.image("layers: [{name: a, sources: [app], run: cp netrc /}]");
    assertThat(workdir.build("--secret", "token=env:TOKEN").failedWith(1))
        .contains("the secret 'token' into /netrc");

    workdir.image(
        "layers: [{name: a, build-env: {INDEX: 'https://ci:%s@example.org'}, run: echo $INDEX >/pip.conf}]"
            .formatted(SECRET));
    assertThat(workdir.build().failedWith(1))
        .contains("the password of", "/pip.conf")
        .doesNotContain(SECRET);

    String layer =
        "layers: [{name: a, build-env: {REPOSITORY: 'https://%s@example.org/contosoltd'}, run: echo %s >/file}]";
    workdir.image(layer.formatted(SECRET + ":x-oauth-basic", SECRET));
    workdir.build().failedWith(1);
    workdir.image(layer.formatted("contosoltd", "Copyright contosoltd"));
    workdir.build().succeeded();
  }

  @Test
  void aDockerignoreIsFollowedAndAPrivateFileStaysPrivate() throws IOException {
    workdir.write(".dockerignore", "app\r\n!**/.gitkeep\r\n**/.env\r\n");
    workdir.write("app/.env", "TOKEN=1");
    workdir.write("app/key", "private");
    workdir.write("app/public", "public");
    workdir
        .run("bash", "-ec", "chmod 700 app; chmod 644 app/public; chmod 600 app/key")
        .succeeded();
    workdir.image("layers: [{name: a, sources: [app], run: cp -a . /app}]");

    assertThat(workdir.inImage("cd /app; stat -c '%n %a' $(ls -A)"))
        .isEqualTo("key 600\npublic 644\n");
    workdir.image("layers: [{name: a, sources: [{path: app, ignore-file: none}], run: cp .env /}]");
    workdir.build().succeeded();
  }
}
