package dev.varve.builder.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.FaultyRegistry;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a step is given, and what it may hand on. */
class StepsIT {
  private Workdir workdir;

  @BeforeEach
  void open(@TempDir Path folder) throws IOException {
    workdir = Workdir.in(folder);
  }

  @Test
  void aStepHasANetworkOnlyIfItAsks() throws IOException {
    try (FaultyRegistry server = new FaultyRegistry()) {
      String probe =
          "if : 2>/dev/null </dev/tcp/%s; then echo open; else echo closed; fi"
              .formatted(server.address().replace(':', '/'));
      workdir.environment().put("http_proxy", "http://127.0.0.1:9");
      workdir.image(
          """
          layers:
            - {name: closed, run: '%s >/closed'}
            - {name: open, network: true, run: '%s >/open; echo "$http_proxy" >>/open'}
          """
              .formatted(probe, probe));

      assertThat(workdir.inImage("cat /closed /open; echo \"${http_proxy:-none}\""))
          .isEqualTo("closed\nopen\nhttp://127.0.0.1:9\nnone\n");
      workdir.environment().remove("http_proxy");
      assertThat(workdir.build().built()).isEmpty();
    }
  }

  @Test
  void layersThatStartTogetherShareTheCoresAndRunSideBySide() throws IOException {
    workdir.image(
        """
        layers:
          - {name: a, needs: [], memory: {compile: 1MB, link: 1MB}, run: echo $JOBS >/a}
          - {name: b, needs: [], memory: {compile: 1MB, link: 1MB}, run: echo $JOBS >/b}
          - {name: c, memory: {compile: 1MB, link: 1TB}, run: echo $JOBS $LINK_JOBS >/c}
        """);

    assertThat(workdir.inImage("cat /a /b /c", "--jobs", "8")).isEqualTo("4\n4\n8 1\n");
  }

  @Test
  void nestedMakesGetTheJobCountButInstallsStaySerialAndZerosAreWarnedOf() throws IOException {
    workdir.write(
        "app/Makefile",
        "all install:\n\t@echo $@ $(filter-out -j1,$(filter -j%,$(MAKEFLAGS))) >>/jobs\n");
    workdir.write("app/configure", "#!/bin/sh\n").toFile().setExecutable(true);
    workdir.image(
        """
        layers:
          - name: app
            sources: [app]
            memory: {compile: 1MB, link: 1MB}
            prepare: |
              python3 -c 'import os; os.system("make")'
              make install
              make -j2 install
              truncate -s 146000292 /var/log/lastlog
            autotools: {}
        """);

    assertThat(workdir.build("--jobs", "3").succeeded().err())
        .contains("/var/log/lastlog is 146.0 MB of zeros", "--no-log-init");
    assertThat(workdir.inImage("cat /jobs").lines())
        .containsExactly("all -j3", "install", "install -j2", "all -j3", "install");
  }

  @Test
  void patchesEditsAndAutotoolsTakeTheirTextAsText() throws IOException {
    workdir.write("app/word", "old & $1 \\n\n");
    workdir
        .write("app/configure", "#!/bin/sh\nprintf '%s\\n' \"$@\" >arguments\n")
        .toFile()
        .setExecutable(true);
    workdir.write("app/Makefile", "all:\ninstall:\n\tcat word arguments >/result\n");
    workdir.image(
        """
        layers:
          - name: app
            sources: [{path: app}]
            edits: [{files: "w*", find: "old & $1", replace: "& new"}]
            autotools: {prefix: /opt/a b, options: ["--x=$(id); 'q'"]}
        """);

    assertThat(workdir.inImage("cat /result"))
        .isEqualTo("& new \\n\n--prefix=/opt/a b\n--x=$(id); 'q'\n");
  }

  @Test
  void buildOnlyPackagesAndLayersStayOutOfTheImage() throws IOException {
    workdir.write("app/word", "old\n");
    workdir.write("fix.patch", "--- a/word\n+++ b/word\n@@ -1 +1 @@\n-old\n+new\n");
    workdir.image(
        """
        layers:
          - {name: tool, run: echo made >/tool}
          - name: app
            build-needs: [tool]
            build-packages: [patch]
            sources: [{path: app}]
            patches: [fix.patch]
            run: cat /tool word >/app
        """);

    assertThat(
            workdir.inImage(
                "cat /app; [ ! -e /tool ] && [ ! -e /usr/bin/patch ] && ! dpkg -s patch"))
        .isEqualTo("made\nnew\n");
  }

  @Test
  void aRuntimeImageComesFromTheSameLayers() throws IOException {
    workdir.image(
        """
        layers:
          - {name: tools, runtime: [], run: touch /compiler}
          - {name: lib, runtime: [/opt/lib], run: "mkdir -p /opt/{lib,include} && touch /opt/lib/a /opt/include/a.h"}
        """);
    workdir.build().succeeded();

    assertThat(workdir.build("--runtime").built()).isEmpty();
    assertThat(workdir.inImage("find /opt -type f; [ ! -e /compiler ]", "--runtime"))
        .isEqualTo("/opt/lib/a\n");
  }

  @Test
  void exportsComeFromTheCacheAndMayNotClash() throws IOException {
    String layers =
        "layers: [{name: py, each: ['3.9', '3.10'], ship: false, export: [dist/*], run: 'mkdir dist && echo $PARAM_ITEM >dist/%s.txt'}]";
    workdir.image(layers.formatted("$PARAM_ITEM"));
    assertThat(workdir.build().built()).containsExactly("py/3.9", "py/3.10");

    assertThat(workdir.build("--export", workdir.path("wheels")).built()).isEmpty();
    assertThat(workdir.path("wheels/3.10.txt")).hasContent("3.10");

    workdir.image(layers.formatted("same"));
    assertThat(workdir.build("--export", workdir.path("wheels")).failedWith(1))
        .contains("py/3.9 and py/3.10 export different files named same.txt");
    assertThat(workdir.path("wheels/same.txt")).doesNotExist();
  }

  @Test
  void oneInstallServesEveryTargetList() throws IOException {
    workdir.image(
        """
        layers:
          - name: blas
            run: |
              mkdir -p /opt/rocblas/library && cd /opt/rocblas/library
              for name in TensileLibrary_{gfx90a,gfx1030,gfx1100}.co TensileLibrary_fallback.dat; do echo old >$name; done
          - {name: later, run: cd /opt/rocblas/library && rm *gfx1030* && echo new >TensileLibrary_gfx90a.co}
        """);
    String list = "cd /opt/rocblas/library; grep . * | cut -d_ -f2";

    assertThat(workdir.inImage(list, "--targets", "gfx1100"))
        .isEqualTo("fallback.dat:old\ngfx1100.co:old\n");
    assertThat(workdir.build("--targets", "gfx1100").json().path("leftOut").asLong()).isPositive();
    assertThat(workdir.build("--targets", "gfx90a,gfx1030").built()).isEmpty();
    assertThat(workdir.inImage(list, "--targets", "gfx90a,gfx1030"))
        .isEqualTo("fallback.dat:old\ngfx90a.co:new\n");
    assertThat(workdir.inImage(list))
        .isEqualTo("fallback.dat:old\ngfx1100.co:old\ngfx90a.co:new\n");
  }

  @Test
  void aGpusJobLeavesNothingInACacheMountAndOnlyWarnsIfItsScriptFails() throws IOException {
    Path file =
        workdir.image(
            """
      targets: [gfx90a, gfx1100]
      layers:
        - name: app
          hip: true
          ccache: true
          caches: {wheels: /wheels}
          run: 'ls /wheels >/found; touch /wheels/built; [[ -z ${VARVE_ONLY_GPU-} ]]'
      """);
    Object[] plan = {"plan", file, "--github-matrix", "--split-gpus"};

    assertThat(workdir.varve("build", file, "--only=app@gfx90a").succeeded().err())
        .contains("warning: app with code for gfx90a alone");
    assertThat(workdir.varve(plan).json().findValuesAsText("layer")).containsExactly("app@gfx1100");
    assertThat(workdir.inImage("cat /found")).isEmpty();
  }
}
