package dev.varve.tool.export;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.SignedRepository;
import dev.varve.testing.TestBase;
import dev.varve.testing.TestPackage;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Path;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ExportIT {
  private static final String RECIPE =
      """
      base: docker-daemon:%s
      targets: gfx90a
      env: {ODD: 'a "b"  $HOME \\ `c` ''d'' \\'}
      labels: {"org.example/note": "$not # expanded"}
      workdir: /opt/app
      user: nobody
      entrypoint: [greet]
      layers:
        - name: sdk
          packages:
            install: [sdk]
            repositories:
              - {name: vendor, url: "%s", suite: stable, priority: 600, key: {url: "%s", fingerprints: ["%s"]}}
        - name: tool
          needs: []
          run: mkdir /opt/tool && echo made-by-tool >/opt/tool/word
        - name: tidy
          needs: []
          run: rm /etc/issue && rm -r /srv && echo now-a-file >/srv
          check: test -f /srv && touch /checked
        - name: app
          needs: [sdk]
          build-needs: [tool]
          hip: {exempt: ["/**"]}
          sources: [{path: app}]
          packages: {unpack: [data]}
          edits: [{files: greet, find: WHO, replace: "the $world"}]
          pip: {venv: /opt/venv}
          paths: {PATH: /opt/app/bin}
          exclude: ["/opt/app/**/*.a", /opt/app/empty/**, /opt/app/link/junk]
          export: greet
          run: |
            install -D greet /opt/app/bin/greet
            install -d -o nobody -m 700 /opt/app/lib
            mkdir /opt/app/empty
            touch /opt/app/lib/{x.a,'y z.so'} /opt/app/empty/gone /opt/app/bin/junk
            ln /opt/app/bin/greet /opt/app/bin/twin
            ln -s bin /opt/app/link
            cat /opt/tool/word data/usr/share/data >/opt/app/notes
            echo "$GPU_TARGETS $ODD" >>/opt/app/notes
            echo changed >>/etc/debian_version
      """;

  private static final String SURVEY =
      """
      find /opt /srv /etc/issue /checked /src /varve /tmp -path /opt/venv/* -prune -o -printf '%p %y %m %u\\n' 2>&1 | sort
      stat -c %h bin/twin
      cat notes /srv /etc/debian_version /usr/share/sdk
      env | grep -v ^HOSTNAME= | sort
      """;

  @TempDir Path folder;

  @Test
  void dockerBuildsWhatVarveBuilds() throws IOException {
    Workdir box = Workdir.in(folder);
    String ours = "varve-test:" + UUID.randomUUID();
    String theirs = "varve-test:" + UUID.randomUUID();
    try (SignedRepository vendor = new SignedRepository()) {
      String url =
          vendor.deb(
              "apt",
              "stable",
              "Vendor",
              TestPackage.of("sdk", "1.0").file("/usr/share/sdk", "from the vendor\n"),
              TestPackage.of("data", "1.0").file("/usr/share/data", "unpacked\n"));
      box.write("app/greet", "#!/bin/sh\necho 'hello, WHO'\n");
      Path file =
          box.write(
              "image.yaml",
              RECIPE.formatted(
                  TestBase.image(), url, vendor.key("key").url(), vendor.fingerprint()));

      box.varve("export-dockerfile", file, "--output", box.path("context")).succeeded();
      dockerBuild(box, theirs);
      box.varve("build", file, "--load", ours).succeeded();

      assertThat(docker(box, "run", "--rm", "--network=none", theirs))
          .isEqualTo("hello, the $world\n");
      assertThat(survey(box, theirs))
          .contains("made-by-tool", "from the vendor", "y z.so")
          .isEqualTo(survey(box, ours));
    } finally {
      box.run("docker", "rmi", ours, theirs);
    }
  }

  @Test
  @Tag("long")
  void aBaseWithoutANameTravelsInTheContext() throws IOException {
    Workdir box = Workdir.in(folder);
    box.image(
        "env: {FROM_BASE: kept}\nentrypoint: [echo]\nlayers: [{name: tidy, run: rm /etc/issue}]");
    box.build().succeeded();
    Path file =
        box.write(
            "top.yaml",
            """
        base: oci:out
        layers:
          - {name: a, run: 'test ! -e /etc/issue; echo "$FROM_BASE" >/word'}
        entrypoint: [cat, /word]
        """);
    String name = "varve-test:" + UUID.randomUUID();
    try {
      box.varve("export-dockerfile", file, "--output", box.path("context")).succeeded();
      dockerBuild(box, name);

      assertThat(docker(box, "run", "--rm", "--network=none", name)).isEqualTo("kept\n");
    } finally {
      box.run("docker", "rmi", name);
    }
  }

  private static void dockerBuild(Workdir box, String name) throws IOException {
    Workdir.Outcome build =
        box.run("docker", "build", "--network=host", "--force-rm", "--tag", name, "context");
    assertThat(build.exit()).as("%s%s", build.out(), build.err()).isZero();
  }

  private static String survey(Workdir box, String image) throws IOException {
    return docker(box, "run", "--rm", "--network=none", "--entrypoint=bash", image, "-c", SURVEY)
        + docker(
            box,
            "inspect",
            "--format={{index .Config.Labels \"org.example/note\"}} {{.Config.User}}",
            image);
  }

  private static String docker(Workdir box, String... arguments) throws IOException {
    return box.run(Stream.concat(Stream.of("docker"), Stream.of(arguments)).toArray())
        .succeeded()
        .out();
  }
}
