package dev.varve.builder.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.EnterpriseBase;
import dev.varve.testing.OldPython;
import dev.varve.testing.SignedRepository;
import dev.varve.testing.TestPackage;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What {@code runtime: needed} keeps besides linked libraries. The image's own tools are the
 * judges.
 */
class RuntimeNeededIT {
  private static final String LIBRARY = "/usr/lib/x86_64-linux-gnu/libattr.so.1";

  private final Workdir workdir;

  RuntimeNeededIT(@TempDir Path folder) throws IOException {
    workdir = Workdir.in(folder);
  }

  @ParameterizedTest
  @ValueSource(strings = {"engine", "native"})
  void whatTheConfigurationStartsAndWhatTheTestsOpenStays(String runner) throws IOException {
    workdir.environment().put("VARVE_RUNNER", runner);
    workdir.image(
        """
        user: nobody
        entrypoint: [/usr/local/bin/start]
        healthcheck: probe --quick
        paths: {PATH: /opt/tools/bin}
        layers:
          - name: tools
            runtime: needed
            run: |
              mkdir -p /opt/tools/{bin,lib,share,empty} && cd /opt/tools
              for name in shell helper probe sourced unused; do cp /usr/bin/dash bin/$name; done
              for name in opened unused math_avx2 math_avx512 math_def; do sed s/libattr.so.1/libxxxx.so.1/ %s >lib/lib$name.so; done
              touch share/{read,asked,unused,LICENSE,zoneinfo}
          - name: app
            run: |
              printf '#!/opt/tools/bin/shell\\n# unused\\n. "$(dirname $0)/lib.sh"\\nhelper -c "echo started"\\n' >/usr/local/bin/start
              echo 'sourced -c :' >/usr/local/bin/lib.sh
              chmod +x /usr/local/bin/start
        tests:
          - name: python
            run: |
              cd /opt/tools && test -e share/asked && test -d empty
              python3 -c 'import ctypes
              open("share/read")
              for name in "opened", "math_avx2": ctypes.CDLL(f"/opt/tools/lib/lib{name}.so")'
        """
            .formatted(LIBRARY));

    assertThat(
            workdir
                .inImage("start; cd /opt/tools; echo * */*", "--runtime", "--strict")
                .split("\\s"))
        .containsExactlyInAnyOrder(
            "started",
            "bin",
            "empty",
            "lib",
            "share",
            "bin/helper",
            "bin/probe",
            "bin/shell",
            "bin/sourced",
            "lib/libmath_avx2.so",
            "lib/libmath_avx512.so",
            "lib/libmath_def.so",
            "lib/libopened.so",
            "share/LICENSE",
            "share/asked",
            "share/read",
            "share/zoneinfo");
  }

  @Test
  void dpkgAndTheSbomTellWhatShipsAndItsLicenceShipsWithIt() throws IOException {
    try (SignedRepository vendor = new SignedRepository()) {
      String url = vendor.deb("apt", "stable", "vendor", packages("/usr/share/doc/%s/copyright"));
      workdir.image(layers(vendor, "url: " + url + ", suite: stable"));

      assertThat(
              workdir.inImage(
                  """
                  dpkg-query --show library compiler tool 2>/dev/null || true
                  dpkg --audit; dpkg --verify library; apt-get check -qq
                  dpkg --listfiles library | grep -E 'data|header|copyright'; ls /usr/share/doc/library
                  """,
                  "--runtime",
                  "--strict",
                  "--attest"))
          .isEqualTo(
              "library\t1\n/opt/library/data\n/usr/share/doc/library/copyright\ncopyright\n");
      assertThat(shippedBySbom()).contains("library").doesNotContain("compiler", "tool");
    }
  }

  @Tag("long")
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void soDoesRpmWithOneDigestOnBothRunners(boolean berkeleyDb) throws IOException {
    try (SignedRepository vendor = new SignedRepository()) {
      String url = vendor.rpm("el8", packages("/usr/share/licenses/%s/COPYING"));
      Path base = berkeleyDb ? OldPython.enterpriseBase() : EnterpriseBase.rootfs();
      workdir.write(
          "system.yaml",
          """
          base: {rootfs: %s}
          layers: [{name: system, run: "printf 'ID=almalinux\\\\nID_LIKE=rhel\\\\nVERSION_ID=8\\\\n' >/usr/lib/os-release"}]
          """
              .formatted(base));
      workdir
          .varve("build", workdir.path("system.yaml"), "--output", workdir.path("system"))
          .succeeded();
      workdir.write("image.yaml", "base: oci:system\n" + layers(vendor, "url: " + url));

      assertThat(
              workdir.inImage(
                  "rpm -qa library compiler tool; ls /usr/share/licenses/library",
                  "--runtime",
                  "--attest"))
          .isEqualTo("library-1-1.x86_64\nCOPYING\n");
      assertThat(shippedBySbom()).contains("library").doesNotContain("compiler", "tool");
      assertThat(workdir.build("--runtime").digest())
          .isEqualTo(
              workdir
                  .build("--runtime", "--runner=native", "--store", workdir.path("other"))
                  .digest());
    }
  }

  private static TestPackage[] packages(String licence) {
    return new TestPackage[] {
      TestPackage.of("tool", "1").needs("library"),
      TestPackage.of("compiler", "1")
          .file("/opt/compiler", "x")
          .file(licence.formatted("compiler"), "x"),
      TestPackage.of("library", "1")
          .needs("compiler")
          .file("/opt/library/data", "x")
          .file("/opt/library/header", "x")
          .file(licence.formatted("library"), "x")
    };
  }

  private static String layers(SignedRepository vendor, String repository) {
    return """
        layers:
          - name: stack
            runtime: needed
            packages:
              install: [tool]
              repositories: [{name: vendor, %s, key: {url: "%s", fingerprints: %s}}]
        tests: [{name: data, run: cat /opt/library/data}]
        """
        .formatted(repository, vendor.key("key").url(), vendor.fingerprint());
  }

  private List<String> shippedBySbom() throws IOException {
    String script =
        "jq -r '.components[] | select(.scope == \"required\").name' $(grep -l '^{\"bomFormat' out/blobs/sha256/*)";
    return workdir.run("bash", "-ec", script).succeeded().out().lines().toList();
  }
}
