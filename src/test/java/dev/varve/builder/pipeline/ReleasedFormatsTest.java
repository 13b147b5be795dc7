package dev.varve.builder.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.oci.Manifest;
import dev.varve.format.oci.MediaTypes;
import dev.varve.storage.store.Store;
import dev.varve.testing.FaultyRegistry;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the releases stored still opens, with no engine, and gives the images that it gave. */
class ReleasedFormatsTest {
  private static final Path FIXTURES = Path.of("src/test/resources/dev/varve/released");
  private static final String IMAGE =
      "sha256:b337c1a0a70a24edc66ac31b8c45654596d0fe0af5f0b23fdd80f849cd331b9f";
  private static final String RUNTIME_IMAGE =
      "sha256:e705644d3629b51978ee8ef5259dfa32ee8c11fb137061394bca9511caae47f4";
  private static final List<String> KEYS =
      List.of(
          "68212af7216f5475507cb974a6d3520c9b81f8437f4c0e1c893fa5d11a7619e8",
          "11c60ff78b8861206cd7cc0df8bffda8f1f0972cac5d9fe4479df26beaeb2c39",
          "c20a870f217ef7f73755de0bcd9581e136e7e743be933423e08cda845fe317f8",
          "9a5421a0a2807c8e6509b002b1da180431d0b3e1bdc585a22e19e23e48bf94cd");

  private static final String SECOND_IMAGE =
      "sha256:385330eeb2146a809430ade3b6806e2939d531a8c7f8e1bb36588755921fd15a";

  @TempDir Path folder;
  private Workdir workdir;

  @BeforeEach
  void unpackTheFirst() throws IOException {
    unpack("1ea67a7");
  }

  private void unpack(String release) throws IOException {
    workdir = Workdir.withoutEngine(folder.resolve(release));
    workdir.run("cp", "-R", FIXTURES.resolve(release).toAbsolutePath() + "/.", ".").succeeded();
    workdir.run("tar", "-xzf", "caches.tar.gz").succeeded();
  }

  @Test
  void theStoreAndTheLockGiveTheSameImages() throws IOException {
    String lock = Files.readString(workdir.path("image.lock"));

    Workdir.Outcome built =
        workdir.build("--locked", "--offline", "--attest", "--export", workdir.path("exported"));

    assertThat(built.digest()).isEqualTo(IMAGE);
    assertThat(built.findings()).containsExactly("no-device-code:cpu", "dangling-link:/tool/link");
    assertThat(workdir.path("exported/mode")).hasContent("fast");
    assertThat(workdir.build("--locked", "--offline", "--runtime").digest())
        .isEqualTo(RUNTIME_IMAGE);
    workdir.varve("lock", workdir.path("image.yaml"), "--offline").succeeded();
    assertThat(workdir.path("image.lock")).hasContent(lock);
  }

  @Test
  void theRegistryCacheGivesTheSameImageUnderTheSameKeys() throws IOException {
    try (FaultyRegistry registry = serve()) {
      assertThat(workdir.build("--locked", "--cache", registry.address() + "/cache").digest())
          .isEqualTo(IMAGE);

      KEYS.forEach(
          key ->
              assertThat(registry.server().requests("GET /v2/cache/manifests/varve-v1-" + key))
                  .isNotEmpty());
    }
  }

  @Test
  void onlyLayersThatCouldBeWrongMissAndPlanSaysWhy() throws IOException {
    try (FaultyRegistry registry = serve()) {
      assertRevised(
          workdir.varve(
              "plan",
              workdir.path("revised.yaml"),
              "--json",
              "--cache",
              registry.address() + "/cache"));
    }
  }

  @Test
  void theStoresHistoryExplainsThoseMissesToo() throws IOException {
    try (Store store = Store.open(workdir.path("store"))) {
      for (String layer : List.of("sources", "tree", "hip", "exclude", "secret")) {
        store.putNote(
            "layer " + layer + " of " + workdir.path("revised.lock"),
            store.note("layer " + layer + " of /tmp/released/revised.lock").orElseThrow());
      }
    }

    assertRevised(workdir.varve("plan", workdir.path("revised.yaml"), "--json"));
    workdir.write("app/word", "other\n");
    assertThat(
            workdir
                .varve("plan", workdir.path("revised.yaml"), "--json")
                .layer("sources")
                .path("reason")
                .asText())
        .isEqualTo("source word changed");
  }

  @Test
  void aLayerWithMiopensDefaultModelIsCutAgainButNotRun() throws IOException {
    String model =
        Files.readAllLines(workdir.path("revised.yaml")).stream()
            .filter(line -> line.contains("name: model"))
            .findFirst()
            .orElseThrow();
    workdir.write(
        "image.yaml",
        "base: {rootfs: base.tar}\ntargets: [gfx1100]\nenv: {GREETING: hello}\nlayers:\n" + model);

    assertThat(workdir.build().built()).isEmpty();

    assertThat(workdir.entries("model").stream().map(entry -> entry.name().fileName()))
        .contains("gfx908.tn.model")
        .doesNotContain("gfx90878.db");
  }

  @Test
  void aPackageWhoseScriptCouldReadTheRealDateIsInstalledAgain() throws IOException {
    workdir.run("tar", "-xzf", "dated.tar.gz").succeeded();

    assertThat(
            workdir
                .varve("plan", workdir.path("dated.yaml"), "--locked", "--json")
                .layer("dated")
                .path("reason")
                .asText())
        .isEqualTo("this version of Varve tells packages' scripts the fixed time");
  }

  @Test
  void theSecondReleasesStoreLockAndRegistryCacheGiveItsImages() throws IOException {
    unpack("213da72");
    String lock = Files.readString(workdir.path("image.lock"));

    assertThat(workdir.build("--locked", "--offline", "--attest").digest()).isEqualTo(SECOND_IMAGE);
    assertThat(workdir.build("--locked", "--offline", "--runtime").digest())
        .isEqualTo("sha256:e996256780b2591b65d4af73c83132bccf2378c48961e76e69c42dd1b89e62f4");
    workdir.varve("lock", workdir.path("image.yaml"), "--offline").succeeded();
    assertThat(workdir.path("image.lock")).hasContent(lock);
    try (FaultyRegistry registry = serve()) {
      assertThat(workdir.build("--locked", "--cache", registry.address() + "/cache").digest())
          .isEqualTo(SECOND_IMAGE);
    }
  }

  @Test
  void ofTheSecondReleasesLayersThoseThatCouldBeWrongMiss() throws IOException {
    unpack("213da72");
    try (FaultyRegistry registry = serve()) {
      Workdir.Outcome plan =
          workdir.varve(
              "plan",
              workdir.path("revised.yaml"),
              "--json",
              "--cache",
              registry.address() + "/cache");

      Map.of(
              "tree",
              "empties a cache mount",
              "compiled",
              "tells the compile caches",
              "secret",
              "also looks for parts",
              "products",
              "dates what a build on the host left",
              "marked",
              "keeps extended attributes")
          .forEach(
              (layer, why) ->
                  assertThat(plan.layer(layer).path("reason").asText())
                      .startsWith("this version of Varve " + why));
    }
  }

  private static void assertRevised(Workdir.Outcome plan) {
    assertThat(List.of("tiny", "kernels", "tool", "cpu", "model"))
        .allMatch(layer -> plan.layer(layer).path("status").asText().equals("cached"));
    Map.of(
            "sources",
            "dates sources later",
            "tree",
            "keeps stale files in a cache mount",
            "hip",
            "shows a hip step",
            "exclude",
            "follows links",
            "secret",
            "also looks for secrets")
        .forEach(
            (layer, why) ->
                assertThat(plan.layer(layer).path("reason").asText())
                    .startsWith("this version of Varve " + why));
  }

  /** Serves the registry cache, and leaves the workdir an empty store. */
  private FaultyRegistry serve() throws IOException {
    workdir.environment().put("VARVE_STORE", workdir.path("fresh").toString());
    FaultyRegistry registry = new FaultyRegistry();
    try (Stream<Path> blobs = Files.list(workdir.path("registry/blobs"));
        Stream<Path> tags = Files.list(workdir.path("registry/tags"))) {
      for (Path blob : blobs.toList()) {
        registry.put("cache", MediaTypes.BYTES, Files.readAllBytes(blob));
      }
      for (Path tag : tags.toList()) {
        registry.put(
            "cache",
            tag.getFileName().toString(),
            Manifest.parse(Files.readAllBytes(tag), tag.toString()));
      }
    }
    return registry;
  }
}
