package dev.varve.sandbox.docker;

import static dev.varve.sandbox.docker.EngineFixtures.base;
import static dev.varve.sandbox.docker.EngineFixtures.layer;
import static dev.varve.sandbox.docker.EngineFixtures.sh;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.format.compress.Codec;
import dev.varve.format.oci.BlobSource;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.DigestMismatchException;
import dev.varve.format.oci.MediaTypes;
import dev.varve.format.oci.VerifyingInputStream;
import dev.varve.format.tar.TarReader;
import dev.varve.format.tar.TarWriter;
import dev.varve.sandbox.RootfsLayer;
import dev.varve.sandbox.SandboxSpec;
import dev.varve.testing.TestEngine;
import dev.varve.testing.TestRegistry;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ImagesIT {
  private final Engines engines = TestEngine.engines();
  private final AtomicInteger opened = new AtomicInteger();
  private Engine engine;

  @BeforeEach
  void connect() throws IOException {
    engine = engines.get();
  }

  @AfterEach
  void clear() throws IOException {
    try (engines) {
      engine.clear(true, false);
    }
  }

  @Test
  void sendsOnlyWhatTheEngineLacks() throws IOException {
    RootfsLayer lower = layer("lower", Codec.GZIP, opened);
    String first = engine.stack(List.of(base(), lower));
    String second =
        engine.stack(List.of(base(), lower, layer("upper", Codec.ZSTD, new AtomicInteger())));

    assertThat(engine.stack(List.of(base(), lower))).isEqualTo(first);
    assertThat(opened).hasValue(1);
    try (Container container = engine.start(SandboxSpec.of(second))) {
      assertThat(sh(container, "ls /lower /upper")).isEqualTo("/lower\n/upper");
    }
  }

  @Test
  void findsLayersInTheBuildersOfAnEarlierSession() throws IOException {
    RootfsLayer lower = layer("lower", Codec.GZIP, opened);
    engine.stack(List.of(base(), lower, layer("one")));
    try (Engines later = TestEngine.engines()) {
      later.get().stack(List.of(base(), lower, layer("two")));
      later.get().clear(false, false);
    }
    assertThat(opened).hasValue(1);
  }

  @Test
  void callsAtOnceSendASharedLayerOnce() throws Exception {
    List<RootfsLayer> shared = List.of(base(), layer("shared", Codec.GZIP, opened));
    List<Callable<String>> calls = new ArrayList<>();
    for (int call = 0; call < 4; call++) {
      List<RootfsLayer> layers = new ArrayList<>(shared);
      layers.add(layer("own"));
      calls.add(() -> engine.stack(layers));
    }
    ExecutorService pool = Executors.newCachedThreadPool();
    Set<String> ids = new HashSet<>();
    for (Future<String> id : pool.invokeAll(calls)) {
      ids.add(id.get());
    }
    pool.shutdown();

    assertThat(ids).hasSize(4);
    assertThat(opened).hasValue(1);
  }

  @Test
  void sendsEverythingWhenLayersWerePrunedMeanwhile() throws IOException {
    RootfsLayer lower = layer("lower", Codec.GZIP, opened);
    TestEngine.docker("rmi", engine.stack(List.of(lower)));

    assertThat(engine.imageId(engine.stack(List.of(lower, layer("upper"))))).isPresent();
    assertThat(opened).hasValue(2);
  }

  @Test
  void aBigLayerLeavesOneImageThatRuns() throws IOException {
    ByteArrayOutputStream tar = new ByteArrayOutputStream();
    try (TarWriter writer = new TarWriter(tar)) {
      EngineFixtures.file("big", UUID.randomUUID().toString().repeat(2_000_000)).into(writer);
    }
    Descriptor blob = Descriptor.of(MediaTypes.LAYER, tar.toByteArray());
    RootfsLayer big =
        new RootfsLayer(blob, blob.digest(), any -> new ByteArrayInputStream(tar.toByteArray()));

    String image = engine.stack(List.of(base(), big));

    assertThat(engine.clear(false, true).images()).isOne();
    try (Container container = engine.start(SandboxSpec.of(image))) {
      assertThat(sh(container, "stat -c %s /big")).isEqualTo("72000000");
    }
  }

  @Test
  void aLayerMayRepeat() throws IOException {
    RootfsLayer twice = layer("twice");
    String id = engine.stack(List.of(twice, layer("between"), twice));
    assertThat(TestEngine.docker("inspect", "--format={{len .RootFS.Layers}}", id)).isEqualTo("3");
  }

  @Test
  void aLayerThatCannotBeUnpackedFailsEveryTime() throws IOException {
    RootfsLayer good = layer("file");
    List<RootfsLayer> wrong = List.of(new RootfsLayer(good.blob(), Digest.of("x"), good.source()));
    for (int attempt = 0; attempt < 2; attempt++) {
      assertThatThrownBy(() -> engine.stack(wrong)).hasMessageContaining("could not load");
    }
  }

  @Test
  void aDamagedBlobReachesTheCallerAndLoadsNothing() throws IOException {
    RootfsLayer good = layer("file");
    BlobSource damaged =
        blob -> new VerifyingInputStream(good.source().open(blob), Digest.of("x"), "the blob");

    assertThatThrownBy(
            () -> engine.stack(List.of(new RootfsLayer(good.blob(), good.diffId(), damaged))))
        .isInstanceOf(DigestMismatchException.class);
    assertThat(engine.clear(false, true).images()).isZero();
  }

  @Test
  void aLoadedImageCanBeSavedAndPushed() throws IOException {
    RootfsLayer lower = layer("lower");
    engine.stack(List.of(lower));
    String local = "varve-test-" + UUID.randomUUID();
    String remote = TestRegistry.address() + "/loaded:1";

    engine.load(
        EngineFixtures.image(lower, layer("upper", Codec.ZSTD, opened)), List.of(local, remote));

    assertThat(engine.imageId(local)).isPresent().isEqualTo(engine.imageId(remote));
    assertThat(TestEngine.docker("push", remote)).contains("digest: sha256:");
    List<String> files = new ArrayList<>();
    try (InputStream saved = engine.save(local)) {
      TarReader.readPlain(saved, (entry, body) -> files.add(entry.name().text()));
    }
    assertThat(files).contains("manifest.json");
    TestEngine.docker("rmi", local, remote);
    assertThat(engine.imageId(local)).isEmpty();
    assertThatThrownBy(() -> engine.save(local)).hasMessageContaining(engine.address());
  }

  @Test
  void clearLeavesOtherStoresAlone() throws IOException {
    List<RootfsLayer> layers = List.of(layer("file"));
    String mine = engine.stack(layers);
    try (Engines other = TestEngine.engines()) {
      String theirs = other.get().stack(layers);

      assertThat(other.get().clear(true, true)).isEqualTo(new Engine.Cleared(0, 1, 0));
      assertThat(engine.imageId(theirs)).isPresent();
      assertThat(other.get().clear(true, false)).isEqualTo(new Engine.Cleared(0, 1, 0));
      assertThat(engine.imageId(theirs)).isEmpty();
      assertThat(engine.imageId(mine)).isPresent();
    }
  }
}
