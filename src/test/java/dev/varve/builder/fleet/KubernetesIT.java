package dev.varve.builder.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.Varve;
import dev.varve.testing.Fixtures;
import dev.varve.testing.TestBase;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Fleets on a real one-node cluster, with only the permissions that the manual lists. */
@Tag("long")
class KubernetesIT {
  private static final String TOKEN = "a-secret-of-the-build";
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

  private final Workdir workdir;

  KubernetesIT(@TempDir Path folder) throws IOException {
    workdir = Workdir.in(folder);
    workdir.environment().put("VARVE_RUNNER", "native");
    workdir
        .environment()
        .put(
            "WARM_STORE",
            System.getenv().getOrDefault("VARVE_STORE", workdir.path("store").toString()));
  }

  private Workdir.Outcome outcome(String name) throws IOException {
    return new Workdir.Outcome(
        Integer.parseInt(text(name + ".status").strip()), text(name + ".out"), text(name + ".err"));
  }

  private String text(String file) throws IOException {
    return Files.readString(workdir.path(file));
  }

  /**
   * Builds an image with Debian's packages, and puts it where the cluster's registry will find it.
   */
  private void provide(String name, String yaml) throws IOException {
    String store = workdir.environment().get("WARM_STORE");
    workdir
        .varve(
            "build",
            workdir.write(name + ".yaml", yaml),
            "--store",
            store,
            "--output",
            workdir.path(name))
        .succeeded();
    String script =
        """
        docker-registry serve registry.yml 2>/dev/null &
        trap "kill $!" EXIT
        until skopeo copy --quiet --dest-tls-verify=false "oci:$0:latest" "docker://127.0.0.1:5000/$0"; do sleep 1; done
        """;
    workdir
        .run(
            "unshare",
            "--map-root-user",
            "--net",
            "bash",
            "-ec",
            "ip link set lo up\n" + script,
            name)
        .succeeded();
  }

  @Test
  void jobsGiveTheLocalDigestThroughAKilledClientAndALostPodAndEveryFailureIsNamed()
      throws IOException {
    workdir.write(
        "registry.yml",
        "{version: 0.1, storage: {filesystem: {rootdirectory: registry}}, http: {addr: '127.0.0.1:5000'}}");
    provide("worker", Varve.resource(Fleet.class, "worker.yaml"));
    provide("rocm", "base: {bootstrap: trixie}\nlayers:\n" + HIP);
    workdir.write("token", TOKEN);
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
    String pod = "spec: {hostNetwork: true, containers: [{name: varve, %s}]}";
    workdir.write("pod.yaml", pod.formatted("resources: {requests: {cpu: 500m}}"));
    workdir.write("unpulled.yaml", pod.formatted("image: '127.0.0.1:5000/absent'"));
    workdir.write("unmounted.yaml", pod.formatted("securityContext: {capabilities: null}"));
    workdir.write("in-cluster.sh", new String(Fixtures.read("fleet/in-cluster.sh"), UTF_8));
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

    List<Object> command =
        new ArrayList<>(
            List.of(
                Path.of("scripts/kubernetes").toAbsolutePath(),
                "k",
                TestBase.rootfs(),
                "bash",
                "in-cluster.sh",
                Path.of("docs/kubernetes-role.yaml").toAbsolutePath()));
    command.addAll(List.of("java", "-jar", Path.of("target/varve.jar").toAbsolutePath()));
    workdir.run(command.toArray()).succeeded();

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
