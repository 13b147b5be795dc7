package dev.varve.builder.instruction;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.oci.Digest;
import dev.varve.testing.FaultyServer;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * {@code COPY}, {@code ADD} and {@code WORKDIR}, which need no engine. The values are BuildKit's.
 */
class CopyTest {
  private final Workdir workdir;
  private final Project project;

  CopyTest(@TempDir Path folder) throws IOException {
    workdir = Workdir.withoutEngine(folder);
    project = new Project(workdir).write("");
    project.shell(
        "umask 022; mkdir -p dir/in; echo a >a.txt; echo b >dir/b.sh; echo c >dir/in/c.md; chmod 775 dir/b.sh; chmod 700 dir dir/in; ln -s a.txt link; ln a.txt hard; tar -czf t.tgz --owner=5 --group=6 dir a.txt hard");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      COPY dir /x | /x | DIRECTORY 755 0:0
      COPY dir /x | /x/in | DIRECTORY 700 0:0
      COPY dir/b.sh /libs | /usr/lib/b.sh | FILE 775 0:0 b
      COPY link /tmp | /tmp/link | FILE 644 0:0 a
      COPY link /tmp | /tmp | DIRECTORY 1777 0:0
      COPY . /src/ | /src/link | SYMLINK 777 0:0 a.txt
      COPY --chown=app *.txt none* /p/q/ | /p | DIRECTORY 755 1000:1001
      COPY --chown=7:video --chmod=g=u,o-r a.txt /f | /f | FILE 660 7:44 a
      COPY --link a.txt /tmp/ | /tmp | DIRECTORY 755 0:0
      COPY --parents dir/./in/*.md /p | /p/in | DIRECTORY 700 0:0
      COPY --parents dir/./ /p | /p | DIRECTORY 755 0:0
      COPY --parents dir/./ /p | /p/in | null
      COPY --parents . /p | /p/a.txt | null
      COPY --parents * /p | /p/dir/in | DIRECTORY 700 0:0
      COPY --exclude=**/*.md dir /p | /p/in/c.md | null
      COPY --from=base /home /h | /h/app | DIRECTORY 750 1000:1001
      ADD t.tgz /x | /x/dir/b.sh | FILE 775 5:6 b
      ADD t.tgz /x | /x/hard | HARDLINK 644 5:6 x/a.txt
      ADD a.txt /x | /x | FILE 644 0:0 a
      USER app;WORKDIR /var/run/w | /run/w | DIRECTORY 755 1000:1001
      COPY --chown=0:44 --chmod=2775 dir /g;WORKDIR /g/in/a/b | /g/in/a/b | DIRECTORY 2755 0:44
      ENV V=1;COPY <<A /h;"$V" \\$V;A | /h | FILE 644 0:0 "1" $V
      """)
  void gives(String lines, String path, String fact) throws IOException {
    assertThat(
            String.valueOf(
                    project.write("FROM base\n" + lines.replace(';', '\n')).facts().get(path))
                .strip())
        .isEqualTo(fact);
  }

  @Test
  void followsTheDockerfilesOwnIgnoreFileBeforeTheContexts() throws IOException {
    workdir.write("app/.dockerignore", "dir\n!dir/in/*.md\n");
    assertThat(project.write("FROM scratch\nCOPY . .").facts())
        .containsKeys("/dir/in/c.md", "/a.txt")
        .doesNotContainKey("/dir/b.sh");
    assertThat(project.write("FROM scratch\n\nCOPY dir/b.sh .").build().failedWith(2))
        .contains("Dockerfile:3: the build context has no /dir/b.sh, since its ignore file");
    workdir.write("app/Dockerfile.dockerignore", "a.txt");
    assertThat(project.write("FROM scratch\nCOPY . .").facts())
        .containsKey("/dir/b.sh")
        .doesNotContainKey("/a.txt");
  }

  @Test
  void aMissNamesItsFileAndStopsWhereTheSameFilesAreTaken() throws IOException {
    project
        .write("FROM scratch AS all\nCOPY dir /dir\nFROM base\nCOPY --from=all /dir/in /in")
        .build()
        .succeeded();
    workdir.write("app/dir/b.sh", "other");
    assertThat(project.varve("plan").succeeded().out())
        .contains("2: COPY dir /dir", "source dir/b.sh changed", "depends on all/1");
    assertThat(project.build().built()).containsExactly("all/1");
    project.shell("chmod 600 dir/in/c.md");
    assertThat(project.build().layer("stage-1/1").path("reason").asText())
        .isEqualTo("/dir/in of all changed");
  }

  @Test
  void addUndoesAContentEncoding() throws IOException {
    workdir.run("sh", "-ec", "printf hello | gzip >packed").succeeded();
    FaultyServer.Response packed =
        FaultyServer.Response.of(200, Files.readAllBytes(workdir.path("packed")))
            .with("Content-Encoding", "gzip");
    try (FaultyServer server = new FaultyServer(request -> packed)) {
      assertThat(project.write("FROM scratch\nADD " + server.url("/x") + " /").built("/x"))
          .isEqualTo("hello");
    }
  }

  @Test
  void aLockPinsWhatIsAdded() throws IOException {
    AtomicReference<String> text = new AtomicReference<>("one");
    try (FaultyServer server =
        new FaultyServer(request -> FaultyServer.Response.of(200, text.get().getBytes(UTF_8)))) {
      project.write("FROM base\nADD " + server.url("/file?v=1") + " /opt/");
      assertThat(project.facts().get("/opt/file")).isEqualTo("FILE 600 0:0 one");
      assertThat(project.build("--locked").failedWith(1)).contains("run 'varve lock'");
      text.set("two");
      assertThat(project.built("/opt/file")).isEqualTo("two");
      project.varve("lock").succeeded();
      text.set("three");
      assertThat(project.built("/opt/file", "--locked")).isEqualTo("two");
      assertThat(project.build("--store", workdir.path("empty")).failedWith(1))
          .contains("update its sha256 or the lock");
      assertThat(project.varve("lock", "--update").succeeded().out())
          .contains(Digest.of("three").hex());
    }
  }

  @Test
  void buildxWritesEachKindOfOutputAndRefusesWhatItCannotDo() throws IOException {
    project.write("FROM scratch\nARG F\nCOPY $F /d/");
    List<Object> line =
        List.of(
            "buildx",
            "build",
            workdir.path("app"),
            "--build-arg",
            "F=dir",
            "-t",
            "team/app:1",
            "--label",
            "a=b");
    Function<String, Workdir.Outcome> buildx =
        more ->
            workdir.varve(
                Stream.concat(
                        line.stream(),
                        Stream.of(more.replace("@", workdir.path("") + "/").split(" ")))
                    .toArray());
    buildx
        .apply(
            "-o @files -o type=tar,dest=@files.tar --output type=docker,dest=@image.tar -o type=oci,tar=false,dest=@layout --iidfile @id --metadata-file @meta"
                + " --pull=true --pull --no-cache=false --network none --network host --cache-from= --progress auto --progress plain")
        .succeeded();
    assertThat(workdir.path("files/d/in/c.md")).hasContent("c");
    assertThat(workdir.run("tar", "-tf", "files.tar").out()).contains("d/b.sh");
    for (String image : List.of("oci-archive:image.tar:1", "oci:layout:1")) {
      assertThat(workdir.run("skopeo", "inspect", "--config", image).succeeded().out())
          .contains("\"a\": \"b\"");
    }
    assertThat(
            workdir
                .run("jq", "-j", ".[\"containerimage.config.digest\", \"image.name\"]", "meta")
                .out())
        .isEqualTo(Files.readString(workdir.path("id")) + "docker.io/team/app:1");
    Map.of(
            "--platform linux/arm64",
            "linux/amd64 alone",
            "--cache-to type=gha",
            "no cache of the type 'gha'",
            "--add-host a:1",
            "cannot do --add-host",
            "--target gfx1100",
            "--targets gfx1100",
            "--provenance=mode=min -o @files",
            "--provenance and --sbom need",
            "-o type=tar",
            "dest=",
            "--secret hunter2",
            "takes id=ID")
        .forEach(
            (flags, message) ->
                assertThat(buildx.apply(flags).failedWith(2))
                    .contains(message)
                    .doesNotContain("hunter2"));
  }
}
