package dev.varve.builder.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.FaultyRegistry;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The check of the whole image. A copy of {@code ls} with one name replaced stands in for a
 * compiled program.
 */
class FindingsIT {
  private static final String KERNELS =
      "mkdir -p /opt/rocblas/library && cd /opt/rocblas/library && ";

  private Workdir workdir;

  @BeforeEach
  void open(@TempDir Path folder) throws IOException {
    workdir = Workdir.in(folder);
  }

  @Test
  void aTargetWithoutKernelsNamesTheLibraryAndAStrictBuildWritesNothing() throws IOException {
    Path file =
        workdir.image(
            "targets: [gfx1100]\nlayers: [{name: blas, export: /opt/rocblas, run: '"
                + KERNELS
                + "touch lazy_gfx{1030,1100}.dat'}]\n");
    assertThat(workdir.build("--targets", "gfx1201").failedWith(1))
        .contains(
            "warning: rocBLAS has no kernels for gfx1201",
            "it has them for gfx1030, gfx1100",
            "error: nothing in the image has code for the target gfx1201");
    assertThat(workdir.build("--strict").succeeded().findings()).isEmpty();

    try (FaultyRegistry registry = new FaultyRegistry()) {
      Workdir.Outcome strict =
          workdir.varve(
              "build",
              file,
              "--json",
              "--strict",
              "--targets",
              "gfx1100,gfx1201",
              "--push",
              registry.address() + "/app",
              "--output",
              workdir.path("refused"),
              "--export",
              workdir.path("refused"));
      assertThat(strict.failedWith(1)).contains("nothing was written").doesNotContain("Pushed");
      assertThat(strict.findings())
          .containsExactly("missing-kernels:rocblas", "unserved-target:gfx1201");
      assertThat(strict.out()).doesNotContain("\"digest\"");
      assertThat(registry.server().requests("^(PUT|POST|PATCH)")).isEmpty();
      assertThat(workdir.path("refused")).doesNotExist();
    }

    String yaml = Files.readString(file);
    Files.writeString(
        file, yaml + "strict: true\nallow: [unserved-target, 'missing-kernels:hip*']\n");
    workdir.build("--targets", "gfx1201").failedWith(1);
    Files.writeString(
        file, yaml + "strict: true\nallow:\n  - missing-kernels:roc*\n  - unserved-target\n");
    assertThat(workdir.build("--targets", "gfx1201").succeeded().findings()).isEmpty();
    Files.writeString(file, yaml + "allow: [missing-kernel]\n");
    assertThat(workdir.build().failedWith(2)).contains("image.yaml:4", "missing-kernels");
  }

  @Test
  void aRuntimeImageNamesTheLibrariesThatItsListLacks() throws IOException {
    workdir.image(
        """
        layers:
          - name: app
            runtime: [/usr/local/bin, /opt/nothing]
            run: |
              sed s/libselinux.so.1/libneeded0.so.1/g /usr/lib/*/libselinux.so.1 >/usr/local/lib/libneeded0.so.1
              sed s/libselinux.so.1/libneeded0.so.1/g /usr/bin/ls >/usr/local/bin/app
        """);
    assertThat(workdir.build().succeeded().findings()).isEmpty();

    Workdir.Outcome runtime = workdir.build("--runtime");
    assertThat(runtime.failedWith(1))
        .contains(
            "/usr/local/bin/app needs libneeded0.so.1",
            "Add /usr/local/lib/libneeded0.so.1* to the 'runtime' of app");
    assertThat(runtime.findings())
        .containsExactly("unmatched-pattern:/opt/nothing", "missing-library:libneeded0.so.1");
  }

  @Test
  void theBasesOwnFaultsAreNoFindingsButBreakingTheBaseIs() throws IOException {
    workdir.image(
        "layers: [{name: a, run: 'ln -s /nowhere /old && sed s/libselinux.so.1/libneeded0.so.1/g /usr/bin/ls >/app'}]");
    assertThat(workdir.build().findings())
        .containsExactly("missing-library:libneeded0.so.1", "dangling-link:/old");
    Files.writeString(
        workdir.path("image.yaml"), "\nallow: [missing-library]", StandardOpenOption.APPEND);
    workdir.build().succeeded();

    Path upper =
        workdir.write(
            "upper.yaml",
            "base: oci:out\nlayers: [{name: b, run: 'ln -s /proc/mounts /mounts && rm /usr/lib/*/libattr.so*'}]");
    assertThat(
            workdir
                .varve("build", upper, "--json", "--output", workdir.path("upper"))
                .succeeded()
                .findings())
        .containsExactly("missing-library:libattr.so.1");
  }

  @Test
  void aHipLayerWithoutDeviceCodeProvesNothing() throws IOException {
    workdir.image(
        "targets: [gfx1100]\nlayers: [{name: app, hip: true, run: cp /usr/bin/ls /app}]\n");
    Workdir.Outcome built = workdir.build();
    assertThat(built.failedWith(1)).containsOnlyOnce("none of its files holds device code");
    Files.writeString(
        workdir.path("image.yaml"), "allow: [no-device-code]", StandardOpenOption.APPEND);
    workdir.build().succeeded();

    assertThat(
            workdir
                .varve("verify", "oci:" + workdir.path("out"), "--strict", "--targets", "gfx1100")
                .exit())
        .isEqualTo(1);
    workdir.varve("verify", "oci:" + workdir.path("out"), "--targets", "gfx1100").succeeded();
    assertThat(built.findings()).containsExactly("no-device-code:app");
  }

  @Test
  void aLinkToAnotherGpusKernelsNamesKeepTargets() throws IOException {
    Path file =
        workdir.image(
            "targets: [gfx1010]\nlayers: [{name: blas, run: '"
                + KERNELS
                + "mkdir gfx1030 && touch lazy_gfx1030.dat gfx1030/a.co && ln -s lazy_gfx1030.dat lazy_gfx1010.dat && ln -s gfx1030 gfx1010'}]\n");

    Workdir.Outcome built = workdir.build();
    assertThat(built.failedWith(1)).contains("Add gfx1030 to 'keep-targets'");
    assertThat(built.findings())
        .containsExactly(
            "dangling-link:/opt/rocblas/library/gfx1010",
            "dangling-link:/opt/rocblas/library/lazy_gfx1010.dat");
    Files.writeString(file, Files.readString(file) + "keep-targets: [gfx1030]\n");
    workdir.build("--strict").succeeded();
  }

  @Test
  void everyUsualWayOfPointingIntoTheBuildIsFound() throws IOException {
    workdir.write("app/tool", "");
    workdir.image(
        """
        paths: {PYTHONPATH: /src/python}
        workdir: /src
        layers:
          - name: app
            sources: [app]
            caches: {tree: /tree}
            run: |
              mkdir /o && cd /o && touch /tree/made
              ln -s /src/tool link
              ln -s ../tree/made relative
              sed 's,$ORIGIN,/src/bb,' /usr/lib/*/gconv/EUC-JP.so >runpath.so
              echo '#!/src/venv/bin/python' >shebang
              printf '#!/bin/sh\\nexec "/tree/made" "$@"\\n' >wrapper
              echo /src >editable.pth
              echo "MAPPING = {'app': '/src/app'}" >__editable___app_finder.py
              echo 'Cflags: -I/src/include' >app.pc
              echo 'set(APP_LIBRARY "/tree/libapp.so")' >app-config.cmake
              echo /tree/lib >/etc/ld.so.conf.d/app.conf
              printf '#!/bin/sh\\n# from /src/a\\ncd /src && make "$top"/src/a $top/src/b /usr/src/c /srcs/d\\n' >harmless
        """);

    Workdir.Outcome built = workdir.build();

    assertThat(built.failedWith(1))
        .contains(
            "warning: /o/runpath.so looks for libraries at /src/bb",
            "error: /o/link is a link to /src/tool, which only the build had");
    assertThat(built.findings())
        .containsExactlyInAnyOrderElementsOf(
            Stream.of(
                    "/o/link",
                    "/o/relative",
                    "/o/runpath.so",
                    "/o/shebang",
                    "/o/wrapper",
                    "/o/editable.pth",
                    "/o/__editable___app_finder.py",
                    "/o/app.pc",
                    "/o/app-config.cmake",
                    "/etc/ld.so.conf.d/app.conf",
                    "PYTHONPATH")
                .map(subject -> "build-path:" + subject)
                .toList());
    Files.writeString(workdir.path("image.yaml"), "allow: [build-path]", StandardOpenOption.APPEND);
    workdir.build().succeeded();
    assertThat(workdir.varve("verify", "--json", "oci:" + workdir.path("out")).findings())
        .contains("build-path:/o/link", "build-path:/o/shebang", "dangling-link:/o/relative");
  }

  @Test
  void whatHasNoEffectSaysWhatToWrite() throws IOException {
    workdir.write("app/file", "");
    workdir.image("layers: [{name: app, sources: [app]}]\n");

    Workdir.Outcome built = workdir.build("--runtime");

    assertThat(built.findings()).containsExactly("no-effect:app", "no-effect:--runtime");
    assertThat(built.succeeded().err())
        .contains("files: [{from: ., to: /opt/app}]", "'runtime: needed'");
  }

  @Test
  void patternsFollowTheImagesLinks() throws IOException {
    workdir.image(
        """
        layers:
          - name: rocm
            runtime: [/opt/rocm/lib]
            exclude: [/opt/rocm/doc, /opt/latest, /opt/rocm/typo, /lib/big]
            run: |
              mkdir -p /opt/rocm-6/{lib,doc,include} && touch /opt/rocm-6/{lib,doc,include}/a /usr/lib/big
              ln -s /opt/rocm-6 /etc/alternatives/rocm && ln -s /etc/alternatives/rocm /opt/rocm && ln -s rocm-6 /opt/latest
        """);
    String list = "cd /opt && echo * rocm/*/* && [ ! -e /usr/lib/big ]";

    assertThat(workdir.inImage(list)).isEqualTo("rocm rocm-6 rocm/include/a rocm/lib/a\n");
    assertThat(workdir.inImage(list, "--runtime")).isEqualTo("rocm rocm-6 rocm/lib/a\n");
    assertThat(workdir.build("--runtime").findings())
        .containsExactly("unmatched-pattern:/opt/rocm/typo");
  }
}
