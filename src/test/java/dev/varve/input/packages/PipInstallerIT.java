package dev.varve.input.packages;

import static dev.varve.input.packages.Bench.run;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.VarveException;
import dev.varve.recipe.Pin;
import dev.varve.recipe.Pip;
import dev.varve.sandbox.Shell;
import dev.varve.testing.EnterpriseBase;
import dev.varve.testing.PipIndex;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class PipInstallerIT {
  private PipIndex index;
  private Bench bench;
  private String image;

  @BeforeAll
  void startIndex(@TempDir Path folder) throws IOException {
    index = new PipIndex();
    bench = new Bench(folder);
    image = EnterpriseBase.image(bench.engine());

    index.wheel("vision", "1.0", "Requires-Dist: tensor\n");
    index.wheel("tensor", "2.6+rocm6.4", "");
    index.sdist("plain", PipIndex.project("plain", "[]", "[]", "'plain'"));
  }

  @AfterAll
  void stopIndex() throws IOException {
    bench.close();
    index.close();
  }

  @Test
  void installsWheelsAndSdistsOfflineAndGivesTheSameFilesTwice() throws IOException {
    Pip request = pip(index.url("simple"), Optional.empty(), false, "vision", "plain");
    List<Pin> pins = installer(request).resolve(bench.online(image));
    assertThat(pins).extracting(Pin::name).containsExactly("plain", "tensor", "vision");
    assertThat(pins.get(1).url())
        .isEqualTo(index.url("files/tensor-2.6%2Brocm6.4-py3-none-any.whl"));

    Shell first = bench.offline(image);
    Shell second = bench.offline(image);
    assertThat(Bench.written(first, () -> install(request, pins, first)))
        .anyMatch(file -> file.endsWith(".pyc"))
        .noneMatch(file -> file.endsWith("direct_url.json"))
        .isEqualTo(Bench.written(second, () -> install(request, pins, second)));
    assertThat(run(first, "python3 -c 'import plain, vision, tensor; print(tensor.VERSION)'"))
        .isEqualTo("2.6+rocm6.4");
  }

  @Test
  void leavesWhatIsInstalledAlone() throws IOException {
    Shell shell = bench.online(image);
    Pip tensor = pip(index.url("simple"), Optional.empty(), false, "tensor");
    install(tensor, installer(tensor).resolve(shell), shell);

    run(shell, "mkdir -p /src && echo vision >/src/needs.txt");
    Pip vision =
        new Pip(
            "python3",
            List.of(),
            List.of("needs.txt"),
            tensor.indexUrl(),
            List.of(),
            Optional.empty(),
            false,
            Pip.Choice.NONE);
    assertThat(installer(vision).resolve(shell)).extracting(Pin::name).containsExactly("vision");
  }

  @Test
  void anSdistIsBuiltAgainstWhatALowerLayerInstalled() throws IOException {
    String imports = "__import__('tensor').VERSION";
    index.sdist("silent", PipIndex.project("silent", "[]", "[]", imports));
    index.sdist("stated", PipIndex.project("stated", "['tensor']", "[]", imports));
    Shell shell = bench.online(image);
    Pip tensor = pip(index.url("simple"), Optional.empty(), false, "tensor");
    install(tensor, installer(tensor).resolve(shell), shell);
    Pip request = pip(index.url("simple"), Optional.empty(), false, "silent", "stated");

    List<Pin> pins = installer(request).resolve(shell);

    assertThat(pins).extracting(Pin::name).containsExactly("silent", "stated");
    install(request, pins, shell);
    assertThat(
            run(shell, "python3 -c 'import silent, stated; print(silent.VERSION, stated.VERSION)'"))
        .isEqualTo("2.6+rocm6.4 2.6+rocm6.4");
  }

  @Test
  void aLockOfTheFirstReleaseStillInstallsAnSdistWithoutItsBuildRequirements() throws IOException {
    index.sdist("needy", PipIndex.project("needy", "['vision']", "[]", "'built'"));
    Pip request = pip(index.url("simple"), Optional.empty(), false, "needy");
    Pin now = installer(request).resolve(bench.online(image)).get(0);
    Pin released =
        new Pin(
            now.kind(),
            now.name(),
            now.version(),
            now.arch(),
            now.file(),
            now.url(),
            now.sha256(),
            now.size());
    Shell shell = bench.offline(image);

    install(request, List.of(released), shell);

    assertThat(run(shell, "python3 -c 'import needy; print(needy.VERSION)'")).isEqualTo("built");
  }

  @Test
  void anEditableProjectAmongTheSourcesOutlivesThem() throws IOException {
    Shell shell = bench.online(image);
    Map<String, String> files =
        new HashMap<>(PipIndex.project("local", "[]", "[]", "repr(config_settings)"));
    files.put("needs.txt", "-e . --config-settings=gpu=gfx90a\n");
    files.merge("backend.py", "build_editable = build_wheel\n", String::concat);
    shell
        .sandbox()
        .copyIn(
            "/",
            sink -> {
              for (Map.Entry<String, String> file : files.entrySet()) {
                sink.addFile("/src/" + file.getKey(), file.getValue().getBytes(UTF_8));
              }
            });
    Pip request =
        new Pip(
            "python3",
            List.of(),
            List.of("needs.txt"),
            Optional.of(index.url("simple")),
            List.of(),
            Optional.empty(),
            false,
            Pip.Choice.NONE);

    install(request, installer(request).resolve(shell), shell);

    assertThat(run(shell, "rm -r /src; python3 -c 'import local; print(local.VERSION)'"))
        .isEqualTo("{'gpu': 'gfx90a'}");
  }

  @Test
  void makesAVirtualEnvironmentWithTheSameFilesTwice() throws IOException {
    Pip request = pip(index.url("simple"), Optional.of("/opt/venv"), false, "tensor");
    List<Pin> pins = installer(request).resolve(bench.online(image));
    Shell first = bench.offline(image);
    Shell second = bench.offline(image);

    assertThat(Bench.written(first, () -> install(request, pins, first)))
        .allMatch(file -> file.contains(" /opt/venv/"))
        .anyMatch(file -> file.endsWith("/tensor.py"))
        .containsExactlyElementsOf(Bench.written(second, () -> install(request, pins, second)));
  }

  @Test
  void buildOnlyPackagesReachNoLayerAndNeedNoEnsurepip() throws IOException {
    Pip request = pip(index.url("simple"), Optional.empty(), true, "tensor");
    Shell shell = bench.online(image);
    run(shell, "rm -r /usr/lib/python3*/ensurepip");
    List<Pin> pins = installer(request).resolve(shell);

    assertThat(Bench.written(shell, () -> install(request, pins, shell))).isEmpty();
    assertThat(
            run(
                shell,
                PipInstaller.BUILD_VENV
                    + "/bin/python -c 'import tensor, setuptools; print(tensor.VERSION)'"))
        .isEqualTo("2.6+rocm6.4");
  }

  @Test
  void credentialsReachNeitherPinsNorLogs() throws IOException {
    String url = index.url("simple").replace("://", "://someone:s3cret@");
    Shell shell = bench.online(image);

    assertThat(installer(pip(url, Optional.empty(), false, "tensor")).resolve(shell))
        .singleElement()
        .extracting(Pin::url)
        .asString()
        .startsWith(index.url("files/"));
    assertThatThrownBy(() -> installer(pip(url, Optional.empty(), false, "absent")).resolve(shell))
        .isInstanceOf(VarveException.class)
        .hasMessageContaining("absent")
        .hasMessageNotContaining("s3cret");
    assertThat(bench.log()).doesNotContain("s3cret", "someone");
  }

  private void install(Pip request, List<Pin> pins, Shell shell) throws IOException {
    installer(request).stage(pins, shell);
    installer(request).install(pins, shell);
  }

  private Installer installer(Pip request) {
    return new PipInstaller(request, List.of(), List.of(), bench.tools());
  }

  private static Pip pip(
      String index, Optional<String> venv, boolean buildOnly, String... packages) {
    return new Pip(
        "python3",
        List.of(packages),
        List.of(),
        Optional.of(index),
        List.of(),
        venv,
        buildOnly,
        Pip.Choice.NONE);
  }
}
