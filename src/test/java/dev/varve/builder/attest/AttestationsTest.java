package dev.varve.builder.attest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.github.packageurl.PackageURL;
import com.google.common.collect.Maps;
import dev.varve.format.oci.BlobSink;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Json;
import dev.varve.format.oci.Manifest;
import dev.varve.format.oci.MediaTypes;
import dev.varve.gpu.rocm.Targets;
import dev.varve.input.lock.LockFile;
import dev.varve.inspect.database.InstalledPackage;
import dev.varve.recipe.Os;
import dev.varve.recipe.Pin;
import dev.varve.recipe.source.Base;
import dev.varve.recipe.source.GitSource;
import dev.varve.recipe.source.LocalSource;
import dev.varve.recipe.source.Source;
import dev.varve.recipe.source.UrlSource;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import org.cyclonedx.Version;
import org.cyclonedx.parsers.JsonParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AttestationsTest {
  private static final Os SYSTEM = new Os("debian", "13", "trixie", List.of());
  private static final Descriptor IMAGE =
      Descriptor.of(MediaTypes.MANIFEST, Digest.of("image"), 500);
  private static final Digest HASH = Digest.of("file");
  private static final String COMMIT = "ab".repeat(20);

  private final Map<Digest, byte[]> blobs = new HashMap<>();

  private static Pin pin(Pin.Kind kind, String name, String version) {
    return new Pin(kind, name, version, "amd64", name, "https://me:secret@a.test/" + name, HASH, 1);
  }

  private static Source url(String url) {
    return new UrlSource(url, HASH, true, OptionalInt.empty(), "");
  }

  private static LayerFacts layer(String name, boolean shipped, List<Source> sources, Pin... pins) {
    return new LayerFacts(
        name,
        shipped,
        Digest.of(name),
        HASH,
        Map.of("version", "9.9"),
        SYSTEM,
        sources,
        Maps.toMap(sources, any -> new LayerFacts.Checkout(HASH, "")),
        List.of(pins),
        Set.of());
  }

  private static BuildFacts facts(String checkout) {
    Source local =
        new LocalSource(Path.of(checkout, "app"), Optional.empty(), true, List.of(), false, "");
    return new BuildFacts(
        "stack",
        IMAGE,
        new LockFile.BaseLock(
            new Base.Layout(Path.of(checkout, "base"), Optional.of("v1")).describe(),
            Digest.of("base"),
            SYSTEM,
            List.of(),
            List.of(pin(Pin.Kind.DEB, "libc6", "2.41-1"))),
        Optional.empty(),
        Targets.parse("gfx1100"),
        List.of(
            layer(
                "tools",
                false,
                List.of(),
                pin(Pin.Kind.DEB, "g++", "4:14.2"),
                pin(Pin.Kind.DEB, "make", "4.4")),
            layer(
                "runtime",
                true,
                List.of(),
                pin(Pin.Kind.KEY, "vendor", "CAFE"),
                pin(Pin.Kind.DEB, "libc6", "2.41-2"),
                pin(Pin.Kind.DEB, "make", "4.4"),
                pin(Pin.Kind.PIP, "Typing_Extensions", "4.15.0")),
            layer("mpi", true, List.of(url("https://a.test/openmpi-4.1.4.tar.bz2?sig=secret"))),
            layer("ucx", true, List.of(), pin(Pin.Kind.DEBIAN_SOURCE, "ucx", "1.13.1-1")),
            layer(
                "dnn",
                true,
                List.of(GitSource.of("file://" + checkout + "/dnn.git", COMMIT, true, ""))),
            layer("app", true, List.of(local))));
  }

  private List<Manifest> attach(BuildFacts facts) throws IOException {
    BlobSink sink =
        () ->
            new BlobSink.Upload() {
              private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

              @Override
              public void write(int value) {
                bytes.write(value);
              }

              @Override
              public Descriptor commit(String mediaType) {
                blobs.put(Digest.of(bytes.toByteArray()), bytes.toByteArray());
                return Descriptor.of(mediaType, bytes.toByteArray());
              }
            };
    return Attestations.attach(
        facts,
        List.of(
            new InstalledPackage("deb", "bash", "5.2", "amd64"),
            new InstalledPackage("pypi", "six", "1.17", ""),
            new InstalledPackage("pypi", "typing-extensions", "4.15.0", "")),
        sink);
  }

  private JsonNode document(int index) throws IOException {
    Descriptor layer = attach(facts("/checkout")).get(index).layers().get(0);
    return Json.read(blobs.get(layer.digest()), JsonNode.class, "the document");
  }

  @Test
  void bothAreCompleteReferrersOfTheImage() throws IOException {
    List<Manifest> referrers = attach(facts("/checkout"));

    assertThat(referrers)
        .extracting(manifest -> manifest.descriptor().artifactType())
        .containsExactly("application/vnd.cyclonedx+json", "application/vnd.in-toto+json");
    for (Manifest referrer : referrers) {
      assertThat(referrer.subject()).contains(IMAGE);
      assertThat(referrer.blobs()).allMatch(blob -> blobs.containsKey(blob.digest()));
    }
  }

  @Test
  void neitherTellsOfTheHostOrItsSecrets() throws IOException {
    assertThat(attach(facts("/one/place")).stream().map(Manifest::digest))
        .isEqualTo(attach(facts("/another")).stream().map(Manifest::digest).toList());
    assertThat(blobs.values()).noneMatch(bytes -> new String(bytes, UTF_8).contains("secret"));
  }

  @Test
  void theSbomIsValidCycloneDx() throws Exception {
    JsonNode sbom = document(0);

    assertThat(new JsonParser().validate(Json.bytes(sbom), Version.VERSION_16)).isEmpty();
    for (String purl : sbom.findValuesAsText("purl")) {
      assertThat(new PackageURL(purl).getName()).isNotEmpty();
    }
  }

  @Test
  void theSbomListsWhatShipsAndMarksWhatOnlyBuilt() throws IOException {
    assertThat(
            document(0)
                .path("components")
                .valueStream()
                .filter(component -> component.has("purl"))
                .map(
                    c ->
                        String.join(
                            " ",
                            c.path("name").asText(),
                            c.path("version").asText(),
                            c.path("scope").asText(),
                            c.has("hashes") ? "hashed" : "-")))
        .containsExactlyInAnyOrder(
            "bash 5.2 required -",
            "six 1.17 required -",
            "libc6 2.41-2 required hashed",
            "g++ 4:14.2 excluded hashed",
            "make 4.4 required hashed",
            "Typing_Extensions 4.15.0 required hashed",
            "openmpi 4.1.4 required hashed",
            "ucx 1.13.1-1 required hashed",
            "dnn 9.9 required -",
            "app 9.9 required hashed");
    assertThat(document(0).findValuesAsText("purl"))
        .contains(
            "pkg:deb/debian/g%2B%2B@4:14.2?arch=amd64&distro=debian-13",
            "pkg:deb/debian/ucx@1.13.1-1?arch=source",
            "pkg:pypi/six@1.17",
            "pkg:pypi/typing-extensions@4.15.0");
  }

  @Test
  void anRpmsEpochIsAQualifier() {
    Os alma = new Os("almalinux", "8.10", "", List.of("rhel"));

    assertThat(Purl.of(new InstalledPackage("rpm", "perl", "4:5.26-1.el8", "x86_64"), alma))
        .isEqualTo("pkg:rpm/alma/perl@5.26-1.el8?arch=x86_64&distro=almalinux-8.10&epoch=4");
  }

  @ParameterizedTest
  @CsvSource({
    "https://github.com/uxl/oneDNN/archive/refs/tags/v3.7.2.tar.gz, oneDNN, 3.7.2",
    "https://a.test/ucx_1.13.1.orig.tar.xz, ucx, 1.13.1",
    "https://a.test/aws-ofi-rccl-1.4.0-rc1.zip, aws-ofi-rccl, 1.4.0-rc1",
    "https://a.test/v2.0.tgz, layer, 2.0",
    "https://a.test/tool.tar.zst, tool, 9.9"
  })
  void aDownloadIsNamedByItsAddress(String address, String name, String version) {
    assertThat(SourceMaterials.of(layer("layer", true, List.of(url(address)))))
        .singleElement()
        .extracting(Material::name, Material::version)
        .containsExactly(name, version);
  }

  @ParameterizedTest
  @ValueSource(strings = {"https://github.com/ROCm/rccl.git", "git@github.com:ROCm/rccl"})
  void aCommitOnGithubHasItsOwnPurl(String address) {
    Source git = GitSource.of(address, COMMIT, false, "");

    assertThat(SourceMaterials.of(layer("layer", true, List.of(git))))
        .extracting(Material::purl)
        .containsExactly("pkg:github/rocm/rccl@" + COMMIT);
  }

  @Test
  void theProvenanceNamesTheImageAndAllThatWentIntoIt() throws IOException {
    JsonNode statement = document(1);
    JsonNode definition = statement.at("/predicate/buildDefinition");

    assertThat(statement.path("_type").asText()).isEqualTo("https://in-toto.io/Statement/v1");
    assertThat(statement.path("predicateType").asText())
        .isEqualTo("https://slsa.dev/provenance/v1");
    assertThat(statement.at("/subject/0/digest/sha256").asText()).isEqualTo(IMAGE.digest().hex());
    assertThat(definition.at("/externalParameters/targets/0").asText()).isEqualTo("gfx1100");
    assertThat(definition.path("resolvedDependencies").findValuesAsText("name"))
        .containsExactlyInAnyOrder(
            "oci:base:v1",
            "libc6",
            "libc6",
            "g++",
            "make",
            "vendor",
            "Typing_Extensions",
            "openmpi",
            "ucx",
            "dnn",
            "app");
    assertThat(definition.findValuesAsText("gitCommit")).containsExactly(COMMIT);
    assertThat(statement.at("/predicate/runDetails/byproducts")).hasSize(6);
  }
}
