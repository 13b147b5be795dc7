package dev.varve.builder.shell;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DevShellIT {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"engine", "native"})
  void theCheckoutIsMountedForItsOwnerAndNoCacheIsTouched(String runner) throws IOException {
    Workdir workdir = Workdir.in(folder);
    workdir.environment().put("VARVE_RUNNER", runner);
    workdir.write("app/main.c", "old");
    Path file =
        workdir.image(
            """
        layers:
          - name: app
            sources: [app]
            edits: [{files: main.c, find: old, replace: edited}]
            caches: {"%s": /root/.cache/pip}
            run: ls -A /root/.cache/pip >/cached
        """
                .formatted(UUID.randomUUID()));
    // As root, any owner can be tried.
    workdir.run("chown", "-R", "4321:4322", "app");
    String owner = workdir.run("stat", "-c", "%u:%g", "app").out();
    String script =
        "touch ~/mine; cat main.c >seen; id -nu >/dev/null; cat /sys/class/kfd/kfd/topology/nodes/1/properties | grep gfx_target >>seen";

    workdir
        .run(
            workdir.process(
                List.of(),
                "shell",
                file,
                "app",
                "--mount",
                "--gpu=gfx1100",
                "--",
                "bash",
                "-ec",
                script))
        .succeeded();
    workdir
        .run(
            workdir.process(
                List.of(),
                "shell",
                file,
                "app",
                "--mount",
                "--as-root",
                "--",
                "touch",
                "/root/.cache/pip/left"))
        .succeeded();

    assertThat(workdir.path("app/seen")).hasContent("oldgfx_target_version 110000");
    assertThat(workdir.run("stat", "-c", "%u:%g", "app/seen").out()).isEqualTo(owner);
    assertThat(workdir.inImage("cat /cached")).isEmpty();
  }
}
