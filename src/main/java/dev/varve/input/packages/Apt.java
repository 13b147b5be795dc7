package dev.varve.input.packages;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.varve.VarveException;
import dev.varve.format.url.UrlCredentials;
import dev.varve.input.packages.Installer.Tools;
import dev.varve.input.source.AptUri;
import dev.varve.recipe.Packages;
import dev.varve.recipe.Pin;
import dev.varve.recipe.source.DebianSource;
import dev.varve.sandbox.Shell;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Resolves and installs debs. apt verifies the indexes, and the pinned hashes the files. */
record Apt(Packages packages, List<DebianSource> debian, Tools tools) implements Installer {
  @Override
  public boolean readsSources() {
    return packages.installsFiles();
  }

  @Override
  public List<Pin> resolve(Shell shell) throws IOException {
    List<String> install = Requests.names(packages);
    List<String> unpack = Requests.checked(packages.unpack());

    List<Pin> pins = new ArrayList<>(tools.files().resolveKeys(packages));
    addRepositories(pins, shell);
    useMirrorsAndCredentials(shell);
    narrowPriorities(shell);
    Map<Pin, AptUri> chosen = new HashMap<>();
    if (!packages.install().isEmpty()) {
      String uris =
          query("install").with(packages.preferences()).withFilesOf(packages).run(shell, install);
      AptUri.parse(uris).forEach(uri -> chosen.put(uri.binary(Pin.Kind.DEB, tools.mirrors()), uri));
    }
    if (!unpack.isEmpty()) {
      AptUri.parse(query("download").run(shell, unpack))
          .forEach(uri -> chosen.put(uri.binary(Pin.Kind.UNPACKED, tools.mirrors()), uri));
    }
    fetch(chosen, shell);
    pins.addAll(chosen.keySet());
    List<Pin> all = new ArrayList<>(PinnedFiles.sorted(pins));
    for (DebianSource source : debian) {
      all.add(resolve(source, shell));
    }
    return all;
  }

  @Override
  public void stage(List<Pin> pins, Shell shell) throws IOException {
    tools.files().stage(pins.stream().filter(Pin::isSystemPackage).toList(), shell);
  }

  @Override
  public void install(List<Pin> pins, Shell shell) throws IOException {
    if (!packages.install().isEmpty()) {
      PackageScript.of(
              "install the packages",
              "clock.sh",
              "local-packages.sh",
              "quick-copies.sh",
              "apt-install.sh")
          .withFilesOf(packages)
          .with("VARVE_REQUESTED", String.join("\n", packages.install()))
          .with(packages.preferences())
          .run(shell, PinnedFiles.paths(pins, Pin.Kind.DEB));
    }
    if (!Requests.onlyUnpacks(packages)) {
      addRepositories(pins, shell);
      narrowPriorities(shell);
    }
    if (!packages.unpack().isEmpty()) {
      PackageScript.of("unpack the packages", "deb-unpack.sh")
          .run(shell, PinnedFiles.paths(pins, Pin.Kind.UNPACKED));
    }
  }

  /** Pins a source package's upstream tarball. */
  private Pin resolve(DebianSource source, Shell shell) throws IOException {
    String output =
        online("find source package " + source.name() + " in " + source.suite(), "apt-source.sh")
            .run(shell, Requests.checked(List.of(source.name(), source.suite())));
    AptUri tarball = AptUri.tarball(source.name(), AptUri.parse(output));
    if (source.sha256().isPresent() && !source.sha256().get().equals(tarball.sha256())) {
      throw new VarveException(
          "%s in %s has %s, but the recipe expects %s; check what changed, then update the recipe"
              .formatted(tarball.file(), source.suite(), tarball.sha256(), source.sha256().get()));
    }
    Pin pin = tarball.source(source.name(), tools.mirrors());
    fetch(Map.of(pin, tarball), shell);
    return pin;
  }

  private PackageScript query(String verb) {
    return online("resolve the packages", "apt-resolve.sh").with("VARVE_VERB", verb);
  }

  private PackageScript online(String purpose, String resource) {
    return PackageScript.of(
            purpose, "apt-online.sh", "preferences.sh", "local-packages.sh", resource)
        .with("VARVE_LISTS", LISTS)
        .with("VARVE_ALLOW_EXPIRED", tools.network().allowExpired() ? "yes" : "");
  }

  private void fetch(Map<Pin, AptUri> chosen, Shell shell) throws IOException {
    List<Pin> pins = List.copyOf(chosen.keySet());
    tools.files().fetchMissing(pins, pin -> fetch(pin, requireNonNull(chosen.get(pin)), shell));
  }

  private void fetch(Pin pin, AptUri uri, Shell shell) throws IOException {
    try {
      tools.files().fetch(pin, shell);
    } catch (InterruptedIOException e) {
      throw e;
    } catch (IOException | VarveException onHost) {
      // The base may know a proxy, a password or a transport that the host does not.
      String copy = "/varve/" + pin.sha256().hex();
      String purpose = "download " + pin.file() + " on the host (" + onHost.getMessage() + ")";
      online(purpose + " or with apt", "apt-fetch.sh")
          .run(shell, List.of(uri.url(), copy, pin.sha256().hex()));
      tools.files().copyOut(pin, copy, shell);
    }
  }

  private void addRepositories(List<Pin> pins, Shell shell) throws IOException {
    Map<String, String> config = new TreeMap<>();
    for (Packages.Repository repository : packages.repositories()) {
      config.putAll(
          AptFiles.of(repository, new String(tools.files().key(repository, pins), UTF_8)));
    }
    ConfigFiles.write(config, shell);
    for (Packages.Suite suite : packages.suites()) {
      String components = String.join(" ", suite.components());
      List<String> call =
          List.of("apt_add_suite", suite.name(), components, String.valueOf(suite.priority()));
      PackageScript.call("add the suite " + suite.name(), "apt-suites.sh").run(shell, call);
    }
  }

  private void narrowPriorities(Shell shell) throws IOException {
    for (Packages.Repository repository : packages.repositories()) {
      if (repository.isPinnedByHost()) {
        PackageScript.call("set the priority of " + repository.name(), "apt-suites.sh")
            .run(shell, List.of("apt_narrow_priority", repository.name(), repository.suite()));
      }
    }
  }

  private void useMirrorsAndCredentials(Shell shell) throws IOException {
    UrlCredentials credentials = tools.downloads().credentials();
    if (!tools.mirrors().rules().isEmpty() || !credentials.isEmpty()) {
      Stream<String> names =
          Stream.of("sources.list", "sources.list.d", "mirrors", "preferences", "preferences.d");
      Map<String, String> config =
          ConfigFiles.read(shell, names.map("/etc/apt/"::concat).toArray(String[]::new));
      config.replaceAll((path, text) -> ConfigFiles.withCredentials(text, credentials));
      ConfigFiles.write(AptFiles.mirrored(config, tools.mirrors()), shell);
    }
  }
}
