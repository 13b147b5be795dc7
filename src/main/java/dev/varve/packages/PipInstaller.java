package dev.varve.packages;

import dev.varve.net.Url;
import dev.varve.oci.Descriptor;
import dev.varve.packages.PackageManager.Tools;
import dev.varve.recipe.Pin;
import dev.varve.recipe.Pip;
import dev.varve.sandbox.Shell;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Python packages: resolved, staged and installed as a {@link PackageManager}'s are. */
public record PipInstaller(Tools tools) {
  /** Where build-only packages go. */
  public static final String BUILD_VENV = "/varve/venv";

  private static final String DEFAULT_INDEX = "https://pypi.org/simple";

  /**
   * Pins wheels and sdists, and leaves them in the store. The container needs a network and any
   * requirement files in {@code /src}, and is spoilt afterwards.
   */
  public List<Pin> resolve(Pip pip, Shell shell) throws IOException {
    List<String> arguments = new ArrayList<>();
    Requests.checked(pip.packages())
        .forEach(name -> arguments.add(Url.replaceCredentials(name, Url::encodedCredentials)));
    pip.requirements().forEach(file -> arguments.add("--requirement=" + file));
    if (arguments.isEmpty()) {
      return List.of();
    }
    tools.network().requireOnline("resolving pip packages");
    String output =
        withIndexes(script("resolve the pip packages", "pip-resolve.sh", pip), pip)
            .run(shell, arguments);
    List<String> links = output.lines().filter(line -> !line.startsWith("/")).toList();
    List<Pin> pins = new ArrayList<>();
    for (String path : output.lines().filter(line -> line.startsWith("/")).toList()) {
      Descriptor blob = tools.files().copyOut(path, shell);
      pins.add(
          PipFiles.pin(path.substring(path.lastIndexOf('/') + 1), blob, links, tools.mirrors()));
    }
    return PinnedFiles.sorted(pins);
  }

  /** Puts pinned files into the container, fetching those that the store lacks. */
  public void stage(List<Pin> pins, Shell shell) throws IOException {
    tools.files().stage(pins, shell);
  }

  /** Installs staged files with no network. An sdist is built with what is installed by then. */
  public void install(Pip pip, List<Pin> pins, Shell shell) throws IOException {
    script("install the pip packages", "pip-install.sh", pip)
        .run(shell, PinnedFiles.paths(pins, Pin.Kind.PIP));
  }

  private static PackageScript script(String purpose, String resource, Pip pip) {
    return PackageScript.of(purpose, "pip-environment.sh", resource)
        .with("VARVE_PYTHON", pip.python())
        .with("VARVE_VENV", pip.buildOnly() ? BUILD_VENV : pip.venv().orElse(""));
  }

  /** Leaves the base's own choice of index alone, unless the recipe or a mirror says otherwise. */
  private PackageScript withIndexes(PackageScript script, Pip pip) {
    String index = reachable(pip.indexUrl().orElse(DEFAULT_INDEX));
    List<String> extra = pip.extraIndexUrls().stream().map(this::reachable).toList();
    PackageScript result = script;
    if (pip.indexUrl().isPresent() || !index.equals(DEFAULT_INDEX)) {
      result = result.with("PIP_INDEX_URL", index);
    }
    if (!extra.isEmpty()) {
      result = result.with("PIP_EXTRA_INDEX_URL", String.join(" ", extra));
    }
    return result;
  }

  private String reachable(String index) {
    return tools.mirrors().apply(Url.of(index).withCredentials());
  }
}
