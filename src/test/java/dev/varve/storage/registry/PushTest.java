package dev.varve.storage.registry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.InputException;
import dev.varve.format.oci.BlobSource;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.DigestMismatchException;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.Manifest;
import dev.varve.format.oci.MediaTypes;
import dev.varve.input.image.PushProgress;
import dev.varve.storage.net.Mirrors;
import dev.varve.storage.net.Network;
import dev.varve.storage.net.RetryPolicy;
import dev.varve.testing.FaultyRegistry;
import dev.varve.testing.FaultyServer;
import dev.varve.testing.FaultyServer.Response;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PushTest extends RegistryFixture {
  private static final BlobSource UNREAD =
      blob -> {
        throw new AssertionError("read " + blob.digest());
      };

  private Transfer pushLayer(Repository to) throws IOException {
    return to.push(sample.layer(), sample, Optional.empty(), bytes -> {});
  }

  private Transfer mountLayer(BlobSource from) throws IOException {
    return repository("app")
        .push(sample.layer(), from, Optional.of(Reference.parse(name("cache"))), bytes -> {});
  }

  @Test
  void severalTagsAndRepositoriesCostOneUploadOfEachBlob() throws IOException {
    useTokens();

    sample.push(registries(), name("app:v1"), name("app:latest"), name("other:v1"));

    assertThat(registry.manifest("app", "v1")).isPresent();
    assertThat(registry.manifest("app", "latest")).isPresent();
    assertThat(registry.manifest("other", "v1")).isPresent();
    assertThat(server.requests("PATCH")).hasSize(sample.manifest().blobs().size());
    assertThat(warnings).isEmpty();
  }

  @Test
  void pushingAgainWritesNothing() throws IOException {
    sample.storeIn(registry, "app", "v1");

    sample.push(registries(), name("app:v1"));

    assertThat(server.requests("^(POST|PATCH|PUT)")).isEmpty();
    assertThat(server.bytesMoved()).isZero();
  }

  @Test
  void aManifestArrivesByteForByte() throws IOException {
    byte[] odd =
        "{ \"schemaVersion\" : 2,\n\t\"manifests\":[], \"x\":\"ä😀\\u00e4\" }\n".getBytes(UTF_8);

    repository("app").push(Manifest.parse(odd, "odd"), "v1");

    assertThat(registry.manifest("app", "v1").orElseThrow().bytes()).isEqualTo(odd);
  }

  @Test
  void warnsOfARegistryThatRewritesAManifest() throws IOException {
    String other = Digest.of("x").toString();
    server.always("PUT .*manifests", Response.of(201).with("Docker-Content-Digest", other));

    sample.push(registries(), name("app:v1"));

    assertThat(warnings)
        .singleElement()
        .asString()
        .contains(other, sample.manifest().digest().toString());
  }

  @Test
  void anUploadGoesOnAtItsLocationWithTheRegistrysOwnScheme() throws IOException {
    String query = "_state=a%2Bb%3D&x=1+2";
    server.on(
        "PATCH",
        1,
        (request, normal) ->
            normal
                .get()
                .with("Location", "https://" + server.address() + request.uri() + "?" + query));

    pushLayer(repository("app"));

    assertThat(server.requests("PUT").get(0).uri().getRawQuery())
        .isEqualTo(query + "&digest=" + sample.layer().digest());
  }

  @Test
  void anUploadWithoutALocationFailsAtOnce() {
    server.always("POST", Response.of(202));

    assertThatThrownBy(() -> pushLayer(repository("app"))).hasMessageContaining("Location");
    assertThat(server.requests("POST")).hasSize(1);
  }

  @Test
  void refusesToPushUnderAnotherDigest() {
    assertThatThrownBy(() -> repository("app").push(sample.manifest(), Digest.of("x").toString()))
        .isInstanceOf(InputException.class);
  }

  @ParameterizedTest
  @CsvSource({"POST, 1", "PATCH, 2", "PUT, 1"})
  void aTokenThatExpiresIsReplacedAndFinishedBlobsStay(String method, int bodies)
      throws IOException {
    useTokens();
    Repository repository = repository("app");
    repository.push(sample.manifest().layers().get(1), sample, Optional.empty(), bytes -> {});
    server.reset();
    server.on(
        method,
        1,
        (request, normal) -> {
          registry.expireTokens();
          return normal.get();
        });

    assertThat(pushLayer(repository)).isEqualTo(Transfer.UPLOADED);
    assertThat(
            repository.push(
                sample.manifest().layers().get(1), UNREAD, Optional.empty(), bytes -> {}))
        .isEqualTo(Transfer.PRESENT);
    assertThat(server.requests("/token")).hasSize(1);
    assertThat(server.bytesReceived()).isEqualTo((long) bodies * Sample.LAYER_SIZE);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aBodyWhoseReplyIsLostOrLateGoesToANewUpload(boolean lost) throws IOException {
    RetryPolicy hasty = new RetryPolicy(8, Duration.ofMillis(1), Duration.ofMillis(600));
    Registries registries =
        registries(new Network(Mirrors.NONE, Map.of(), List.of(), false, false, hasty));
    server.on(
        "PATCH",
        1,
        (request, normal) -> {
          normal.get();
          return lost ? Response.LOST : Response.LATE;
        });

    pushLayer(registries.open(Reference.parse(name("app"))));

    assertThat(server.requests("/blobs/"))
        .extracting(FaultyServer.Request::method)
        .containsSubsequence("HEAD", "POST", "PATCH", "HEAD", "POST", "PATCH", "PUT");
    assertThat(server.requests("PATCH"))
        .extracting(FaultyServer.Request::uri)
        .doesNotHaveDuplicates();
    assertThat(registry.blob("app", sample.layer().digest())).contains(sample.layerBytes());
  }

  @Test
  void aCommitWhoseReplyIsLostIsNotUploadedAgain() throws IOException {
    server.on(
        "PUT",
        1,
        (request, normal) -> {
          normal.get();
          return Response.LOST;
        });

    assertThat(pushLayer(repository("app"))).isEqualTo(Transfer.UPLOADED);
    assertThat(server.bytesReceived()).isEqualTo(Sample.LAYER_SIZE);
  }

  @ParameterizedTest
  @CsvSource({
    "HEAD, 429",
    "POST, 429",
    "PATCH, 503",
    "PATCH, 404",
    "PUT .*blobs, 502",
    "PUT .*manifests, 503"
  })
  void retriesEveryStep(String step, int status) throws IOException {
    server.on(step, 2, (request, normal) -> Response.of(status).with("Retry-After", "0"));

    sample.push(registries(), name("app:v1"));

    assertThat(registry.manifest("app", "v1")).isPresent();
  }

  @Test
  void mountsWithoutReadingTheBlobWhateverTheTokenHolds() throws IOException {
    useTokens();
    sample.storeIn(registry, "cache", "v1");

    assertThat(mountLayer(UNREAD)).isEqualTo(Transfer.MOUNTED);
  }

  @Test
  void uploadsWhatTheSourceRepositoryLacks() throws IOException {
    assertThat(mountLayer(sample)).isEqualTo(Transfer.UPLOADED);
  }

  @ParameterizedTest
  @ValueSource(strings = {"mount=", "scope=repository:cache"})
  void uploadsWhereAMountIsDenied(String step) throws IOException {
    useTokens();
    sample.storeIn(registry, "cache", "v1");
    server.always(step, FaultyRegistry.error(403, "DENIED"));

    assertThat(mountLayer(sample)).isEqualTo(Transfer.UPLOADED);
  }

  @Test
  void noCredentialsGoToAnUploadAtAnotherOrigin() throws IOException {
    useTokens();
    try (var storage = new FaultyServer(request -> Response.of(202).with("Location", "/u"))) {
      server.always("POST", Response.of(202).with("Location", storage.url("/u")));

      pushLayer(repository("app"));

      assertThat(storage.requests(""))
          .hasSize(2)
          .allMatch(r -> r.header("Authorization").isEmpty());
    }
  }

  @Test
  void aDamagedBlobFailsAtOnceAndCanBePushedWhenMended() throws IOException {
    byte[] layer = sample.layerBytes();
    List<Reference> to = List.of(Reference.parse(name("app:v1")));
    try (Pusher pusher = new Pusher(registries(), Sample.SILENT)) {
      layer[0]++;
      assertThatThrownBy(() -> pusher.push(sample.manifest(), to, sample, Sample.NO_MOUNTS))
          .isInstanceOf(DigestMismatchException.class);
      assertThat(server.requests("HEAD .*" + sample.layer().digest())).hasSize(1);
      assertThat(registry.manifest("app", "v1")).isEmpty();

      layer[0]--;
      pusher.push(sample.manifest(), to, sample, Sample.NO_MOUNTS);
    }
    assertThat(registry.manifest("app", "v1")).isPresent();
  }

  @Test
  void aStartedBlobIsReportedAndNotSentAgain() throws IOException {
    Map<Descriptor, Long> progress = new ConcurrentHashMap<>();
    List<Transfer> done = new CopyOnWriteArrayList<>();
    Pusher.Listener listener =
        new Pusher.Listener() {
          @Override
          public void progress(Descriptor blob, long bytesSoFar) {
            progress.put(blob, bytesSoFar);
          }

          @Override
          public void done(Descriptor blob, Transfer how) {
            done.add(how);
          }
        };
    Reference to = Reference.parse(name("app:v1"));

    try (Pusher pusher = new Pusher(registries(), listener)) {
      pusher.start(to, sample.layer(), sample, Optional.empty());
      pusher.push(sample.manifest(), List.of(to), sample, Sample.NO_MOUNTS);
    }

    assertThat(done).hasSize(4).containsOnly(Transfer.UPLOADED);
    assertThat(progress).containsEntry(sample.layer(), (long) Sample.LAYER_SIZE);
  }

  @Test
  void aBlobThatFailedAheadOfThePushIsTriedAgain() throws Exception {
    Reference to = Reference.parse(name("app:v1"));
    CompletableFuture<Thread> failed = new CompletableFuture<>();
    BlobSource broken =
        blob -> {
          failed.complete(Thread.currentThread());
          throw new IOException("outage");
        };

    try (Pusher pusher = new Pusher(registries(), new PushProgress(event -> {}))) {
      pusher.start(to, sample.layer(), broken, Optional.empty());
      // The thread waits for more work once its job has ended.
      while (failed.get().getState() != Thread.State.WAITING) {
        Thread.sleep(10);
      }
      pusher.push(sample.manifest(), List.of(to), sample, Sample.NO_MOUNTS);
    }

    assertThat(registry.manifest("app", "v1")).isPresent();
  }

  @Test
  void aMirrorTakesNoPartInAPush() throws IOException {
    try (FaultyRegistry mirror = new FaultyRegistry()) {
      sample.storeIn(mirror, "app", "v1");
      String rule = "https://" + registry.address() + "=" + mirror.server().url("");
      Network network =
          new Network(Mirrors.parse(List.of(rule)), Map.of(), List.of(), false, false);

      sample.push(registries(network), name("app:v1"));

      assertThat(mirror.server().requests("")).isEmpty();
    }
    assertThat(registry.manifest("app", "v1")).isPresent();
  }

  @Test
  void aDockerFormatBaseKeepsItsBlobsUnderOciTypes() throws IOException {
    String docker =
        new String(sample.manifest().bytes(), UTF_8)
            .replace(MediaTypes.MANIFEST, MediaTypes.DOCKER_MANIFEST)
            .replace(MediaTypes.LAYER, "application/vnd.docker.image.rootfs.diff.tar.gzip");
    new Sample(Manifest.parse(docker.getBytes(UTF_8), "base"), sample.blobs())
        .storeIn(registry, "base", "v1");
    Image base = repository("base").image("v1");
    List<Descriptor> layers =
        base.manifest().layers().stream()
            .map(
                old ->
                    Descriptor.of(MediaTypes.ociLayer(old.mediaType()), old.digest(), old.size()))
            .toList();

    try (Pusher pusher = new Pusher(registries(), Sample.SILENT)) {
      pusher.push(
          Manifest.image(base.config().descriptor(), layers),
          List.of(Reference.parse(name("app:v1"))),
          UNREAD,
          blob -> Optional.of(Reference.parse(name("base"))));
    }

    Manifest pushed = registry.manifest("app", "v1").orElseThrow();
    assertThat(pushed.bytes()).asString(UTF_8).doesNotContain("docker");
    assertThat(pushed.layers().get(0).digest()).isEqualTo(sample.layer().digest());
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void referrersTakeTheFallbackTagOnlyWithoutTheApi(boolean api) throws IOException {
    if (api) {
      registry.offerReferrersApi();
    }
    Manifest one = sample.note("application/x.one");
    Manifest two = sample.note("application/x.two");

    sample.push(registries(), name("app:v1"));
    for (Manifest referrer : List.of(one, two, one)) {
      new Sample(referrer, sample.blobs()).push(registries(), name("app:v1"));
    }

    assertThat(registry.manifest("app", "v1").map(Manifest::digest))
        .contains(sample.manifest().digest());
    assertThat(registry.manifest("app", two.digest().toString())).isPresent();
    assertThat(
            registry
                .manifest("app", "sha256-" + sample.manifest().digest().hex())
                .map(Manifest::manifests))
        .isEqualTo(
            api ? Optional.empty() : Optional.of(List.of(one.descriptor(), two.descriptor())));
  }
}
