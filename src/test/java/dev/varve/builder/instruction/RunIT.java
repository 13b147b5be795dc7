package dev.varve.builder.instruction;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.recipe.plan.Environment;
import dev.varve.testing.BusyboxBase;
import dev.varve.testing.TestEngine;
import dev.varve.testing.TestRegistry;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.SortedMap;
import java.util.UUID;
import org.apache.commons.io.function.IOFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code RUN}, on a base with no bash. */
class RunIT {
  private final Workdir workdir;
  private final Project project;

  RunIT(@TempDir Path folder) throws IOException {
    workdir = Workdir.in(folder);
    workdir.environment().put("VARVE_RUNNER", "native");
    project = new Project(workdir);
  }

  @Test
  void hasDockersUserVariablesAndMountsOnBothRunnersAndGivesOneDigest() throws IOException {
    workdir.write("app/sub/file", "bound\n");
    workdir.write("token", "a-long-secret-42");
    project.write(
        """
        FROM base AS tools
        ARG A=1
        ENV a.b=$A
        RUN --mount=source=sub,target=/home --mount=type=secret,id=token,target=/etc/group --mount=type=tmpfs,target=/t/u \\
          ls /home /varve > /seen 2>&1; wc -c < /etc/group >> /seen; touch /t/u/gone; sleep 1000 &
        USER app
        WORKDIR /src
        RUN --mount=type=secret,id=token,env=T --mount=type=cache,target=/c,uid=1000 <<END
        #!/bin/sh -e
        touch /c/mine; echo ${#T} $(id) $HOME > out; cat /dev/stdin > /dev/stdout
        END
        FROM scratch
        COPY --from=tools /bin/busybox /seen /src/out /
        ENV a.b=c
        RUN ["/busybox", "cp", "/proc/self/environ", "/env"]
        """);
    Object[] secret = {"--secret", "token=" + workdir.path("token")};
    SortedMap<String, String> facts = project.facts(secret);
    assertThat(facts.get("/seen"))
        .endsWith("/varve: No such file or directory\n/home:\nfile\n16\n");
    assertThat(facts.get("/out"))
        .isEqualTo(
            "FILE 644 1000:1001 16 uid=1000(app) gid=1001(app) groups=44(video),1001(app) /home/app\n");
    assertThat(facts.get("/env"))
        .endsWith("PATH=" + Environment.DEFAULT_PATH + "\0a.b=c\0HOME=/\0");
    assertThat(project.facts(secret[0], secret[1], "--target=tools"))
        .containsKey("/home/app")
        .doesNotContainKeys("/t", "/c", "/home/file", "/.varve");
    assertThat(
            project
                .build(secret[0], secret[1], "--runner=engine", "--store", workdir.path("other"))
                .digest())
        .isEqualTo(project.build(secret).digest());
  }

  @Test
  void aLaterLinesFileIsNewerAndALineThatGivesTheSameFilesEndsTheRebuild() throws IOException {
    String file =
        "FROM base AS s\nRUN touch a.c a.o b.o; sleep 0.1; touch b.c # %s\nRUN touch a.c; touch -d 2099-01-01 z\nRUN [ $(date -r z +%%Y) = 2099 ] && [ a.c -nt a.o ] && [ b.c -nt b.o ] && [ a.o -nt /bin/busybox ] && [ ! a.o -nt b.o ]";
    project.write(file.formatted("one")).build().succeeded();
    Workdir.Outcome again = project.write(file.formatted("two")).build();
    assertThat(again.built()).containsExactly("s/1");
    assertThat(again.layer("s/1").path("reason").asText()).isEqualTo("command changed");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "COPY in /in\nRUN --mount=type=cache,target=/b",
        "RUN ln -s /root/.cache /b\nRUN --mount=source=in,target=/in --mount=type=cache,target=/root/.cache"
      })
  void aBuildTreeInACacheMountSeesEveryEditEvenAfterAFailure(String start) throws IOException {
    project.write(
        "FROM base\nARG N\n"
            + start
            + " { [ -e /b/o ] && [ ! /in -nt /b/o ] || echo $(cat /in) $N >/b/o; } && cp /b/o /out && ! grep bad /out");
    workdir.write("app/in", "one");
    assertThat(project.built("/out", "--build-arg=N=1")).isEqualTo("one 1\n");
    assertThat(project.built("/out", "--build-arg=N=2")).isEqualTo("one 1\n");
    workdir.write("app/in", "bad");
    project.build().failedWith(1);
    workdir.write("app/in", "one");
    assertThat(project.built("/out", "--build-arg=N=3")).isEqualTo("one 3\n");
  }

  @Test
  void bytecodeStaysValidUnlessItsSourceWasEdited() throws IOException {
    Path base = Path.of(Workdir.base().substring("oci:".length()));
    project.write(
        """
        FROM python
        RUN mkdir /m && cd /m && echo 'x = 1' | tee kept.py >edited.py && python3 -m compileall -q . && sleep 1 && sed -i s/1/2/ edited.py
        FROM python
        COPY --from=0 /m /m
        RUN cd /m && python3 -Bv -c 'import kept, edited; print("is", edited.x)' 2>&1 | grep -E '^is|/m/.* matches' >/out
        """);
    assertThat(project.built("/out", "--build-context=python=oci-layout://" + base))
        .matches("# /m/__pycache__/kept\\S+ matches /m/kept.py\nis 2\n");
  }

  @Test
  void aFailureNamesItsLineAndLeavesAShellAndASecretIsNotShipped() throws IOException {
    workdir.environment().remove("CI");
    project.write("FROM base AS s\n\nRUN echo left >/half; echo the cause; exit 3");
    assertThat(project.build().failedWith(1))
        .contains("Dockerfile:3: RUN echo left", "exit code 3", "| the cause");
    ProcessBuilder shell =
        workdir.process(
            List.of(),
            "shell",
            workdir.path("app/Dockerfile"),
            "s/1",
            "--build-context=base=" + BusyboxBase.context(),
            "--",
            "cat",
            "/half");
    assertThat(workdir.run(shell).succeeded().out()).isEqualTo("left\n");
    workdir.environment().put("T", "a-long-secret-42");
    project.write("FROM base\nRUN --mount=type=secret,id=t,required gzip </run/secrets/t >/copy");
    assertThat(project.build().failedWith(1)).contains("requires the secret 't'");
    assertThat(project.build("--secret=t=env:T").failedWith(1))
        .contains("it wrote the secret 't' into /copy");
  }

  @ParameterizedTest
  @ValueSource(strings = {"native", "engine"})
  void anyUserReachesTheAgent(String runner) throws Exception {
    Path socket = workdir.path("agent");
    Process agent = new ProcessBuilder("ssh-agent", "-D", "-a", socket.toString()).start();
    try {
      agent.inputReader().readLine();
      // Its answer to a request for keys has the number 12.
      project.write(
          """
          FROM python
          USER nobody
          RUN --mount=type=ssh python3 -c "import os, socket; s = socket.socket(socket.AF_UNIX); s.connect(os.environ['SSH_AUTH_SOCK']); s.send(bytes([0, 0, 0, 1, 11])); print(s.recv(9)[4])" >/tmp/out
          """);
      assertThat(
              project.built(
                  "/tmp/out",
                  "--ssh=default=" + socket,
                  "--runner",
                  runner,
                  "--build-context=python=" + Workdir.base().replace("oci:", "oci-layout://")))
          .isEqualTo("12\n");
    } finally {
      agent.destroy();
    }
  }

  @Test
  void buildxPushesLoadsAndSharesEveryStageWithItsCacheMounts() throws IOException {
    String repository = TestRegistry.address() + "/" + UUID.randomUUID();
    workdir.write("base/Dockerfile", "FROM base\nARG V\nLABEL from=$V\nONBUILD COPY in /in");
    IOFunction<String, Workdir.Outcome> buildx =
        more ->
            workdir.varve(
                (Object[])
                    ("buildx build --build-context base="
                            + BusyboxBase.context()
                            + " "
                            + more.replace("@", workdir.path("") + "/").replace("REPO", repository))
                        .split(" "));
    buildx.apply("@base --build-arg V=registry -t REPO/base --push").succeeded();
    buildx.apply("@base --build-arg V=engine -t REPO/base --iidfile @id").succeeded();
    assertThat(TestEngine.docker("inspect", "--format={{.Id}}", repository + "/base").strip())
        .isEqualTo(Files.readString(workdir.path("id")));
    workdir.write("app/in", "one");
    project.write(
        "FROM %s/base AS s\nRUN --mount=type=cache,target=/root/.cache/pip cat /in >>/root/.cache/pip/all; cp /root/.cache/pip/all /out"
            .formatted(repository));
    assertThat(project.facts().get("Labels")).contains("engine");
    TestEngine.docker("rmi", repository + "/base");
    buildx
        .apply(
            "@app --store @first -o type=cacheonly --cache-to type=registry,ref=REPO/cache:x,mode=max")
        .succeeded();
    assertThat(
            project
                .build("--store", workdir.path("second"), "--cache", repository + "/cache")
                .built())
        .isEmpty();
    workdir.write("app/in", "two");
    buildx.apply("@app --store @third -o @files --cache-from REPO/cache").succeeded();
    assertThat(workdir.path("files/out")).hasContent("onetwo");
  }

  @Test
  void targetsLeaveOtherKernelsOutAndFindingsOnlyWarn() throws IOException {
    project.write(
        "FROM base\nRUN mkdir -p /opt/rocm/lib/rocblas/library && cd /opt/rocm/lib/rocblas/library && touch TensileLibrary_lazy_gfx90a.dat TensileLibrary_lazy_gfx1100.dat\nCMD [\"absent\"]");
    assertThat(project.facts("--targets=gfx1100").keySet())
        .filteredOn(name -> name.endsWith(".dat"))
        .singleElement()
        .asString()
        .contains("gfx1100");
    assertThat(project.build("--strict").failedWith(1)).contains("cannot-start");
  }

  @Test
  void addTakesAFolderOfARepository() throws IOException {
    workdir
        .run(
            "sh",
            "-ec",
            "git init -qb main r; cd r; mkdir d; echo text >d/f; git add .; git -c user.name=a -c user.email=a@example.org commit -qm m; git tag v1")
        .succeeded();
    project.write(
        "FROM scratch\nADD https://example.invalid/r.git#v1:d /a\nADD --keep-git-dir https://example.invalid/r.git /b");
    assertThat(
            project.facts("--mirror", "https://example.invalid/r.git=file://" + workdir.path("r")))
        .containsEntry("/a/f", "FILE 644 0:0 text\n")
        .containsKeys("/b/d/f", "/b/.git/HEAD");
  }

  @Test
  void theCompileCacheLeavesALinesOwnCcacheAlone() throws IOException {
    workdir.write("app/ccache", "#!/bin/sh\necho \"$@\" >$CCACHE_DIR/settings\n");
    project.write(
        """
        FROM debian
        COPY --chmod=755 ccache /usr/local/bin/
        ENV CCACHE_DIR=/opt/ccache
        RUN mkdir $CCACHE_DIR && ccache -M 25G && ln -s "$(command -v ccache)" /usr/local/bin/cc
        """);

    assertThat(
            project.facts(
                "--ccache",
                "--build-context=debian=" + Workdir.base().replace("oci:", "oci-layout://")))
        .containsEntry("/opt/ccache/settings", "FILE 644 0:0 -M 25G\n")
        .containsEntry("/usr/local/bin/cc", "SYMLINK 777 0:0 /usr/local/bin/ccache");
  }
}
