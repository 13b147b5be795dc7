package dev.varve.input.packages;

import static com.google.common.io.Files.simplifyPath;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.Varve;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Json;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Globs;
import dev.varve.format.tar.Name;
import dev.varve.format.url.Url;
import dev.varve.input.packages.Installer.Tools;
import dev.varve.input.source.SourceTree;
import dev.varve.recipe.Pin;
import dev.varve.recipe.Pip;
import dev.varve.sandbox.Command;
import dev.varve.sandbox.Shell;
import dev.varve.storage.progress.CheckException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Python packages. pip chooses them, and what it needs to build them.
 *
 * @param unshipped the metadata of distributions that are installed, but must meet no requirement
 * @param exports the files that it has from other layers. No lock pins those, since the build makes
 *     them
 */
public record PipInstaller(Pip pip, List<Name> unshipped, List<Entries> exports, Tools tools)
    implements Installer {
  /** Where build-only packages go. */
  public static final String BUILD_VENV = "/varve/venv";

  /** They import each other. */
  public static final List<String> SCRIPTS =
      List.of(
          "pip_install.py",
          "pip_locks.py",
          "pip_overlay.py",
          "pip_pinned.py",
          "pip_report.py",
          "pip_requests.py",
          "pip_resolve.py");

  private static final String RESOLVED = "/varve/pip-pins/pins.json";
  private static final String LISTING = "/varve/pip-install.json";
  private static final String DEFAULT_INDEX = "https://pypi.org/simple";

  /** What pip picks depends on the interpreter, and on the requirement files as they will be. */
  @Override
  public boolean readsSources() {
    return true;
  }

  @Override
  public List<Pin> resolve(Shell shell) throws IOException {
    List<String> arguments = new ArrayList<>();
    Requests.checked(pip.packages())
        .forEach(name -> arguments.add(Url.replaceCredentials(name, Url::encodedCredentials)));
    arguments.addAll(fileArguments(pip));
    if (arguments.isEmpty()) {
      return List.of();
    }

    copyScripts(RESOLVED, new byte[0], shell);
    arguments.addAll(0, List.of("pip_script", "pip_resolve.py", "install"));
    withIndexes(script("resolve the pip packages"))
        .with("VARVE_PIP_PINS", RESOLVED)
        .with("VARVE_MIRRORS", new String(Json.bytes(tools.mirrors().rules()), UTF_8))
        .with("VARVE_PIP_BUILD_FILES", "/varve/pip-pins/build")
        .run(shell, arguments);
    List<Pin> pins = new ArrayList<>();
    for (String line :
        new String(shell.sandbox().output(Command.of("cat", RESOLVED)), UTF_8).lines().toList()) {
      PipChoice choice = Json.read(line.getBytes(UTF_8), PipChoice.class, "pip's report");
      pins.add(
          choice.path().isEmpty()
              ? choice.tree(tools.sources())
              : choice.file(tools.files().copyOut(choice.path(), shell), tools.mirrors()));
    }
    return PinnedFiles.sorted(withoutExports(pins));
  }

  /** Those that name its files of requirements, and what is chosen of a lock file. */
  public static List<String> fileArguments(Pip pip) {
    return Stream.of(
            pip.requirements().stream()
                .map((pip.lockFile().isPresent() ? "--lock=" : "--requirement=")::concat),
            pip.choice().constraints().stream().map("--constraint="::concat),
            pip.choice().extras().stream().map("--lock-extra="::concat),
            pip.choice().groups().stream().map("--lock-group="::concat))
        .flatMap(words -> words)
        .toList();
  }

  private List<Pin> withoutExports(List<Pin> pins) throws IOException {
    Set<Digest> built = new HashSet<>();
    EntrySink hash = (entry, body) -> built.add(Digest.of(body));
    for (Entries files : exports) {
      files.into(hash.onlyFiles(name -> true));
    }
    Globs named =
        Globs.of(
            pip.localWheels().stream()
                .map(
                    name ->
                        simplifyPath(name.startsWith("/") ? name : "/src/" + name)
                            .replaceFirst("(?<=\\.whl)\\[.*", ""))
                .toList());
    for (Pin pin : pins) {
      if (built.contains(pin.sha256())
          && !(PackageUrls.isFile(pin.url())
              && named.matches(Name.of(PackageUrls.path(pin.url()))))) {
        throw new CheckException(
            pin.file()
                + " is made by another layer, so no lock can pin it; if it is a wheel, name it under pip's 'packages', by its path or as ./*.whl");
      }
    }
    return pins.stream().filter(pin -> !built.contains(pin.sha256())).toList();
  }

  @Override
  public void stage(List<Pin> pins, Shell shell) throws IOException {
    tools
        .files()
        .stage(pins.stream().filter(pin -> pin.isPython() && pin.isFile()).toList(), shell);
    for (Pin pin : pins) {
      if (pin.kind() == Pin.Kind.PIP_GIT) {
        SourceTree tree = tools.sources().open(pin.commit());
        shell.sandbox().copyIn("/", sink -> tree.into(sink.below(Name.of(path(pin)))));
      }
    }
  }

  @Override
  public void install(List<Pin> pins, Shell shell) throws IOException {
    ObjectNode listing = Json.object();
    ArrayNode install = listing.putArray("install");
    PinnedFiles.paths(pins, Pin.Kind.PIP_BUILD).forEach(listing.putArray("build")::add);
    for (Pin pin : PinnedFiles.sorted(pins)) {
      if (pin.isPython() && pin.kind() != Pin.Kind.PIP_BUILD) {
        install.add(describe(pin));
      }
    }
    listing.set(
        "wheels",
        Json.tree(exports.isEmpty() && pip.lockFile().isEmpty() ? List.of() : pip.localWheels()));
    copyScripts(LISTING, Json.bytes(listing), shell);
    script("install the pip packages").run(shell, List.of("pip_script", "pip_install.py", LISTING));
  }

  /** Sources are not shipped, so an editable install of one would point at nothing. */
  private ObjectNode describe(Pin pin) {
    ObjectNode item =
        Json.object().put("name", pin.name()).put("path", path(pin)).put("editable", false);
    if (pin.python() != null) {
      item.set("python", Json.tree(pin.python()));
      if (item.at("/python/direct-url/dir_info") instanceof ObjectNode folder
          && folder.remove("editable") != null) {
        item.put("editable", !Name.of(path(pin)).startsWith(Name.of("src")));
      }
    }
    return item;
  }

  private static String path(Pin pin) {
    return switch (pin.kind()) {
      case PIP_FOLDER -> PackageUrls.path(pin.url());
      case PIP_GIT -> "/varve/pip-git/" + pin.sha256().hex();
      default -> PinnedFiles.path(pin);
    };
  }

  /** Sends the scripts, and the file through which they and Varve talk. */
  private static void copyScripts(String path, byte[] file, Shell shell) throws IOException {
    Entries files =
        sink -> {
          for (String name : SCRIPTS) {
            sink.addFile(
                "/varve/" + name, Varve.resource(PipInstaller.class, name).getBytes(UTF_8));
          }
          sink.addFile(path, file);
          sink.addFolder("/varve/pip-pins/build");
        };
    shell.sandbox().copyIn("/", files);
  }

  private PackageScript script(String purpose) {
    return PackageScript.call(purpose, "pip-environment.sh")
        .with(
            "VARVE_PIP_UNSHIPPED",
            unshipped.stream().map(name -> "/" + name.text()).collect(joining("\n")))
        .with("VARVE_PYTHON", pip.python())
        .with("VARVE_VENV", pip.buildOnly() ? BUILD_VENV : pip.venv().orElse(""));
  }

  /** Leaves the base's own choice of index alone, unless the recipe or a mirror says otherwise. */
  private PackageScript withIndexes(PackageScript script) {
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
