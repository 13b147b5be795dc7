package dev.varve.builder.pipeline;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.Varve;
import dev.varve.format.layer.Layers;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Globs;
import dev.varve.testing.EnterpriseBase;
import dev.varve.testing.PipIndex;
import dev.varve.testing.SignedRepository;
import dev.varve.testing.TestPackage;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Varve's own scripts decide a layer's bytes, and are no part of its key. So what they make with
 * the real apt, dnf and pip is held to {@code golden-installs.txt}. Where that has to change, a
 * {@code plan.Revision} must change the keys of the layers concerned.
 */
class GoldenInstallsIT {
  /**
   * These hold the base's own packages, which move with Debian, or a key that is new in each run.
   */
  private static final Globs VARYING =
      Globs.parse(
          "/var/lib/dpkg/status /var/lib/apt/extended_states **/rpmdb.sqlite /var/cache/debconf"
              + " /etc/apt/keyrings/* /etc/pki/rpm-gpg/*");

  private static final String PACKAGES =
      """
      layers:
        - name: golden
          packages:
            install: [sdk]
            repositories:
              - {name: vendor, url: "https://vendor.invalid/repo", suite: stable, priority: 60, key: {url: "%s", fingerprints: ["%s"]}}
      """;

  private static final TestPackage[] SDK = {
    TestPackage.of("sdk", "1.0")
        .needs("runtime")
        .recommends("manual")
        .file("/opt/sdk/tool", "#!/bin/sh\n")
        .afterInstall("date -u +%Y >/opt/sdk/year"),
    TestPackage.of("runtime", "2.0").file("/opt/sdk/runtime", "runtime"),
    TestPackage.of("manual", "1.0").file("/opt/sdk/manual", "manual")
  };

  private final Workdir workdir;

  GoldenInstallsIT(@TempDir Path folder) throws IOException {
    workdir = Workdir.in(folder);
  }

  @Test
  void apt() throws IOException {
    try (SignedRepository vendor = new SignedRepository()) {
      vendor.deb("repo", "stable", "Vendor", SDK);
      workdir.image(PACKAGES.formatted(vendor.key("key").url(), vendor.fingerprint()));
      assertGolden("apt", "--mirror=https://vendor.invalid/=" + vendor.url(""));
    }
  }

  @Test
  void dnf() throws IOException {
    try (SignedRepository vendor = new SignedRepository()) {
      vendor.rpm("repo", SDK);
      onEnterpriseBase(PACKAGES.formatted(vendor.key("key").url(), vendor.fingerprint()));
      assertGolden("dnf", "--mirror=https://vendor.invalid/=" + vendor.url(""));
    }
  }

  @Test
  void pip() throws IOException {
    try (PipIndex index = new PipIndex()) {
      index.wheel("vision", "1.0", "Requires-Dist: tensor\n");
      index.wheel("tensor", "2.6+rocm6.4", "");
      onEnterpriseBase(
          """
          layers:
            - name: golden
              build-env: {PIP_BREAK_SYSTEM_PACKAGES: "1"}
              pip: {packages: [vision], index-url: "%s"}
          """
              .formatted(index.url("simple")));
      assertGolden("pip");
    }
  }

  @Test
  void script() throws IOException {
    workdir.write("app/Makefile", "install:\n\tinstall -D word /opt/app/word\n");
    workdir.write("app/word", "old\n");
    workdir.image(
        """
        layers:
          - name: golden
            sources: [app]
            edits: [{files: word, find: old, replace: new}]
            run: make install; { umask; pwd; id; env | grep -v 'JOBS\\|MAKE\\|^_=\\|SHLVL\\|OLDPWD' | sort; } >/opt/app/seen
        """);
    assertGolden("script");
  }

  private void onEnterpriseBase(String yaml) throws IOException {
    workdir.write("image.yaml", "base: {rootfs: " + EnterpriseBase.rootfs() + "}\n" + yaml);
  }

  private void assertGolden(String kind, Object... options) throws IOException {
    workdir.build(options).succeeded();
    Image image = workdir.built();
    List<String> lines = new ArrayList<>();
    for (int i = 0; i < image.manifest().layers().size(); i++) {
      if ("golden".equals(image.manifest().layers().get(i).annotations().get("dev.varve.layer"))) {
        Layers.read(image, i, (entry, body) -> lines.add(kind + " " + describe(entry, body)));
      }
    }
    String golden = Varve.resource(Varve.class, "golden-installs.txt");
    assertThat(String.join("\n", lines))
        .isEqualTo(
            golden.lines().filter(line -> line.startsWith(kind + " ")).collect(joining("\n")));
  }

  private static String describe(Entry entry, InputStream body) throws IOException {
    boolean fixed = entry.type() == Entry.Type.FILE && !VARYING.matches(entry.name());
    return "%s %s %o %d:%d %s"
        .formatted(
            entry.name(),
            entry.type(),
            entry.mode(),
            entry.uid(),
            entry.gid(),
            fixed ? Digest.of(body).brief() : "-");
  }
}
