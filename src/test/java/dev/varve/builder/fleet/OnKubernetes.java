package dev.varve.builder.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.Varve;
import dev.varve.testing.Fixtures;
import dev.varve.testing.TestBase;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A real one-node cluster, with only the permissions that the manual lists. */
abstract class OnKubernetes {
  static final String TOKEN = "a-secret-of-the-build";
  static final String POD = "spec: {hostNetwork: true, containers: [{name: varve, %s}]}";

  final Workdir workdir;

  OnKubernetes(Path folder) throws IOException {
    workdir = Workdir.in(folder);
    workdir.environment().put("VARVE_RUNNER", "native");
    workdir
        .environment()
        .put(
            "WARM_STORE",
            System.getenv().getOrDefault("VARVE_STORE", workdir.path("store").toString()));
    workdir.write(
        "registry.yml",
        "{version: 0.1, storage: {filesystem: {rootdirectory: registry}}, http: {addr: '127.0.0.1:5000'}}");
    provide("worker", Varve.resource(Fleet.class, "worker.yaml"));
    workdir.write("token", TOKEN);
    workdir.write("pod.yaml", POD.formatted("resources: {requests: {cpu: 500m}}"));
  }

  Workdir.Outcome outcome(String name) throws IOException {
    return new Workdir.Outcome(
        Integer.parseInt(text(name + ".status").strip()), text(name + ".out"), text(name + ".err"));
  }

  String text(String file) throws IOException {
    return Files.readString(workdir.path(file));
  }

  /**
   * Builds an image with Debian's packages, and puts it where the cluster's registry will find it.
   */
  final void provide(String name, String yaml) throws IOException {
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

  /** Runs a script of builds beside a new cluster. */
  void inCluster(String script) throws IOException {
    for (String name : List.of("clients.sh", script)) {
      workdir.write(name, new String(Fixtures.read("fleet/" + name), UTF_8));
    }
    List<Object> command =
        new ArrayList<>(
            List.of(
                Path.of("scripts/kubernetes").toAbsolutePath(),
                "k",
                TestBase.rootfs(),
                "bash",
                script,
                Path.of("docs/kubernetes-role.yaml").toAbsolutePath()));
    command.addAll(List.of("java", "-jar", Path.of("target/varve.jar").toAbsolutePath()));
    workdir.run(command.toArray()).succeeded();
  }
}
