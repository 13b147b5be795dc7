package dev.varve.input.packages;

import static dev.varve.input.packages.Bench.run;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.Varve;
import dev.varve.recipe.Pin;
import dev.varve.recipe.Pip;
import dev.varve.sandbox.Shell;
import dev.varve.testing.EnterpriseBase;
import dev.varve.testing.OldPython;
import dev.varve.testing.PipIndex;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Whatever plain pip installs, Varve pins and then installs offline: the same files. */
class PipParityIT {

  private static final String INSTALLED =
      "cd /opt/venv; find . -type f ! -path '*/pip/*' | sort | xargs sha256sum; grep -r . --include=direct_url.json | sort";

  @TempDir Path folder;

  @Test
  void onTheBasesPip() throws IOException {
    overTheFormsThatRequirementsTake("python3");
  }

  /** The pip of Ubuntu 22.04 cannot report what it would install. */
  @Test
  @Tag("long")
  void onAnOldPip() throws IOException {
    overTheFormsThatRequirementsTake("/opt/old/bin/python");
  }

  private void overTheFormsThatRequirementsTake(String python) throws IOException {
    try (PipIndex index = new PipIndex();
        Bench bench = new Bench(folder.resolve("store"))) {
      Map<String, String> sources = publish(index);
      Pip pip =
          new Pip(
              python,
              List.of("kern @ " + index.url("files/kern-3.4.0-py3-none-any.whl")),
              List.of("requirements/all.txt"),
              Optional.of(index.url("simple")),
              List.of(),
              Optional.of("/opt/venv"),
              false,
              Pip.Choice.NONE);
      String image = EnterpriseBase.image(bench.engine());
      Shell plain = bench.online(image);
      Shell resolver = bench.online(image);
      Shell offline = bench.offline(image);
      for (Shell shell : List.of(plain, resolver, offline)) {
        prepare(shell, python, sources);
      }
      PipInstaller installer = new PipInstaller(pip, List.of(), List.of(), bench.tools());

      run(
          plain,
          "cd /src; /opt/venv/bin/python -m pip install -i %s '%s' -r requirements/all.txt"
              .formatted(index.url("simple"), pip.packages().get(0)));
      List<Pin> pins = installer.resolve(resolver);
      installer.stage(pins, offline);
      installer.install(pins, offline);

      assertThat(
              run(
                  resolver,
                  "VARVE_PYTHON="
                      + python
                      + " VARVE_VENV=\n"
                      + Varve.resource(PipInstaller.class, "pip-environment.sh")
                      + "$python -m pip cache dir 2>&1 || true"))
          .as("an old pip's cache holds a download in memory")
          .contains(python.startsWith("/") ? "cache is disabled" : "/varve/pip-cache");
      assertThat(run(offline, INSTALLED)).isEqualTo(run(plain, INSTALLED));
      assertThat(
              run(
                  offline,
                  "/opt/venv/bin/python -c 'import kern, rocm; print(kern.VERSION, rocm.VERSION)'"))
          .isEqualTo("3.4.0 1.0 5");
      assertThat(pins)
          .filteredOn(pin -> pin.kind() == Pin.Kind.PIP_BUILD)
          .extracting(pin -> pin.name() + " " + pin.version())
          .containsExactly("asked 5", "tool 1.0");
    }
  }

  private Map<String, String> publish(PipIndex index) throws IOException {
    index.wheel("kern", "3.4.0", "");
    index.wheel(
        "app",
        "1.0",
        "Provides-Extra: gpu\nRequires-Dist: held\nRequires-Dist: addon; extra == 'gpu'\n");
    for (String release :
        List.of(
            "held 1.0",
            "held 2.0",
            "addon 1.0",
            "tool 1.0",
            "tool 2.0",
            "asked 5",
            "early 2.0rc1",
            "windows 1.0")) {
      String[] parts = release.split(" ", 2);
      index.wheel(parts[0], parts[1], "");
    }
    index.sdist(
        "rocm",
        PipIndex.project(
            "rocm",
            "['tool<2']",
            "['asked']",
            "__import__('tool').VERSION + ' ' + __import__('asked').VERSION"));
    String archive =
        index.publish(
            "unlisted",
            "main.zip",
            "repository-main/python/",
            PipIndex.project("nested", "[]", "[]", "'nested'"));
    Map<String, String> sources = new TreeMap<>();
    PipIndex.project("folder", "[]", "[]", "'folder'")
        .forEach((name, text) -> sources.put("folder/" + name, text));
    sources.put(
        "requirements/all.txt",
        "\uFEFF"
            + """
      # As an editor on Windows saves it.
      -c limits.txt
      -r more.txt
            -r git.txt
      app[gpu] \\
          >=1  # a comment
      windows; sys_platform == 'win32'
      ./folder
      """
                .replace("\n", "\r\n"));
    String describe =
        "__import__('subprocess').check_output(['git', 'describe', '--tags']).decode().strip()";
    String repository =
        index.repository(
            folder.resolve("checkout"), PipIndex.project("cloned", "[]", "[]", describe));
    sources.put("requirements/git.txt", "cloned @ git+" + repository + "@v1\n");
    sources.put("requirements/limits.txt", "held<2\n");
    sources.put(
        "requirements/more.txt",
        "rocm\ntool\nearly>=2.0rc1\nodd.name\nnested @ " + archive + "#subdirectory=python\n");
    index.publish(
        "odd-name",
        "Odd_Name-1!2.post3-py3-none-any.whl",
        "",
        PipIndex.wheelFiles("Odd_Name", "1!2.post3", ""));
    PipIndex.wheelFiles("kern", "3.4.0+cpu", "")
        .forEach((name, text) -> sources.put("cpu/" + name, text));
    return sources;
  }

  /** Makes a virtual environment that holds kern 3.4.0+cpu. */
  private static void prepare(Shell shell, String python, Map<String, String> sources)
      throws IOException {
    shell
        .sandbox()
        .copyIn(
            "/",
            sink -> {
              for (Map.Entry<String, String> file : sources.entrySet()) {
                sink.addFile("/src/" + file.getKey(), file.getValue().getBytes(UTF_8));
              }
            });
    String site = "/opt/venv/lib/python3*/site-packages";
    if (python.startsWith("/")) {
      OldPython.copyTo(shell.sandbox(), "/opt/old");
    }
    run(
        shell,
        """
      %s -m venv --without-pip /opt/venv
      cp -a "$(%1$s -c 'import pip; print(pip.__path__[0])')" %s
      cd /src/cpu; python3 -m zipfile -c ../kern-3.4.0+cpu-py3-none-any.whl *
      /opt/venv/bin/python -m pip install --quiet --no-index ../kern-*.whl
      """
            .formatted(python, site));
  }
}
