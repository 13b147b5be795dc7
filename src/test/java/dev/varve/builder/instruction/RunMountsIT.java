package dev.varve.builder.instruction;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What lines hand each other through mounts and through the times of files. Each value is
 * BuildKit's, but that it leaves an empty mount point in a cache.
 */
class RunMountsIT {
  private final Workdir workdir;
  private final Project project;

  RunMountsIT(@TempDir Path folder) throws IOException {
    workdir = Workdir.in(folder);
    workdir.environment().put("VARVE_RUNNER", "native");
    project = new Project(workdir);
  }

  @Test
  void aLineIsRebuiltWithAnEarlierOneThatSharesItsCache() throws IOException {
    project.write(
        """
        FROM base AS compile
        RUN --mount=type=cache,target=/root/.m2 --mount=target=/src cp /src/in /root/.m2/made
        FROM base
        COPY --from=compile /bin/busybox /
        RUN --mount=type=cache,target=/root/.m2 cp /root/.m2/made /out
        """);
    for (String text : List.of("one", "two")) {
      workdir.write("app/in", text);
      assertThat(project.built("/out")).isEqualTo(text);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"native", "engine"})
  void anInnerMountHidesAnOuterOneAndLeavesNothingInACache(String runner) throws IOException {
    workdir.write("app/src/build/host.o", "");
    workdir.write("app/src/tmp/litter", "");
    workdir.write("app/src/a.c", "");
    workdir.environment().put("T", "a-long-secret-42");
    project.write(
        """
        FROM base
        ARG N
        RUN --mount=type=cache,target=/w --mount=source=src,target=/w/src,rw --mount=type=cache,target=/w/src/build \\
            --mount=type=tmpfs,target=/w/src/tmp --mount=type=secret,id=t,target=/w/token \\
            cd /w && find src -type f | sort >/out && wc -c <token >>/out && touch src/build/$N.o
        RUN --mount=type=cache,target=/w,id=/w --mount=type=cache,target=/again,id=/w \\
            touch /again/kept && find /w -type f -o -type l >>/out
        """);
    assertThat(project.built("/out", "--build-arg=N=1", "--secret=t=env:T", "--runner", runner))
        .isEqualTo("src/a.c\n16\n/w/kept\n");
    Files.move(workdir.path("app/src/a.c"), workdir.path("app/src/b.c"));
    assertThat(project.built("/out", "--build-arg=N=2", "--secret=t=env:T", "--runner", runner))
        .isEqualTo("src/b.c\nsrc/build/1.o\n16\n/w/kept\n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"/build", "/root/.cache/go-build"})
  void aCacheThatGoesByTimeSeesAnEditInTheBaseAndInTheContext(String cache) throws IOException {
    for (String edit : List.of("a a", "b a", "b c")) {
      String[] texts = edit.split(" ");
      workdir.write("app/h", texts[0]);
      workdir.write("app/c", texts[1]);
      project.write("FROM base\nCOPY h /").build().succeeded();
      workdir.run("sh", "-ec", "rm -rf lib; mv out lib").succeeded();
      project.write(
          "FROM lib\nCOPY c /\nRUN --mount=type=cache,target=%s cd %1$s; [ o -nt /h ] && [ o -nt /c ] || cat /h /c >o; cp o /out"
              .formatted(cache));
      assertThat(project.built("/out", "--build-context=lib=oci-layout://" + workdir.path("lib")))
          .isEqualTo(texts[0] + texts[1]);
    }
  }

  @Test
  void aCacheOfDownloadsIsWholeAtAnotherPath() throws IOException {
    project.write(
        """
        FROM base
        RUN --mount=type=cache,id=x,target=/root/.cache/pip touch /root/.cache/pip/a.whl
        RUN --mount=type=cache,id=x,target=/wheels ls -A /wheels >/out
        """);
    assertThat(project.built("/out")).isEqualTo("a.whl\n");
  }

  @Test
  void anotherSecretRebuildsAndAGivenProxyBeatsTheImages() throws IOException {
    workdir.environment().putAll(Map.of("dev", "short", "prod", "much longer"));
    String file =
        "FROM base\nENV http_proxy=image\nRUN --mount=type=secret,id=%s,env=S echo ${#S} $http_proxy >/out";
    Object[] flags = {
      "--secret=dev=env:dev", "--secret=prod=env:prod", "--build-arg=http_proxy=http://127.0.0.1:2"
    };
    assertThat(project.write(file.formatted("dev")).built("/out", flags))
        .isEqualTo("5 http://127.0.0.1:2\n");
    assertThat(project.write(file.formatted("prod")).built("/out", flags))
        .isEqualTo("11 http://127.0.0.1:2\n");
  }

  @Test
  void ninjaAndPythonSeeAFileThatALaterLineReplaced() throws IOException {
    Files.createDirectories(workdir.path("app"));
    Files.copy(
        Path.of("/usr/bin/ninja"), workdir.path("app/ninja"), StandardCopyOption.COPY_ATTRIBUTES);
    project.write(
        """
        FROM python AS other
        RUN echo 'V = 2' >/tmp/v.py
        FROM python
        RUN cd /tmp && echo 'V = 1' >v.py && python3 -m compileall v.py
        COPY --from=other /tmp/v.py /tmp/
        WORKDIR /tmp
        COPY ninja /bin/
        RUN printf 'rule cp\\n command = cp $in $out\\n restat = 1\\nbuild made: cp in\\n' >build.ninja && echo old >in && ninja
        RUN ninja | grep 'no work' && echo patched >in
        RUN ninja && cp made /out && python3 -c 'import v; print(v.V)' >>/out
        """);
    assertThat(
            project.built(
                "/out",
                "--build-context=python=" + Workdir.base().replace("oci:", "oci-layout://")))
        .isEqualTo("patched\n2\n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"native", "engine"})
  void aTmpfsShowsTheMountsInItAndTheLaterOfTwoAtOneTargetWins(String runner) throws IOException {
    workdir.write("app/src/a.c", "");
    workdir.write("app/old/b.c", "");
    workdir.environment().put("T", "a-long-secret-42");
    project.write(
        """
        FROM base
        RUN mkdir -m 1777 /m && touch /m/below
        RUN --mount=type=cache,target=/m/cache --mount=type=tmpfs,target=/m/ram --mount=type=tmpfs,target=/m \\
            --mount=source=old,target=/m/src --mount=source=src,target=/m/src --mount=type=secret,id=t,target=/m/token \\
            cp /m/token /m/copy && touch /m/cache/kept && find -L /m -type f | sort >/out && stat -c %a /m >>/out
        RUN --mount=type=cache,id=/m/cache,target=/c find /m /c -type f >>/out
        """);

    assertThat(project.built("/out", "--secret=t=env:T", "--runner", runner))
        .isEqualTo("/m/cache/kept\n/m/copy\n/m/src/a.c\n/m/token\n1777\n/m/below\n/c/kept\n");
  }
}
