package dev.varve.packages;

import static dev.varve.packages.Bench.run;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.VarveException;
import dev.varve.oci.Digest;
import dev.varve.recipe.Pin;
import dev.varve.recipe.Pip;
import dev.varve.sandbox.Shell;
import dev.varve.testing.EnterpriseBase;
import dev.varve.testing.SignedRepository;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class PipInstallerIT {
  private SignedRepository index;
  private Bench bench;
  private String image;
  private PipInstaller installer;

  @BeforeAll
  void startIndex(@TempDir Path folder) throws IOException {
    index = new SignedRepository();
    bench = new Bench(folder);
    image = EnterpriseBase.image(bench.engine());
    installer = new PipInstaller(bench.tools(), bench.sources());
    wheel("vision", "1.0", "Requires-Dist: tensor\n");
    wheel("tensor", "2.6+rocm6.4", "");
    publish(
        "plain",
        "plain-0.3.zip",
        Map.of(
            "plain-0.3/plain.py", "NAMES = {'a', 'b', 'c'}\n",
            "plain-0.3/pyproject.toml",
                "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n",
            "plain-0.3/backend.py",
                """
            import zipfile
            def build_wheel(folder, config_settings=None, metadata_directory=None):
                name = 'plain-0.3-py3-none-any.whl'
                with zipfile.ZipFile(folder + '/' + name, 'w') as wheel:
                    wheel.write('plain.py')
                    info = 'plain-0.3.dist-info/'
                    wheel.writestr(info + 'METADATA', 'Metadata-Version: 2.1\\nName: plain\\nVersion: 0.3\\n')
                    wheel.writestr(info + 'WHEEL', 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n')
                    wheel.writestr(info + 'RECORD', '')
                return name
            """));
  }

  @AfterAll
  void stopIndex() throws IOException {
    bench.close();
    index.close();
  }

  @Test
  void installsWheelsAndSdistsOfflineAndGivesTheSameFilesTwice() throws IOException {
    Pip request = pip(index.url("simple"), Optional.empty(), false, "vision", "plain");
    List<Pin> pins = installer.resolve(request, bench.online(image));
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
    install(tensor, installer.resolve(tensor, shell), shell);

    run(shell, "mkdir -p /src && echo vision >/src/needs.txt");
    Pip vision =
        new Pip(
            "python3",
            List.of(),
            List.of("needs.txt"),
            tensor.indexUrl(),
            List.of(),
            Optional.empty(),
            false);
    assertThat(installer.resolve(vision, shell)).extracting(Pin::name).containsExactly("vision");
  }

  @Test
  void resolvesWithAPipThatCannotReport() throws IOException {
    Shell shell = bench.online(image);
    run(
        shell,
        "sed -i s/--report/--no-such/ /usr/lib/python3/dist-packages/pip/_internal/commands/install.py");

    assertThat(
            installer.resolve(pip(index.url("simple"), Optional.empty(), false, "vision"), shell))
        .extracting(Pin::url)
        .containsExactly(
            index.url("files/tensor-2.6%2Brocm6.4-py3-none-any.whl"),
            index.url("files/vision-1.0-py3-none-any.whl"));
  }

  @Test
  void makesAVirtualEnvironmentWithTheSameFilesTwice() throws IOException {
    Pip request = pip(index.url("simple"), Optional.of("/opt/venv"), false, "tensor");
    List<Pin> pins = installer.resolve(request, bench.online(image));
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
    List<Pin> pins = installer.resolve(request, shell);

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

    assertThat(installer.resolve(pip(url, Optional.empty(), false, "tensor"), shell))
        .singleElement()
        .extracting(Pin::url)
        .asString()
        .startsWith(index.url("files/"));
    assertThatThrownBy(() -> installer.resolve(pip(url, Optional.empty(), false, "absent"), shell))
        .isInstanceOf(VarveException.class)
        .hasMessageContaining("absent")
        .hasMessageNotContaining("s3cret");
    assertThat(bench.log()).doesNotContain("s3cret", "someone");
  }

  private void install(Pip request, List<Pin> pins, Shell shell) throws IOException {
    installer.stage(pins, shell);
    installer.install(request, pins, shell);
  }

  private static Pip pip(
      String index, Optional<String> venv, boolean buildOnly, String... packages) {
    return new Pip(
        "python3", List.of(packages), List.of(), Optional.of(index), List.of(), venv, buildOnly);
  }

  private void wheel(String name, String version, String metadata) throws IOException {
    String info = name + "-" + version + ".dist-info/";
    publish(
        name,
        name + "-" + version + "-py3-none-any.whl",
        Map.of(
            name + ".py",
            "VERSION = '" + version + "'\n",
            info + "METADATA",
            "Metadata-Version: 2.1\nName: %s\nVersion: %s\n%s".formatted(name, version, metadata),
            info + "WHEEL",
            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
            info + "RECORD",
            ""));
  }

  private void publish(String project, String file, Map<String, String> contents)
      throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ZipOutputStream zip = new ZipOutputStream(bytes)) {
      for (Map.Entry<String, String> entry : contents.entrySet()) {
        zip.putNextEntry(new ZipEntry(entry.getKey()));
        zip.write(entry.getValue().getBytes(UTF_8));
      }
    }
    index.file("files/" + file, bytes.toByteArray());
    String link =
        "<!DOCTYPE html><a href='../../files/%s#sha256=%s'>%s</a>"
            .formatted(file.replace("+", "%2B"), Digest.of(bytes.toByteArray()).hex(), file);
    index.file("simple/" + project + "/index.html", link.getBytes(UTF_8));
  }
}
