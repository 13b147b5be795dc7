package dev.varve.builder.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Entry;
import dev.varve.testing.TestRegistry;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a step does to files is what its layer does to an image. */
class LayerContentsIT {
  private Workdir workdir;

  @BeforeEach
  void open(@TempDir Path folder) throws IOException {
    workdir = Workdir.in(folder);
  }

  private List<String> names(String layer) throws IOException {
    return workdir.entries(layer).stream()
        .map(entry -> (entry.type() == Entry.Type.WHITEOUT ? "-" : "") + entry.name().text())
        .toList();
  }

  @Test
  void aLayerHoldsWhatTheStepChangedAndNothingOfTheEngine() throws IOException {
    workdir.image(
        """
        layers:
          - name: touch
            run: |
              touch /etc/x /src/object.o "$(mktemp -u)".gone
              rm /tmp/*.gone
              echo 127.0.0.2 other >>/etc/hosts
              sleep 600 &
          - {name: library, run: touch /lib/x.so}
        """);

    assertThat(workdir.inImage("readlink /lib; stat -c %a /tmp; ls /usr/lib/x.so"))
        .isEqualTo("usr/lib\n1777\n/usr/lib/x.so\n");
    assertThat(names("touch")).containsExactly("etc", "etc/x");
    assertThat(names("library")).containsExactly("usr", "usr/lib", "usr/lib/x.so");
  }

  @Test
  void foldersAndFilesMayTradePlaces() throws IOException {
    workdir.image(
        """
        layers:
          - name: first
            run: |
              mkdir -p /t/{again,to-file,to-link,gone}/old
              touch /t/from-file
              ln -s again /t/from-link
          - name: second
            run: |
              cd /t
              rm -r ./*
              mkdir again from-file from-link
              touch again/new to-file from-link/new
              ln -s again to-link
        """);

    assertThat(workdir.inImage("find /t -mindepth 1 -printf '%P %y\\n' | sort").lines())
        .containsExactly(
            "again d",
            "again/new f",
            "from-file d",
            "from-link d",
            "from-link/new f",
            "to-file f",
            "to-link l");
    assertThat(names("second"))
        .filteredOn(name -> name.startsWith("-"))
        .containsExactly("-t/again/old", "-t/gone");
  }

  @Test
  void hardlinksStayTogetherThroughSplittingFilteringAndReplacement() throws IOException {
    workdir.image(
        """
        layers:
          - name: links
            exclude: [/h/0]
            run: |
              mkdir /h && cd /h
              echo old >0
              for name in a m z; do ln 0 $name; head -c 30000 /dev/zero >$name-filler; done
          - {name: replace, run: rm /h/a && echo new >/h/a}
        """);

    assertThat(
            workdir.inImage(
                "cd /h; cat a m z; [ m -ef z ]; [ ! -e 0 ]", "--max-layer-size", "40kB"))
        .isEqualTo("new\nold\nold\n");
    assertThat(workdir.built().manifest().layers()).hasSizeGreaterThan(4);
  }

  @Test
  void modesOwnersCapabilitiesAndOddNamesSurvive() throws IOException {
    workdir.image(
        """
        layers:
          - name: odd
            run: |
              mkdir /o && cd /o
              cp /bin/true raw && setcap cap_net_raw+ep raw
              cp /bin/true nice && setcap cap_sys_nice+ep nice
              touch setuid && chmod 4755 setuid
              mkdir -m 2775 setgid && mkdir -m 1777 sticky
              touch big && chown 2097152:2097152 big
              long=$(printf 'n%.0s' {1..101})
              touch "$long" ä.txt $'new\\nline' $'\\xfe' $'\\xff' 'back\\slash' ./-dash
              ln -s "$long" link
        """);

    assertThat(
            workdir.inImage(
                "cd /o; getcap raw nice; stat -c %a setuid setgid sticky; stat -c %u:%g big; ls -L link ä.txt $'new\\nline' $'\\xfe' $'\\xff' 'back\\slash' ./-dash >/dev/null"))
        .isEqualTo("raw cap_net_raw=ep\nnice cap_sys_nice=ep\n4755\n2775\n1777\n2097152:2097152\n");

    String digest = workdir.built().manifest().digest().toString();
    ProcessBuilder posix =
        workdir.process(
            List.of(), "build", "image.yaml", "--no-cache", "--json", "--output", "again");
    posix.environment().putAll(Map.of("LC_ALL", "POSIX", "TZ", "Asia/Tokyo"));
    assertThat(workdir.run(posix).digest()).isEqualTo(digest);
  }

  /** Docker itself refuses to unpack an owner above 2^31, so this one is read from the tar. */
  @Test
  void aHugeOwnerIsKeptAndTheHostsIsNot() throws IOException {
    Path source = workdir.write("app/file", "x");
    if (Files.getAttribute(source, "unix:uid").equals(0)) {
      Files.setAttribute(source, "unix:uid", 1234);
    }
    workdir.image(
        "layers: [{name: own, sources: [{path: app}], run: cp -a file /copy && touch /huge && chown 4000000000 /huge}]");

    workdir.build().succeeded();

    assertThat(workdir.entries("own")).extracting(Entry::uid).containsExactly(0L, 4_000_000_000L);
  }

  @Test
  void anEditThatKeepsSizeAndTimeIsCaught() throws IOException {
    workdir.image(
        """
        layers:
          - {name: first, run: echo aaa >/f}
          - {name: second, run: touch -r /f /src/time && echo bbb >/f && touch -r /src/time /f && ln /etc/passwd /linked}
        """);

    assertThat(workdir.inImage("cat /f; [ /linked -ef /etc/passwd ]")).isEqualTo("bbb\n");
  }

  @Test
  void anImageWithoutFindIsCapturedByTheEngine() throws IOException {
    workdir.image(
        """
        layers:
          - {name: first, run: "mkdir -p /d/old /gone && mv /usr/bin/find /usr/bin/find.off"}
          - name: second
            exclude: [/d/a]
            run: rm -r /d /gone && mkdir /d && echo new >/d/a && ln /d/a /d/b && touch /src/x
        """);

    assertThat(
            workdir.inImage("ls /d; cat /d/b; [ ! -e /gone ] && [ ! -e /src ] && [ ! -e /varve ]"))
        .isEqualTo("b\nnew\n");
    assertThat(names("second")).noneMatch(name -> name.startsWith("etc"));
  }

  @Test
  void aNameThatMeansDeletionIsRefused() throws IOException {
    workdir.image("layers: [{name: bad, run: touch /etc/.wh.passwd}]");

    assertThat(workdir.build().failedWith(1)).contains("bad failed", "/etc/.wh.passwd");
  }

  @Test
  void librariesOfLayersBuiltApartAreAllInTheLinkersCache() throws IOException {
    workdir.image(
        """
        parameters: {copy: {default: 'mkdir -p "/opt/$0" && cp -L /usr/lib/x86_64-linux-gnu/libz.so.1 "/opt/$0" && echo "/opt/$0" >"/etc/ld.so.conf.d/$0.conf"'}}
        layers:
          - {name: a, needs: [], build-env: {COPY: "${{ copy }}"}, run: bash -c "$COPY" a}
          - {name: b, needs: [], build-env: {COPY: "${{ copy }}"}, run: bash -c "$COPY" b}
          - {name: c, needs: [a], run: ldconfig -p | grep -o '/opt/./' >/seen}
        """);

    assertThat(workdir.inImage("cat /seen; ldconfig -p | grep -o '/opt/./' | sort"))
        .isEqualTo("/opt/a/\n/opt/a/\n/opt/b/\n");
  }

  @Test
  void bytecodeIsStillAcceptedOnceTimesAreFixed() throws IOException {
    workdir.image(
        "layers: [{name: py, run: mkdir /p && cd /p && echo 'x = 1' >m.py && python3 -m compileall m.py}]");

    assertThat(workdir.inImage("cd /p; python3 -v -c 'import m' 2>&1"))
        .containsPattern("__pycache__/m\\..*\\.pyc matches /p/m\\.py");
  }

  @Tag("long")
  @Test
  void aTwoGigabyteLayerBuildsAndPushesInASmallHeap() throws IOException {
    // Gzip cannot see from one block to the next, so the blob is as large as the layer.
    workdir.image(
        """
        layers:
          - name: big
            run: |
              python3 -c 'import random, sys; random.seed(1); sys.stdout.buffer.write(random.randbytes(1 << 20))' >block
              for _ in {1..2048}; do echo block; done | xargs cat >/big
        """);
    String name = TestRegistry.address() + "/big:1";

    Workdir.Outcome build =
        workdir.run(
            workdir.process(List.of("-Xmx256m"), "build", "image.yaml", "--json", "--push", name));

    assertThat(build.layer("big").path("size").asLong()).isGreaterThan(1L << 31);
    String manifest =
        workdir
            .run("skopeo", "inspect", "--raw", "--tls-verify=false", "docker://" + name)
            .succeeded()
            .out();
    assertThat(Digest.of(manifest)).hasToString(build.digest());
    assertThat(build.json().path("size").asLong()).isGreaterThan(2_000_000_000L);
  }
}
