package dev.varve.builder.assemble;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.BusyboxBase;
import dev.varve.testing.SignedRepository;
import dev.varve.testing.TestPackage;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Path;
import java.util.UUID;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Images that are built on one base and ship on another. */
class RuntimeBaseIT {
  @TempDir static Path bases;
  private Workdir workdir;

  /** A build base whose SDK has a library, a program that links it, and much else. */
  @BeforeAll
  static void makeBuildBase() throws IOException {
    Workdir maker = Workdir.in(bases);
    maker.write("sdk.c", "const char *word(void) { return \"from the sdk\"; }");
    maker.write(
        "app.c",
        "int puts(const char *); const char *word(void); int main(void) { puts(word()); }");
    maker
        .run(
            "sh",
            "-ec",
            "mkdir -p sdk/lib sdk/bin; gcc -shared -fPIC sdk.c -o sdk/lib/libsdk.so; gcc app.c -Lsdk/lib -lsdk -o sdk/bin/app; echo large >sdk/compiler")
        .succeeded();
    maker.image(
        """
        env: {SDK: /opt/sdk}
        paths: {LD_LIBRARY_PATH: /opt/sdk/lib}
        layers: [{name: sdk, files: [{from: sdk, to: /opt/sdk}], run: echo sdk >>/etc/issue}]
        """);
    maker.build().succeeded();
  }

  @BeforeEach
  void open(@TempDir Path folder) throws IOException {
    workdir = Workdir.in(folder);
  }

  private Path image(String runtimeBase, String rest) throws IOException {
    return workdir.write(
        "image.yaml",
        "base: oci:%s\nruntime-base: %s\n%s".formatted(bases.resolve("out"), runtimeBase, rest));
  }

  @Test
  void packagesAreInstalledAgainAndNeededFilesComeFromTheBuildsBase() throws IOException {
    try (SignedRepository vendor = new SignedRepository()) {
      String url =
          vendor.deb(
              "apt",
              "stable",
              "Vendor",
              TestPackage.of("headers", "1").file("/usr/include/a.h", "a"),
              TestPackage.of("data", "1").file("/usr/share/data", "data\n"));
      Path file =
          image(
              Workdir.base(),
              """
          targets: [gfx90a]
          accounts: [app]
          user: app
          layers:
            - name: packages
              packages:
                install: [headers, data]
                runtime: [data]
                repositories: [{name: vendor, url: "%s", suite: stable, key: {url: "%s", fingerprints: ["%s"]}}]
              env: {CMAKE_PREFIX_PATH: /usr, KEPT: yes}
            - {name: app, run: cp $SDK/bin/app /usr/local/bin, runtime: needed}
          tests: [{name: app, run: app}]
          """
                  .formatted(url, vendor.key("key").url(), vendor.fingerprint()));
      workdir.varve("lock", file, "--runtime").succeeded();
      workdir.varve("lock", file).succeeded();
      assertThat(workdir.build("--locked").built()).contains("app");

      assertThat(workdir.build("--locked", "--runtime", "--attest").built())
          .containsExactly("packages:runtime");
      assertThat(
              workdir.inImage(
                  "app; id -nu; cat /usr/share/data; find /opt /usr/include/a.h -type f 2>/dev/null || true; env | grep -E 'SDK|LD_|CMAKE|GPU|KEPT'; grep -c sdk /etc/issue || true",
                  "--locked",
                  "--runtime"))
          .isEqualTo("from the sdk\napp\ndata\n/opt/sdk/lib/libsdk.so\nKEPT=yes\n0\n");
      assertThat(
              workdir.varve("plan", file, "--runtime", "--json").json().path("buildBase").asText())
          .isEqualTo("oci:out");
    }
  }

  @Test
  void aBaseWithNoPackageManagerTakesTheFilesOfPackageLayers() throws IOException {
    String busybox = BusyboxBase.context().replace("oci-layout://", "oci:");
    String layers =
        """
        command: [greet]
        paths: {LD_LIBRARY_PATH: /opt/sdk/lib}
        layers:
          - {name: packages, packages: [], run: "echo data >/usr/share/data; touch /usr/share/unused", runtime: [/usr/share/data]}
          - {name: app, run: cp $SDK/bin/app /usr/bin/greet}
        """;
    image(busybox, layers);
    String name = "varve-test:" + UUID.randomUUID();
    workdir.build("--runtime", "--load", name).succeeded();

    assertThat(
            workdir
                .run(
                    "docker",
                    "run",
                    "--rm",
                    "--network=none",
                    name,
                    "sh",
                    "-c",
                    "greet; cat /usr/share/data; ls /usr/share/unused /usr/bin/python3")
                .out())
        .isEqualTo("from the sdk\ndata\n");
    image(busybox, layers.replace(", runtime: [/usr/share/data]", ""));
    assertThat(workdir.build("--runtime").failedWith(2)).contains("neither apt nor dnf");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      cp $SDK/bin/app /usr/local/bin | libsdk.so, which is not in the image
      echo more >>/etc/issue | /etc/issue differs between the bases
      """)
  void whatWouldBreakThereIsRefused(String script, String message) throws IOException {
    image(Workdir.base(), "layers: [{name: app, run: '" + script + "'}]");

    assertThat(workdir.build("--runtime").failedWith(1)).contains(message);
  }

  @Test
  void packagesForAnotherPythonAreRefused() throws IOException {
    image(
        Workdir.base(),
        """
        layers:
          - {name: python, run: install -D /dev/null /usr/lib/python3.99/os.py, runtime: []}
          - {name: app, run: install -D /dev/null /opt/venv/lib/python3.99/site-packages/a.py}
        """);

    assertThat(workdir.build("--runtime").failedWith(1)).contains("a.py is for python3.99");
  }

  @ParameterizedTest
  @ValueSource(strings = {"echo patched >>/opt/app/a", "rm /opt/app/a"})
  void aChangeToAFileThatLiesElsewhereThereIsRefused(String script) throws IOException {

    workdir.write("a", "a");
    image(
        Workdir.base(),
        """
        layers:
          - {name: link, run: mkdir /opt/real && ln -s real /opt/app, runtime: []}
          - {name: copy, files: [{from: a, to: /opt/app/}]}
          - {name: app, run: '%s'}
        """
            .formatted(script));

    assertThat(workdir.build("--runtime").failedWith(1)).contains("/opt/real/a lies elsewhere");
  }

  @Test
  void anOwnerWhoseNumberChangesIsRefused() throws IOException {
    String layers =
        """
        layers:
          - name: users
            packages: []
            run: echo "service:x:$(test -d /opt/sdk && echo 101 || echo 100):0::/:" >>/etc/passwd
          - {name: data, run: install -d -o %s /data}
        """;
    image(Workdir.base(), layers.formatted("service"));
    assertThat(workdir.build("--runtime").failedWith(1))
        .contains("data gave /data to service by the number 101");

    image(Workdir.base(), layers.formatted("daemon"));
    assertThat(workdir.inImage("stat -c %U /data", "--runtime")).isEqualTo("daemon\n");
  }
}
