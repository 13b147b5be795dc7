package dev.varve.builder.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Fleets on a real one-node cluster. */
@Tag("long")
class KubernetesIT extends OnKubernetes {

  private static final String HIP =
      """
        - name: hip
          packages: [ccache, cmake, g++, hipcc, libamdhip64-dev, make]
      """;
  private static final String LAYERS =
      """
      targets: [gfx90a, gfx1100]
      layers:
        - {name: left, needs: [], secrets: [token], run: sleep 60 && wc -c </run/secrets/token >/left}
        - {name: right, needs: [], build-env: {INDEX: "https://me:a-password-in-a-url@example.invalid"}, run: touch /right}
        - name: app
          hip: true
          ccache: true
          sources: [{path: app}]
          run: sleep 5 && ccache hipcc $HIP_TARGETS_FLAGS -c kernel.hip -o /kernel.o && hipcc /kernel.o -o /app
      tests: [{name: kernel, run: /app, gpu: true}]
      """;

  KubernetesIT(@TempDir Path folder) throws IOException {
    super(folder);
  }

  @Test
  void jobsGiveTheLocalDigestThroughAKilledClientAndALostPodAndEveryFailureIsNamed()
      throws IOException {
    provide("rocm", "base: {bootstrap: trixie}\nlayers:\n" + HIP);

    workdir.write(
        "app/kernel.hip",
        "#include <hip/hip_runtime.h>\n__global__ void kernel(int* a) { *a = 1; }\n"
            + "int main() { kernel<<<1, 1>>>(nullptr); return hipDeviceSynchronize(); }\n");
    Path image = workdir.write("image.yaml", "base: 127.0.0.1:5000/rocm\n" + LAYERS);
    workdir.write(
        "failing.yaml",
        "base: 127.0.0.1:5000/worker\nlayers: [{name: bad, run: echo the cause; exit 7}]");
    workdir.write(
        "slow.yaml", "base: 127.0.0.1:5000/worker\nlayers: [{name: slow, run: sleep 600}]");
    writeDockerfile();

    workdir.write("unpulled.yaml", POD.formatted("image: '127.0.0.1:5000/absent'"));
    workdir.write("unmounted.yaml", POD.formatted("securityContext: {capabilities: null}"));

    String local =
        workdir
            .varve(
                "build",
                image,
                "--json",
                "--export",
                workdir.path("none"),
                "--base",
                "oci:" + workdir.path("rocm"),
                "--secret",
                "token=" + workdir.path("token"))
            .digest();

    inCluster("in-cluster.sh");

    assertThat(outcome("whole").digest()).isEqualTo(local);
    assertThat(outcome("whole").built()).contains("left", "app");
    assertThat(outcome("whole").err())
        .contains(
            "[app@gfx90a] its pod was lost",
            "[app] ccache had 2 of 2 GPU objects",
            "[image:tests] in ",
            "Tests: 2 passed");
    assertThat(outcome("whole").err())
        .as("the Job that the killed client left")
        .contains(text("killed.err").replaceFirst("(?s).*(\\[left] in \\S+).*", "$1"));
    assertThat(text("objects.yaml") + text("whole.err"))
        .contains("SYS_ADMIN")
        .doesNotContain(TOKEN, "a-password-in-a-url", "privileged");
    assertThat(
            workdir
                .run("bash", "-c", "find registry -name data -size -1000 -exec zcat -f {} +")
                .out())
        .contains("varve-worker/files")
        .doesNotContain(TOKEN, "a-password-in-a-url", "kernel<<<1, 1>>>");
    assertDockerfileGaveTheLocalDigest();
    assertThat(outcome("failing").failedWith(1))
        .contains("exit code 7", "| the cause")
        .doesNotContain("again");
    assertThat(outcome("homeless").failedWith(1))
        .contains("no node takes its pod", "node affinity/selector");
    assertThat(outcome("unpulled").failedWith(1)).contains("cannot pull the worker's image");
    assertThat(outcome("unmounted").failedWith(1)).contains("SYS_ADMIN");
    assertThat(outcome("refused").failedWith(1)).contains("PodSecurity");
    assertThat(outcome("forbidden").failedWith(1))
        .contains("cannot read Jobs in the namespace locked");
    assertThat(outcome("interrupted").exit()).isEqualTo(143);
    assertThat(text("left")).isEmpty();
  }

  private void writeDockerfile() throws IOException {
    workdir.write("stages/unused", TOKEN);
    workdir.write("stages/sub/file", "text");
    workdir.write(
        "stages/Dockerfile",
        """
        FROM 127.0.0.1:5000/worker AS made
        ARG WORD
        RUN --mount=source=sub,target=/m --mount=type=secret,id=token,required echo $WORD | cat - /m/file >/out
        FROM scratch
        COPY --from=made /out /
        """);
  }

  private void assertDockerfileGaveTheLocalDigest() throws IOException {
    assertThat(outcome("stages").succeeded().err()).contains("[made/1] in ", "[stage-1/1] in ");
    assertThat(outcome("stages").digest())
        .isEqualTo(
            workdir
                .varve(
                    "build",
                    workdir.path("stages/Dockerfile"),
                    "--json",
                    "--no-output",
                    "--build-arg=WORD=given",
                    "--secret=token=" + workdir.path("token"),
                    "--build-context=127.0.0.1:5000/worker=oci-layout://" + workdir.path("worker"))
                .digest());
  }
}
