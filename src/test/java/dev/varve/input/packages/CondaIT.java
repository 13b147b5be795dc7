package dev.varve.input.packages;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.PipIndex;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Real packages from conda-forge. */
class CondaIT {
  @TempDir Path folder;

  @Test
  void aLockedEnvironmentIsInstalledOfflineAndGivesOneDigestOnBothRunners() throws IOException {
    Workdir workdir = Workdir.in(folder);
    Path file = workdir.image("layers: [{name: env, conda: [bzip2]}]");
    workdir.varve("lock", file).succeeded();
    String digest = workdir.build("--locked", "--offline", "--attest").digest();

    assertThat(
            workdir.inImage(
                "type -P bzip2; echo a | bzip2 | bunzip2; ls -A /root /opt; grep -l varve/pins /opt/conda/conda-meta/* || true",
                "--locked"))
        .startsWith("/opt/conda/bin/bzip2\na\n")
        .doesNotContain(".conda", "mamba", ".cache", ".json");
    assertThat(
            workdir
                .run("sh", "-c", "grep -aho 'pkg:conda/bzip2@[^\"]*' -r out/blobs | sort -u")
                .out()
                .lines())
        .singleElement()
        .asString()
        .contains("?build=");
    assertThat(
            workdir.build("--locked", "--runner=native", "--store", workdir.path("other")).digest())
        .isEqualTo(digest);
  }

  @Test
  void anUnknownPackageAndATakenPrefixAreNamed() throws IOException {
    Workdir workdir = Workdir.in(folder);
    workdir.image("layers: [{name: env, conda: [no-such-package]}]");
    assertThat(workdir.build().failedWith(1)).contains("no-such-package", "does not exist");

    workdir.image("layers: [{name: env, conda: {packages: [bzip2], prefix: /usr}}]");
    assertThat(workdir.build().failedWith(1)).contains("/usr is there already");
  }

  @Tag("long")
  @Test
  void anEnvironmentFileWithPythonAndPipIsReproducible() throws IOException {
    try (PipIndex index = new PipIndex()) {
      index.wheel("lib", "1.0", "");
      Workdir workdir = Workdir.in(folder);
      workdir.write("envs/requirements.txt", "lib");
      workdir.write("project/requirements.txt", "absent");
      workdir.write(
          "envs/environment.yml",
          """
          name: any
          channels: [conda-forge, nodefaults]
          dependencies:
            - python=3.12
            - six
            - pip: [--index-url %s, -r requirements.txt]
          variables: {FLAVOUR: plain}
          """
              .formatted(index.url("simple")));
      workdir
          .varve(
              "lock",
              workdir.image(
                  "layers: [{name: env, sources: [project], conda: envs/environment.yml}]"))
          .succeeded();

      assertThat(
              workdir.inImage(
                  "python -c 'import lib, six, sys; print(sys.prefix, lib.VERSION)'; echo $FLAVOUR",
                  "--locked"))
          .isEqualTo("/opt/conda 1.0\nplain\n");
      assertThat(
              workdir
                  .build("--locked", "--runner=native", "--store", workdir.path("other"))
                  .digest())
          .isEqualTo(workdir.build("--locked").digest());
    }
  }

  @Tag("long")
  @Test
  void aProgramCallsMkl() throws IOException {
    Workdir workdir = Workdir.in(folder);
    workdir.write(
        "dot.c",
        """
        #include <mkl.h>
        #include <stdio.h>
        int main(void) {
          double x[] = {1, 2, 3};
          MKLVersion version;
          mkl_get_version(&version);
          printf("%d.%d %g\\n", version.MajorVersion, version.UpdateVersion, cblas_ddot(3, x, 1, x, 1));
        }
        """);
    Path file =
        workdir.image(
            """
        layers:
          - {uses: mkl, with: {from: conda, static: false}}
          - name: dot
            build-packages: [gcc, libc6-dev]
            sources: [dot.c]
            run: gcc dot.c -I"$MKLROOT/include" -L"$MKLROOT/lib" -lmkl_rt -o /usr/local/bin/dot
        """);
    workdir.varve("lock", file).succeeded();

    assertThat(workdir.inImage("dot", "--locked", "--offline")).isEqualTo("2025.3 14\n");
  }
}
