package dev.varve.builder.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.varve.testing.Fixtures;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code build --slim} and {@code runtime: needed}. */
class SlimIT {
  private final Workdir workdir;

  SlimIT(@TempDir Path folder) throws IOException {
    workdir = Workdir.in(folder);
  }

  @Test
  void slimmingRunsNoStepHonoursKeptTargetsAndIsCached() throws IOException {
    Files.write(workdir.write("libtwo.so", ""), Fixtures.read("rocm/libtwo.so"));
    String yaml =
        "allow: [missing-library]\ntargets: [gfx1100]\nlayers: [{name: app, sources: [libtwo.so], run: cp libtwo.so /opt}]\n";
    workdir.image(yaml);
    String whole = workdir.build().digest();
    String byCommand =
        workdir
            .varve("slim", workdir.path("out"), "--targets", "gfx1100", "-o", workdir.path("cut"))
            .succeeded()
            .out()
            .strip();

    Workdir.Outcome slim = workdir.build("--slim");
    assertThat(slim.built()).isEmpty();
    assertThat(slim.digest()).isEqualTo(byCommand).isNotEqualTo(whole);
    assertThat(targets()).containsExactly("gfx1100");

    workdir.image("slim: true\nkeep-targets: [\"gfx90a:xnack-\"]\n" + yaml);
    workdir.build().succeeded();
    assertThat(targets()).containsExactly("gfx90a:xnack-", "gfx1100");
  }

  @Test
  void aFatBaseIsToldOfAndWhatSlimmingLeavesCountsUnderStrict() throws IOException {
    Files.write(workdir.write("rdc.o", ""), Fixtures.read("rocm/rdc.o"));
    workdir.image(
        """
        layers:
          - name: fat
            sources: [rdc.o]
            run: |
              mkdir -p /opt/rocblas/library && cp rdc.o /opt
              for gpu in gfx90a gfx1100; do head -c 3000000 /dev/urandom >/opt/rocblas/library/$gpu.dat; done
        """);
    workdir.build().succeeded();
    Path file = workdir.write("upper.yaml", "base: oci:out\ntargets: [gfx1100]\nlayers: []\n");
    Object[] build = {"build", file, "--json", "--strict", "--output", workdir.path("upper")};

    assertThat(workdir.varve(build).succeeded().err()).contains("--slim would save about 3.0 MB");
    Workdir.Outcome slim =
        workdir.varve(Stream.concat(Stream.of(build), Stream.of("--slim")).toArray());
    assertThat(slim.failedWith(1)).doesNotContain("would save");
    assertThat(slim.findings()).containsExactly("uncut:/opt/rdc.o");
  }

  @Test
  void slimmingNeedsTargets() throws IOException {
    workdir.image("layers: [{name: app, run: exit 1}]");

    assertThat(workdir.build("--slim").failedWith(2)).contains("--targets");
  }

  @Test
  void neededKeepsWhatProgramsLoadAndWhatThatOpens() throws IOException {
    workdir.write(
        "make.sh",
        """
        mkdir -p rocm-7/lib/rocblas/library rocm-7/bin && cd rocm-7/lib
        touch rocblas/library/lazy_gfx{1100,90a}.dat ../README
        library() { gcc -shared -x c /dev/null -Wl,--no-as-needed,-soname,$1.so.1 -o $1.so.1.0 -x none "${@:2}"; ln -s $1.so.1.0 $1.so.1; }
        library libamd_comgr; library libunused; library libamdhip64; library librocblas libamdhip64.so.1
        echo 'int main() { return 0; }' | gcc -x c - -x none -Wl,--no-as-needed,-rpath-link,. librocblas.so.1 -o ../../app
        cp ../../app ../bin/tool
        """);
    workdir.run("bash", "-e", "make.sh").succeeded();
    workdir.image(
        """
        targets: [gfx1100]
        layers:
          - name: rocm
            sources: [rocm-7]
            run: |
              cp -a . /opt/rocm-7 && ln -s rocm-7 /opt/rocm
              echo /opt/rocm/lib >/etc/ld.so.conf.d/rocm.conf
            runtime: needed
          - {name: app, sources: [app], run: cp app /usr/bin}
        """);

    assertThat(
            workdir
                .inImage("app && cd /opt/rocm/ && find . ! -type d | sort", "--runtime", "--strict")
                .lines())
        .containsExactly(
            "./lib/libamd_comgr.so.1",
            "./lib/libamd_comgr.so.1.0",
            "./lib/libamdhip64.so.1",
            "./lib/libamdhip64.so.1.0",
            "./lib/librocblas.so.1",
            "./lib/librocblas.so.1.0",
            "./lib/rocblas/library/lazy_gfx1100.dat");
  }

  private List<String> targets() {
    return workdir
        .varve("inspect", workdir.path("out"), "--json")
        .json()
        .at("/libraries/0/targets")
        .valueStream()
        .map(JsonNode::asText)
        .toList();
  }
}
