package dev.varve.builder.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.input.lock.LockFile;
import dev.varve.recipe.Pin;
import dev.varve.testing.EnterpriseBase;
import dev.varve.testing.FaultyRegistry;
import dev.varve.testing.FaultyServer;
import dev.varve.testing.FaultyServer.Response;
import dev.varve.testing.SignedRepository;
import dev.varve.testing.TestPackage;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Lock files, against a repository that moves on. */
class LockIT {
  private static final TestPackage TOOL =
      TestPackage.of("tool", "1.0").file("/opt/tool/version", "1.0\n").needs("library");
  private static final TestPackage LIBRARY =
      TestPackage.of("library", "1.0").file("/opt/tool/library", "\n");
  private static final String REAL = "https://vendor.example/";

  @TempDir Path folder;
  private SignedRepository vendor;
  private String mirror;

  @BeforeEach
  void start() throws IOException {
    vendor = new SignedRepository();
    vendor.key("key");
    mirror = "--mirror=" + REAL + "=" + vendor.url("");
  }

  @AfterEach
  void stop() throws IOException {
    vendor.close();
  }

  private String layers(String repository) {
    return """
        layers:
          - name: tool
            parameters: {name: {default: tool}}
            packages:
              install: ["${{ name }}"]
              repositories: [{name: vendor, %s, key: {url: %skey, fingerprints: %s}}]
        """
        .formatted(repository, REAL, vendor.fingerprint());
  }

  private Workdir copy(Workdir from, String name) throws IOException {
    Workdir to = Workdir.in(folder.resolve(name));
    for (String file : List.of("image.yaml", "image.lock")) {
      Files.copy(from.path(file), to.path(file));
    }
    return to;
  }

  @Test
  void aLockHoldsAnImageStillUntilItIsUpdated() throws IOException {
    vendor.deb("apt", "stable", "vendor", TOOL, LIBRARY);
    Workdir first = Workdir.in(folder.resolve("first"));
    Path file = first.image(layers("url: " + REAL + "apt, suite: stable"));
    assertThat(first.build(mirror, "--locked").failedWith(1)).contains("varve lock");
    Workdir.Outcome unlocked = first.build(mirror);
    assertThat(unlocked.json().path("unpinned").toString()).contains("tool");

    first.varve("lock", file, mirror).succeeded();
    assertThat(first.path("image.lock"))
        .content()
        .contains("library", REAL + "apt", vendor.fingerprint())
        .doesNotContain("127.0.0.1", folder.toString());
    assertThat(first.build("--locked").built()).isEmpty();
    assertThat(first.build("--locked", "--set", "tool.name=library").failedWith(1))
        .contains("tool: parameter name is 'library', but 'tool' is locked");

    try (FaultyRegistry registry = new FaultyRegistry()) {
      String cache = "--cache=" + registry.address() + "/cache";
      assertThat(first.build("--locked", "--offline", "--no-cache").digest())
          .isEqualTo(unlocked.digest());
      first.build("--locked", cache, "--cache-downloads").succeeded();

      // The vendor has dropped these versions, so they can only come from the cache.
      String nowhere = "--mirror=" + REAL + "=" + vendor.url("gone/");
      assertThat(copy(first, "second").build("--locked", "--no-cache", cache, nowhere).digest())
          .isEqualTo(unlocked.digest());
    }

    vendor.deb(
        "apt",
        "stable",
        "vendor",
        TestPackage.of("tool", "2.0").file("/opt/tool/version", "2.0\n"));
    assertThat(first.varve("lock", file, mirror).succeeded().out()).isEmpty();
    assertThat(first.varve("lock", "--update", "tool", file, mirror).succeeded().out())
        .contains("tool: tool 1.0 -> 2.0", "tool: removed library 1.0");
    assertThat(
            first.inImage(
                "cat /opt/tool/version; dpkg --audit; dpkg-query -W tool", "--locked", mirror))
        .isEqualTo("2.0\ntool\t2.0\n");
  }

  @Tag("long")
  @Test
  void aDnfInstallGivesOneDigestFromTwoEmptyStores() throws IOException {
    vendor.rpm("el8", TOOL, LIBRARY);
    Workdir first = Workdir.in(folder.resolve("first"));
    Path file =
        first.write(
            "image.yaml",
            "base: {rootfs: " + EnterpriseBase.rootfs() + "}\n" + layers("url: " + REAL + "el8"));
    first.varve("lock", file, mirror).succeeded();
    assertThat(first.inImage("rpm -q tool; rpm -V tool", "--locked", mirror))
        .startsWith("tool-1.0-1");

    Workdir second = copy(first, "second");
    ProcessBuilder elsewhere =
        second.process(
            List.of(),
            "build",
            "image.yaml",
            "--locked",
            "--json",
            "--output",
            "out",
            "--jobs",
            "7",
            mirror);
    elsewhere.command().addAll(0, List.of("sh", "-c", "umask 077 && exec \"$@\"", "sh"));
    elsewhere.environment().putAll(Map.of("TZ", "Pacific/Auckland", "LC_ALL", "POSIX"));

    assertThat(second.run(elsewhere).digest())
        .isEqualTo(first.built().manifest().digest().toString());
  }

  @Tag("long")
  @Test
  void pinnedPackagesAreFetchedWhileTheLayerBelowRuns() throws IOException {
    vendor.deb("apt", "stable", "vendor", TOOL, LIBRARY);
    AtomicReference<Path> awaited = new AtomicReference<>(folder);
    try (FaultyServer gate =
        new FaultyServer(request -> Response.of(Files.exists(awaited.get()) ? 200 : 404))) {
      Workdir first = Workdir.in(folder.resolve("first"));
      Path file =
          first.image(
              layers("url: " + REAL + "apt, suite: stable")
                      .replace("default: tool", "default: library")
                  + """
                      network: true
                      run: |
                        until python3 -c 'import urllib.request as r; r.urlopen("%s")'; do
                          ((SECONDS < 120)) && sleep 0.2 || exit 1
                        done
                    - {name: upper, packages: [tool]}
                  """
                      .formatted(gate.url("/")));
      first.varve("lock", file, mirror).succeeded();
      Pin tool =
          LockFile.read(first.path("image.lock")).orElseThrow().layers().get("upper").pins().get(0);

      Workdir second = copy(first, "second");
      awaited.set(second.path("store/blobs/sha256/" + tool.sha256().hex()));

      assertThat(second.build(mirror).built()).containsExactly("tool", "upper");
    }
  }

  @Test
  void aLockNoticesAnOptionalPackageThatWasAdded() throws IOException {
    vendor.deb("apt", "stable", "vendor", TOOL, LIBRARY);
    Workdir workdir = Workdir.in(folder);
    String layers = layers("url: " + REAL + "apt, suite: stable");
    workdir.varve("lock", workdir.image(layers), mirror).succeeded();

    Path file = workdir.image(layers + "      optional: [more]\n");

    assertThat(workdir.varve("plan", file, "--locked").failedWith(1))
        .contains("it asks for other packages");
  }

  @Test
  void aLockedBuildRefusesAnOpenNetwork() throws IOException {
    Workdir workdir = Workdir.withoutEngine(folder);
    workdir
        .varve("lock", workdir.image("layers: [{name: fetch, network: true, run: curl x}]"))
        .succeeded();

    assertThat(workdir.build("--locked").failedWith(1)).contains("fetch: it says 'network: true'");
  }
}
