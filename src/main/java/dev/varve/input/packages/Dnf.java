package dev.varve.input.packages;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.InputException;
import dev.varve.Varve;
import dev.varve.VarveException;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.url.Url;
import dev.varve.format.url.UrlCredentials;
import dev.varve.input.packages.Installer.Tools;
import dev.varve.recipe.Packages;
import dev.varve.recipe.Pin;
import dev.varve.recipe.source.DebianSource;
import dev.varve.sandbox.Shell;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Resolves and installs RPM packages. dnf chooses and downloads, and rpm installs: dnf refuses
 * modular packages that come as files, and writes the time into its history.
 */
record Dnf(Packages packages, List<DebianSource> debian, Tools tools) implements Installer {
  @Override
  public boolean readsSources() {
    return packages.installsFiles();
  }

  @Override
  public List<Pin> resolve(Shell shell) throws IOException {
    List<String> install = Requests.names(packages);
    List<String> unpack = Requests.checked(packages.unpack());
    if (!debian.isEmpty()) {
      throw new InputException(
          "Debian source package %s needs a Debian base, and this one uses dnf; give a url instead"
              .formatted(debian.get(0).name()));
    }
    List<Pin> pins = new ArrayList<>(tools.files().resolveKeys(packages));
    addRepositories(pins, shell);
    useMirrorsAndCredentials(shell);
    if (!packages.install().isEmpty()) {
      PackageScript script =
          script("dnf-resolve.sh").with(packages.preferences()).withFilesOf(packages);
      pins.addAll(query(Pin.Kind.RPM, script, install, shell));
    }
    if (!unpack.isEmpty()) {
      pins.addAll(query(Pin.Kind.UNPACKED, script("dnf-locate.sh"), unpack, shell));
    }
    return PinnedFiles.sorted(pins);
  }

  @Override
  public void stage(List<Pin> pins, Shell shell) throws IOException {
    tools.files().stage(pins.stream().filter(Pin::isSystemPackage).toList(), shell);
  }

  @Override
  public void install(List<Pin> pins, Shell shell) throws IOException {
    List<String> install = PinnedFiles.paths(pins, Pin.Kind.RPM);
    List<String> unpack = PinnedFiles.paths(pins, Pin.Kind.UNPACKED);
    String keys = String.join("\n", PinnedFiles.paths(pins, Pin.Kind.KEY));
    if (!install.isEmpty() || packages.installsFiles()) {
      String[] scripts = {
        "rpm-verify.sh", "clock.sh", "local-packages.sh", "quick-copies.sh", "rpm-install.sh"
      };
      PackageScript.of("install the packages", scripts)
          .withFilesOf(packages)
          .with("VARVE_RPM_TIMES", Varve.resource(Dnf.class, "rpm_times.py"))
          .with("VARVE_KEYS", keys)
          .run(shell, install);
    }
    if (!unpack.isEmpty()) {
      PackageScript.of("unpack the packages", "rpm-verify.sh", "rpm-unpack.sh")
          .with("VARVE_KEYS", keys)
          .run(shell, unpack);
    }
    if (!Requests.onlyUnpacks(packages)) {
      addRepositories(pins, shell);
    }
  }

  private static PackageScript script(String name) {
    return PackageScript.of(
        "resolve the packages", "dnf-online.sh", "preferences.sh", "local-packages.sh", name);
  }

  /** Runs a script that prints name, version, architecture, origin and any copy that it made. */
  private List<Pin> query(Pin.Kind kind, PackageScript script, List<String> names, Shell shell)
      throws IOException {

    List<Pin> pins = new ArrayList<>();
    String output = script.run(shell, names);
    for (String line : output.lines().toList()) {
      String[] fields = line.split("\t", -1);
      if (fields.length != 7) {
        throw new VarveException(
            "expected a package from dnf, but it printed: " + Url.redact(line));
      }
      pins.add(pin(kind, fields, shell));
    }
    return pins;
  }

  private Pin pin(Pin.Kind kind, String[] fields, Shell shell) throws IOException {
    String url = tools.mirrors().revert(fields[3]);
    Pin.Listed listed = fields[4].isEmpty() ? null : new Pin.Listed(fields[4], fields[5]);
    String copy =
        fields[6].isEmpty() && PackageUrls.isFile(url) ? PackageUrls.path(url) : fields[6];
    Descriptor blob =
        !copy.isEmpty()
            ? tools.files().copyOut(copy, shell)
            : listed == null
                ? tools.downloads().fetch(url)
                : tools.downloads().fetch(url, listed, tools.downloads()::fetch);
    String file = PackageUrls.fileName(listed == null ? url : "/" + listed.path());
    String version = fields[1].replaceFirst("^0:", "");
    return new Pin(
        kind,
        fields[0],
        version,
        fields[2],
        file,
        url,
        blob.digest(),
        blob.size(),
        0,
        null,
        listed);
  }

  private void addRepositories(List<Pin> pins, Shell shell) throws IOException {
    Map<String, String> config = new TreeMap<>();
    for (Packages.Repository repository : packages.repositories()) {
      String keyFile = "/etc/pki/rpm-gpg/RPM-GPG-KEY-" + repository.name();
      config.put(keyFile, new String(tools.files().key(repository, pins), UTF_8));
      config.put("/etc/yum.repos.d/" + repository.name() + ".repo", repoFile(repository, keyFile));
    }
    ConfigFiles.write(config, shell);
  }

  private static String repoFile(Packages.Repository repository, String keyFile) {
    String text =
        """
        [%1$s]
        name=%1$s
        baseurl=%2$s
        enabled=1
        gpgcheck=1
        gpgkey=file://%3$s
        """
            .formatted(repository.name(), Url.of(repository.url()), keyFile);
    return repository.priority().isPresent()
        ? text + "priority=" + repository.priority().getAsInt() + "\n"
        : text;
  }

  private void useMirrorsAndCredentials(Shell shell) throws IOException {
    UrlCredentials credentials = tools.downloads().credentials();
    if (!tools.mirrors().rules().isEmpty() || !credentials.isEmpty()) {
      Map<String, String> config = ConfigFiles.read(shell, "/etc/yum.repos.d");
      config.replaceAll((path, text) -> ConfigFiles.withCredentials(text, credentials));
      config.replaceAll((path, text) -> ConfigFiles.mirrored(text, tools.mirrors()));
      ConfigFiles.write(config, shell);
    }
  }
}
