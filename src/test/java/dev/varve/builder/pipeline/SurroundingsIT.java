package dev.varve.builder.pipeline;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.varve.format.oci.Digest;
import dev.varve.testing.FaultyServer;
import dev.varve.testing.IdleProxy;
import dev.varve.testing.TestEngine;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a step takes from its base, its checkout and its engine, and what it says of them. */
class SurroundingsIT {
  private Workdir workdir;

  @BeforeEach
  void open(@TempDir Path folder) throws IOException {
    workdir = Workdir.in(folder);
  }

  /** Makes the test base with these keys the base of another image file. */
  private void rebase(String base, String yaml) throws IOException {
    workdir.varve("build", workdir.image(base), "--output", workdir.path("base")).succeeded();
    workdir.write("image.yaml", "base: oci:base\n" + yaml);
  }

  @Test
  void theBasesVariablesWinOverVarves() throws IOException {
    rebase(
        "env: {HOME: /home/app, LANG: C}\nlayers: []",
        "layers: [{name: a, run: 'echo $HOME ${LC_ALL-none} $TZ >/seen'}]");

    assertThat(workdir.inImage("cat /seen")).isEqualTo("/home/app none UTC\n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"engine", "native"})
  void aBaseNeedsNoTarOrFind(String runner) throws IOException {
    workdir.environment().put("VARVE_RUNNER", runner);
    rebase(
        "layers: [{name: bare, run: 'rm /usr/bin/{tar,find}; mkdir /opt/real; ln -s real /opt/link'}]",
        "layers: [{name: a, export: /opt/link/kept, exclude: /opt/link/doc, run: 'echo kept | tee /opt/link/{kept,doc}'}]");

    assertThat(workdir.inImage("ls /opt/real", "--export", workdir.path("exported")))
        .isEqualTo("kept\n");
    assertThat(workdir.path("exported/kept")).hasContent("kept");
  }

  @Test
  void attributesAndAclsAreAsTheStepsLeftThemOnBothRunners() throws IOException {
    String acl =
        "0x0200000001000700ffffffff020005000d00000004000500ffffffff10000500ffffffff20000000ffffffff";
    workdir.image(
        """
        layers:
          - name: low
            run: |
              mkdir -p /t/{acl,marked} && touch /t/file /t/acl/early
              setfattr -n user.a%%b -v 1 /t/file
              setfattr -n user.last -v 1 /t/marked
              setfattr -n system.posix_acl_default -v %s /t/acl
          - name: high
            run: setfattr -x user.last /t/marked && touch /t/file /t/acl/early
        """
            .formatted(acl));

    assertThat(
            workdir.inImage("cd /t; getfattr -Rm- . | paste -s | tr -s '\\t' '\\n' | sort | xargs"))
        .isEqualTo("# file: acl # file: file system.posix_acl_default user.a%b\n");
    String digest = workdir.build().digest();
    assertThat(workdir.build("--runner=native", "--no-cache").digest()).isEqualTo(digest);
  }

  @Test
  void anIncompleteCheckoutAndAnUnexpandedValueAreWarnedOf() throws IOException {
    workdir.write("app/.gitmodules", "");
    workdir
        .run(
            "bash",
            "-ec",
            "cd app; git init -q; mkdir kernels; git update-index --add --cacheinfo 160000,"
                + "1".repeat(40)
                + ",kernels")
        .succeeded();
    workdir.image(
        "layers: [{name: a, sources: [app], build-env: {HIPCXX: $(hipconfig -l)/clang}, run: touch /a}]");

    assertThat(workdir.build().succeeded().err())
        .contains(
            "lacks the submodules kernels", "HIPCXX is set to '$(hipconfig -l)/clang' literally");
  }

  @Test
  void theImageIsDatedBySourceDateEpochAndNoStepRunsForIt() throws IOException {
    workdir.image("layers: [{name: a, run: touch /a}]");
    workdir.build().succeeded();
    workdir.environment().put("SOURCE_DATE_EPOCH", "1767225600");

    assertThat(workdir.build().built()).isEmpty();
    assertThat(
            workdir.run("skopeo", "inspect", "--format={{.Created}}", "oci:out").succeeded().out())
        .startsWith("2026-01-01 00:00:00");
  }

  @Test
  void thousandsOfLayersAreRefused() throws IOException {
    workdir.image(
        IntStream.range(0, 5000)
            .mapToObj("- {name: l%d, run: touch /a}\n"::formatted)
            .collect(joining("", "layers:\n", "")));

    assertThat(workdir.build().failedWith(2))
        .contains("it has 5000 layers, and Varve takes at most 500");
  }

  @Test
  void aSlowDownloadOutlastsAProxyThatClosesIdleConnections() throws IOException {
    byte[] body = "slow".getBytes(UTF_8);
    Function<FaultyServer.Request, FaultyServer.Response> slow =
        request -> {
          Uninterruptibles.sleepUninterruptibly(Duration.ofSeconds(4));
          return FaultyServer.Response.of(200, body);
        };
    try (FaultyServer server = new FaultyServer(slow);
        IdleProxy proxy = new IdleProxy(TestEngine.host(), Duration.ofSeconds(1))) {
      workdir.image(
          "layers: [{name: a, sources: [{url: 'http://127.0.0.1:%d/file', sha256: %s}], run: cp file /}]"
              .formatted(server.port(), Digest.of(body).hex()));
      workdir.environment().put("DOCKER_HOST", proxy.address());

      assertThat(workdir.build("--runner=engine").built()).containsExactly("a");
    }
  }

  @Test
  void removingABuildOnlyFileLeavesNoTrace() throws IOException {
    workdir.image(
        """
        layers:
          - {name: tools, run: 'mkdir /opt/x && touch /opt/x/tool'}
          - {name: app, build-needs: [tools], run: 'mv /opt/x/tool /opt/x/kept'}
          - {name: later, run: ls -1 /opt/x >/seen}
        """);

    assertThat(workdir.inImage("cat /seen; ls -1 /opt/x")).isEqualTo("kept\nkept\n");
  }
}
