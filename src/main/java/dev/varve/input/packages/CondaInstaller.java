package dev.varve.input.packages;

import dev.varve.format.tar.Name;
import dev.varve.recipe.Conda;
import dev.varve.recipe.Pin;
import dev.varve.sandbox.Shell;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * A new conda environment. The host chooses its packages, and a pinned micromamba installs them.
 */
public record CondaInstaller(Conda conda, Tools tools) implements Installer {
  @Override
  public boolean readsSources() {
    return false;
  }

  @Override
  public List<Pin> resolve(Shell shell) throws IOException {
    String glibc =
        script("prepare the conda environment")
            .run(shell, List.of("conda_prepare", conda.prefix()))
            .strip();
    Micromamba solver = new Micromamba(tools);
    List<Pin> pins =
        new ArrayList<>(solver.solve(Pin.Kind.CONDA, conda.channels(), conda.packages(), glibc));
    pins.add(solver.client());
    tools.files().fetchMissing(pins, tools.downloads()::fetch);
    return pins;
  }

  @Override
  public void stage(List<Pin> pins, Shell shell) throws IOException {
    List<Pin> packages = packages(pins);
    tools.files().fetchMissing(packages, tools.downloads()::fetch);
    tools.files().stage(packages, shell);
    for (Pin client : pins) {
      if (client.kind() == Pin.Kind.CONDA_CLIENT) {
        shell
            .sandbox()
            .copyIn("/", new Micromamba(tools).program(client, Name.of("varve/micromamba")));
      }
    }
  }

  @Override
  public void install(List<Pin> pins, Shell shell) throws IOException {
    List<String> arguments = new ArrayList<>(List.of("conda_install", conda.prefix()));
    for (Pin pin : packages(pins)) {
      arguments.addAll(List.of(PinnedFiles.path(pin), pin.url() + "#" + pin.sha256().hex()));
    }
    script("install the conda packages").run(shell, arguments);
  }

  private static List<Pin> packages(List<Pin> pins) {
    return pins.stream().filter(pin -> pin.kind() == Pin.Kind.CONDA).toList();
  }

  private static PackageScript script(String purpose) {
    return PackageScript.call(purpose, "conda.sh");
  }
}
