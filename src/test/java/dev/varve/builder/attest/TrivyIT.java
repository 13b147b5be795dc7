package dev.varve.builder.attest;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Streams;
import dev.varve.testing.Fixtures;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The real Trivy finds through Varve's SBOM what it finds in the image. */
class TrivyIT {
  private static final Map<String, Object> UNFIXED = Map.of("FixedVersion", "9:999");

  private final Workdir workdir;

  TrivyIT(@TempDir Path folder) throws IOException {
    workdir = Workdir.in(folder);
  }

  @Test
  void inDebiansPackagesByTheirSourcesAndInPythonsThatAScriptInstalled() throws IOException {
    workdir.image(
        """
      layers:
        - name: python
          run: |
            mkdir -p /opt/lib/six-1.0.dist-info && cd "$_"
            printf 'Metadata-Version: 2.1\\nName: six\\nVersion: 1.0\\n' | tee RECORD >METADATA
      """);
    new AdvisoryDatabase()
        .with("debian 13", "glibc", "CVE-2000-1", UNFIXED)
        .with("debian 13", "bash", "CVE-2000-2", UNFIXED)
        .with("debian 13", "util-linux", "CVE-2000-3", Map.of("FixedVersion", "1:0.1"))
        .with(
            "pip::GitHub Security Advisory pip",
            "six",
            "CVE-2000-4",
            Map.of("VulnerableVersions", List.of("<2")))
        .writeTo(workdir.path("trivy"));

    assertThat(findings())
        .contains("libc6 CVE-2000-1", "bash CVE-2000-2", "bsdutils CVE-2000-3", "six CVE-2000-4");
    assertThat(workdir.path("sbom.json")).content().contains("&upstream=glibc\"");
  }

  @Test
  void inAlmaLinux() throws IOException {
    workdir.write("root/etc/os-release", "ID=almalinux\nVERSION_ID=8.10\n");
    workdir.write("root/etc/almalinux-release", "AlmaLinux release 8.10 (Cerulean Leopard)\n");
    Files.write(
        workdir.write("root/var/lib/rpm/Packages", ""), Fixtures.read("inspect/Packages.gz"));
    workdir.run("tar", "-cf", "base.tar", "-C", "root", ".").succeeded();
    workdir.write("image.yaml", "base: {rootfs: base.tar}\nlayers: []\n");
    new AdvisoryDatabase()
        .with("alma 8", "large", "CVE-2000-1", UNFIXED)
        .writeTo(workdir.path("trivy"));

    assertThat(findings()).containsExactly("large CVE-2000-1");
    assertThat(workdir.path("sbom.json"))
        .content()
        .containsPattern("&upstream=large-.*\\.src\\.rpm");
  }

  /** Builds the image, and returns the findings that both scans must agree on. */
  private Set<String> findings() throws IOException {
    workdir.build().succeeded();
    Set<String> inImage = scan("image", "--input", "out");
    workdir.build("--attest").succeeded();
    workdir
        .run("bash", "-ec", "cp $(grep -l '^{\"bomFormat' out/blobs/sha256/*) sbom.json")
        .succeeded();
    assertThat(scan("sbom", "sbom.json")).isEqualTo(inImage);
    return inImage;
  }

  private Set<String> scan(String... target) throws IOException {
    Stream<String> offline =
        Stream.of(
            "--cache-dir=trivy",
            "--format=json",
            "--scanners=vuln",
            "--skip-db-update",
            "--skip-java-db-update",
            "--skip-version-check",
            "--disable-telemetry",
            "--offline-scan");
    JsonNode report =
        workdir
            .run(Streams.concat(Stream.of("trivy"), Stream.of(target), offline).toArray())
            .json();
    return report.findParents("VulnerabilityID").stream()
        .map(found -> found.get("PkgName").asText() + " " + found.get("VulnerabilityID").asText())
        .collect(toSet());
  }
}
