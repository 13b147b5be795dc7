package dev.varve.storage.registry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.varve.testing.FaultyServer;
import dev.varve.testing.TestImage;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Pulling, pushing, caching and attesting, against an imitation of each hosted registry. */
class HostedRegistriesIT {
  private static final String RECIPE =
      """
     layers:
       - name: app
         caches: {history: /history}
         run: echo %s >>/history/lines; cat /history/lines
     """;

  @TempDir Path folder;
  private final String team = "team-" + UUID.randomUUID();
  private HostedRegistry registry;

  @AfterEach
  void stop() {
    registry.close();
  }

  @ParameterizedTest
  @EnumSource
  void anImageIsPushedAttestedAndPulledAsABase(Profile profile) throws IOException {
    Workdir first = machine(profile, "first");
    Path file = tinyImage(first);

    String digest =
        first.varve("build", file, "--push", name("app:1"), "--attest", "--json").digest();
    first.varve("build", file, "--push", name("app:1"), "--attest").succeeded();

    assertThat(registry.server.requests("PUT .*/manifests/"))
        .map(request -> new String(request.body(), UTF_8))
        .filteredOn(body -> body.contains("\"subject\"") && body.contains(digest))
        .hasSize(2);
    assertThat(registry.server.requests("PUT .*/manifests/sha256-"))
        .hasSize(profile.has(Profile.Manner.REFERRERS) ? 0 : 1);
    Workdir second = machine(profile, "second");
    second.write("image.yaml", "base: " + name("app:1") + "\nlayers: []\n");
    second.build().succeeded();
    registry.server.reset();
    second.build().succeeded();
    assertThat(registry.server.requests("GET .*/manifests/"))
        .as("what Docker Hub counts as pulls")
        .isEmpty();

    assertThat(second.varve("inspect", name("mistyped:1")).failedWith(1)).contains("mistyped");
    assertThat(registry.repositories).containsExactly(team + "/app");
  }

  @ParameterizedTest
  @EnumSource
  @Tag("long")
  void layersAndCacheMountsTravelThroughTheCache(Profile profile) throws IOException {
    String[] cache = {
      "--cache", name(profile, "cache"), "--cache-mounts", "--only", "app", "--json", "--verbose"
    };
    String log = "";
    for (String word : List.of("one", "two", "three")) {
      Workdir runner = machine(profile, "runner");
      Workdir.Outcome outcome = build(runner, RECIPE.formatted(word), cache);
      assertThat(outcome.built()).containsExactly("app");
      log = outcome.err();
    }

    assertThat(log).containsSubsequence("| one", "| two", "| three").doesNotContain("warning");
    Workdir fresh = machine(profile, "fresh");
    assertThat(build(fresh, RECIPE.formatted("two"), cache).built()).isEmpty();
    registry.server.reset();
    build(fresh, RECIPE.formatted("two"), cache).succeeded();
    assertThat(registry.server.requests("GET .*/manifests/"))
        .as("what Docker Hub counts as pulls")
        .isEmpty();
  }

  @Test
  void aLayerOfMoreBlobsThanGitLabAllowsIsCachedAllTheSame() throws IOException {
    String[] cache = {
      "--cache", name(Profile.GITLAB, "cache"), "--max-layer-size", "1MB", "--only", "app", "--json"
    };
    String recipe =
        "layers: [{name: app, run: 'for i in {1..210}; do yes $i | head -c 900000 >/file$i || true; done'}]";

    assertThat(build(machine(Profile.GITLAB, "first"), recipe, cache).built())
        .containsExactly("app");
    assertThat(registry.server.requests("PUT .*/blobs/")).hasSizeGreaterThan(200);
    assertThat(build(machine(Profile.GITLAB, "second"), recipe, cache).built()).isEmpty();
  }

  @Test
  void aCacheThatTakesNoWritesIsReportedBeforeTheFirstStep() throws IOException {
    Workdir runner = machine(Profile.GITLAB, "runner");
    registry.readOnly = true;

    assertThat(
            build(runner, RECIPE.formatted("one"), "--cache", name("cache"), "--only", "app").err())
        .containsSubsequence("takes no writes", "[app] building");
  }

  @Test
  void aRefusalsDetailIsShown() throws IOException {
    Workdir runner = machine(Profile.ECR, "runner");
    runner.varve("build", tinyImage(runner), "--push", name("app:1")).succeeded();

    assertThat(
            runner
                .varve("build", tinyImage(runner), "--push", name("app:1"), "--targets", "gfx90a")
                .failedWith(1))
        .contains("cannot be overwritten", "immutable");
  }

  @Test
  void aPasswordThatExpiresDuringAPushIsReadAgain() throws IOException {
    Workdir runner = machine(Profile.ECR, "runner");
    registry.server.on(
        "PUT .*/manifests/",
        1,
        (request, normal) -> {
          registry.password = "second";
          logIn(runner);
          return normal.get();
        });

    runner.varve("build", tinyImage(runner), "--push", name("app:1")).succeeded();

    assertThat(registry.server.requests("PUT .*/manifests/")).hasSize(2);
  }

  /** The link is so slow that only two uploads at once end within ghcr.io's ten minutes. */
  @Test
  void uploadsThatTimeOutTogetherGoFewerAtOnce() throws IOException {
    Workdir runner = machine(Profile.GHCR, "runner");
    TestImage image = new TestImage();
    for (int layer = 0; layer < 6; layer++) {
      image.layer(TestImage.file("file" + layer, "text"));
    }
    Path layout = image.write(runner.path("layout"));
    AtomicInteger sharing = new AtomicInteger();
    registry.server.on(
        "PUT .*/blobs/",
        Integer.MAX_VALUE,
        (request, normal) -> {
          int atStart = sharing.incrementAndGet();
          Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(300));
          return Math.max(atStart, sharing.getAndDecrement()) > 2
              ? FaultyServer.Response.LOST
              : normal.get();
        });

    runner.varve("push", layout, name("app:1")).succeeded();

    assertThat(registry.server.requests("PUT .*/blobs/")).hasSizeBetween(8, 20);
  }

  private Workdir machine(Profile profile, String name) throws IOException {
    start(profile);
    Workdir workdir = Workdir.in(Files.createTempDirectory(folder, name));
    logIn(workdir);
    return workdir;
  }

  private void start(Profile profile) throws IOException {
    if (registry == null) {
      registry = new HostedRegistry(profile);
    }
  }

  private void logIn(Workdir workdir) {
    try {
      workdir.write(
          "docker/config.json",
          "{\"auths\": {\"%s\": {\"username\": \"user\", \"password\": \"%s\"}}}"
              .formatted(registry.server.address(), registry.password));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Workdir.Outcome build(Workdir workdir, String recipe, String... options)
      throws IOException {
    return workdir.varve(
        Stream.concat(Stream.of("build", workdir.image(recipe)), Stream.of(options)).toArray());
  }

  private static Path tinyImage(Workdir workdir) throws IOException {
    workdir.write("root/etc/os-release", "ID=debian\n");
    workdir.run("tar", "-cf", "base.tar", "-C", "root", ".").succeeded();
    return workdir.write("image.yaml", "base: {rootfs: base.tar}\nlayers: []\n");
  }

  private String name(Profile profile, String repository) throws IOException {
    start(profile);
    return name(repository);
  }

  private String name(String repository) {
    return registry.server.address() + "/" + team + "/" + repository;
  }
}
