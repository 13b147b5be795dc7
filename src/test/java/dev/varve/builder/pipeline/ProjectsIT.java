package dev.varve.builder.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What other people's projects hold and ask for. */
class ProjectsIT {
  private final Workdir workdir;

  ProjectsIT(@TempDir Path folder) throws IOException {
    workdir = Workdir.in(folder);
  }

  @Test
  void aLinkOutOfASourceArrivesAsALinkAndAHipStepKnowsItsGpusByEveryName() throws IOException {
    Files.createDirectories(workdir.path("python"));
    Files.createSymbolicLink(workdir.path("python/LICENSE"), Path.of("../LICENSE"));
    workdir.image(
        """
      targets: [gfx90a, gfx1100]
      layers:
        - name: app
          hip: true
          sources: [python]
          run: |
            [[ $(readlink LICENSE) == ../LICENSE && ! -e /LICENSE ]]
            [[ $GPU_ARCHS == 'gfx90a;gfx1100' ]]
          check: head -c 100000000 /dev/zero >/dev/shm/tensor
      """);

    assertThat(workdir.build().built()).containsExactly("app");
  }

  @Test
  void aPackageLayerIsNotInstalledAgainForAShellOrForAnotherRuntimeList() throws IOException {
    workdir.write(
        "tool/DEBIAN/control",
        "Package: tool\nVersion: 1\nArchitecture: all\nMaintainer: x\nDescription: x\n");
    workdir
        .write("tool/DEBIAN/postinst", "#!/bin/sh\ncat /proc/sys/kernel/random/uuid >/installed\n")
        .toFile()
        .setExecutable(true, false);
    workdir.run("dpkg-deb", "--build", "tool", "tool.deb").succeeded();
    workdir.image(
        """
      layers:
        - {name: offline, run: 'rm -f /etc/apt/sources.list'}
        - name: tool
          parameters: {runtime-packages: [bash]}
          sources: [tool.deb]
          packages: {install: [./tool.deb], runtime: "${{ runtime-packages }}"}
      """);
    String installed = workdir.inImage("cat /installed");

    Workdir.Outcome shell =
        workdir.run(
            workdir.process(
                List.of(), "shell", "image.yaml", "tool", "--", "sh", "-c", "cat /installed; ls"));

    assertThat(shell.succeeded().out()).isEqualTo(installed + "tool.deb\n");
    assertThat(workdir.build("--runtime", "--set", "tool.runtime-packages=dash").built())
        .containsExactly("tool:runtime");

    workdir.varve("lock", workdir.path("image.yaml")).succeeded();
    workdir.run("dpkg-deb", "-Znone", "--build", "tool", "tool.deb").succeeded();
    assertThat(workdir.build("--locked").err()).contains("tool: it asks for other packages");
  }
}
