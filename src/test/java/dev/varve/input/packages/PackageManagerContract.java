package dev.varve.input.packages;

import static dev.varve.input.packages.Bench.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Iterables;
import dev.varve.InputException;
import dev.varve.VarveException;
import dev.varve.format.tar.Entries;
import dev.varve.input.packages.Installer.Tools;
import dev.varve.inspect.PackageSize;
import dev.varve.recipe.Packages;
import dev.varve.recipe.Packages.Repository;
import dev.varve.recipe.Pin;
import dev.varve.sandbox.Shell;
import dev.varve.testing.SignedRepository;
import dev.varve.testing.TestPackage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** What apt and dnf must both do. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class PackageManagerContract {
  SignedRepository vendor;
  Repository repository;
  Bench bench;
  String image;

  abstract Installer manager(Tools tools, Packages request);

  abstract String image() throws IOException;

  /** Serves packages, and returns the repository's address. */
  abstract String publish(String path, TestPackage... packages) throws IOException;

  /** A priority that beats a newer version elsewhere. */
  abstract int winningPriority();

  /** What a user would type in the image to install a package. */
  abstract String installByHand(String name);

  @BeforeAll
  void startVendor() throws IOException {
    vendor = new SignedRepository();
    String url =
        publish(
            "rocm/7.2",
            TestPackage.of("sdk", "1.0")
                .needs("runtime++")
                .recommends("manual")
                .file("/opt/sdk/version", "1.0")
                .afterInstall("echo configured >/opt/sdk/state"),
            TestPackage.of("runtime++", "2.0~rc1").file("/opt/sdk/runtime", "runtime"),
            TestPackage.of("manual", "1.0").file("/opt/sdk/manual", "manual"));
    repository = repository("vendor", url, OptionalInt.of(winningPriority()));
  }

  @AfterAll
  void stopVendor() throws IOException {
    vendor.close();
  }

  @BeforeEach
  void openBench(@TempDir Path folder) throws IOException {
    bench = new Bench(folder);
    if (image == null) {
      image = image();
    }
  }

  @AfterEach
  void closeBench() throws IOException {
    bench.close();
  }

  @Test
  void installsOfflineWhatItResolvedAndGivesTheSameFilesTwice(@TempDir Path otherStore)
      throws IOException {
    Packages request = install(List.of(repository), "sdk");
    List<Pin> pins = resolve(request);
    assertThat(pins).extracting(Pin::name).containsExactly("runtime++", "sdk", "vendor");
    assertThat(pins.get(0).version()).startsWith("2.0~rc1");
    // The file holds seven bytes, and a deb counts in KiB.
    assertThat(PackageSize.installed(bench.tools().store().file(pins.get(0).blob())))
        .isEqualTo(pins.get(0).kind() == Pin.Kind.DEB ? 7 << 10 : 7);

    Shell first = bench.offline(image);
    List<String> files =
        Bench.written(first, () -> install(bench.offlineTools(), request, pins, first));
    assertThat(run(first, "ls /opt/sdk").lines()).containsExactly("runtime", "state", "version");

    try (Bench fresh = new Bench(otherStore)) {
      Shell second = fresh.offline(image);
      assertThat(Bench.written(second, () -> install(fresh.tools(), request, pins, second)))
          .isEqualTo(files);
    }
  }

  @Tag("long")
  @Test
  void aQuickCopyGivesTheFilesAndDatabaseOfItsPackageEvenAfterDamage() throws IOException {
    String url = publish("bulk", TestPackage.of("bulk", "1").file("/etc/bulk", "x").withBulk());
    Packages request = install(List.of(repository("bulk", url, OptionalInt.empty())), "bulk");
    List<Pin> pins = resolve(request);
    Tools tools = bench.tools();
    Shell plain = bench.offline(image);
    List<String> expected = Bench.written(plain, () -> install(tools, request, pins, plain));

    Path copy;
    try (QuickCopies quick = new QuickCopies(tools.store())) {
      copy = Iterables.getOnlyElement(quick.collect(pins).values());
    }
    byte[] whole = Files.readAllBytes(copy);
    byte[] damaged = whole.clone();
    damaged[damaged.length / 2] ^= 1;
    Files.write(copy, damaged);

    Shell shell = bench.offline(image);
    try (QuickCopies quick = new QuickCopies(tools.store())) {
      manager(tools, request).stage(pins, shell);
      shell.sandbox().lend(quick.collect(pins));
    }
    assertThat(copy).hasBinaryContent(whole);
    assertThat(run(shell, "find /varve/quick ! -type d")).isNotEmpty();
    assertThat(Bench.written(shell, () -> manager(tools, request).install(pins, shell)))
        .isEqualTo(expected);
    assertThat(run(shell, "find /varve/quick ! -type d")).as("unused copies").isEmpty();
  }

  @Test
  void laterLayersAndUsersSeeTheRepositoryAndWhatIsInstalled() throws IOException {
    Packages request = install(List.of(repository), "sdk");
    Shell shell = online();
    install(bench.tools(), request, resolve(request), shell);

    Packages again = install(List.of(), "sdk");
    assertThat(manager(bench.tools(), again).resolve(shell)).isEmpty();
    install(bench.tools(), again, List.of(), shell);
    assertThat(manager(bench.tools(), install(List.of(), "manual")).resolve(shell))
        .extracting(Pin::name)
        .containsExactly("manual");
    run(shell, installByHand("manual"));
    assertThat(run(shell, "cat /opt/sdk/manual")).isEqualTo("manual");
  }

  @Test
  void aPriorityBeatsANewerVersion() throws IOException {
    // Another host name, since apt's priority goes to a host.
    String newer =
        publish("newer", TestPackage.of("manual", "9.0")).replace("127.0.0.1", "localhost");
    List<Repository> both = List.of(repository("newer", newer, OptionalInt.empty()), repository);

    assertThat(resolve(install(both, "manual")).get(0).version()).startsWith("1.0");
  }

  @Test
  void takesTheOptionalPackagesThatExistAndUpgradesNoneThatIsHeld() throws IOException {
    Packages old = install(List.of(repository), "sdk");
    Shell shell = online();
    install(bench.tools(), old, resolve(old), shell);
    String url =
        publish(
            "rocm/7.3",
            TestPackage.of("sdk", "2.0"),
            TestPackage.of("runtime++", "3.0"),
            TestPackage.of("manual", "2.0"));
    Packages request =
        new Packages(
            List.of(repository("vendor", url, OptionalInt.of(winningPriority()))),
            List.of("sdk", "runtime++"),
            List.of(),
            Optional.empty(),
            List.of(),
            new Packages.Preferences(List.of("absent", "manual"), List.of("s?k*", "manual")));

    assertThat(manager(bench.tools(), request).resolve(shell))
        .extracting(Pin::name)
        .contains("manual")
        .doesNotContain("sdk");
  }

  @Test
  void installsAFileAmongTheSourcesWithItsDependencies() throws IOException {
    Pin sdk =
        resolve(install(List.of(repository), "sdk")).stream()
            .filter(pin -> pin.name().equals("sdk"))
            .findFirst()
            .orElseThrow();
    String file = "my tool" + sdk.file().substring(sdk.file().lastIndexOf('.'));
    Entries source =
        sink -> sink.addFile("/src/dist/" + file, bench.tools().store().read(sdk.blob()));
    Packages request = install(List.of(repository), "./dist/*" + file.substring(2));
    Shell resolver = online();
    assertThatThrownBy(() -> manager(bench.tools(), request).resolve(resolver))
        .hasMessageContaining("add the file to the layer's 'sources'");
    resolver.sandbox().copyIn("/", source);

    List<Pin> pins = manager(bench.tools(), request).resolve(resolver);

    assertThat(pins).extracting(Pin::name).containsExactlyInAnyOrder("vendor", "runtime++");
    Shell shell = bench.offline(image);
    shell.sandbox().copyIn("/", source);
    install(bench.offlineTools(), request, pins, shell);
    assertThat(run(shell, "cat /opt/sdk/state /opt/sdk/runtime")).isEqualTo("configured\nruntime");
  }

  @Test
  void aMirrorReachesNeitherPinsNorImage() throws IOException {
    String canonical = "https://vendor.invalid/rocm/7.2";
    Packages request =
        install(
            List.of(repository("vendor", canonical, OptionalInt.of(winningPriority()))), "manual");
    Tools tools = bench.tools("https://vendor.invalid/=" + vendor.url(""));
    List<Pin> pins = manager(tools, request).resolve(online());
    assertThat(pins.get(0).url()).startsWith(canonical + "/");

    Shell shell = online();
    install(tools, request, pins, shell);
    assertThat(run(shell, "grep -rhs /rocm/7.2 /etc/apt /etc/yum.repos.d || true"))
        .contains(canonical)
        .doesNotContain("127.0.0.1");
    assertThat(manager(tools, install(List.of(), "runtime++")).resolve(shell))
        .singleElement()
        .extracting(Pin::url)
        .asString()
        .startsWith(canonical + "/");
  }

  @Test
  void unpacksOnePackageAndLeavesTheSystemAlone() throws IOException {
    Packages request =
        new Packages(List.of(repository), List.of(), List.of("sdk"), Optional.empty());
    List<Pin> pins = resolve(request);
    assertThat(pins).extracting(Pin::kind).containsExactly(Pin.Kind.UNPACKED, Pin.Kind.KEY);

    Shell shell = bench.offline(image);
    assertThat(Bench.written(shell, () -> install(bench.offlineTools(), request, pins, shell)))
        .filteredOn(file -> !file.endsWith(".sqlite-wal")) // empty, and touched by any query
        .singleElement()
        .asString()
        .endsWith(" /src/sdk/opt/sdk/version");
  }

  @Test
  void aRepositorySignedWithAnotherKeyFails() throws IOException {
    try (SignedRepository other = new SignedRepository()) {
      Repository wrong =
          new Repository(
              "vendor",
              repository.url(),
              "stable",
              List.of("main"),
              OptionalInt.empty(),
              Optional.empty(),
              other.key("key"));
      Packages request = install(List.of(wrong), "manual");

      assertThatThrownBy(
              () -> install(bench.tools(), request, resolve(request), bench.offline(image)))
          .isInstanceOf(VarveException.class)
          .hasMessageMatching("(?s).*(not signed|GPG).*");
    }
  }

  @Test
  void aMissingIndexFailsEvenIfNothingIsNeededFromIt() {
    Repository gone = repository("gone", vendor.url("gone"), OptionalInt.empty());

    assertThatThrownBy(() -> resolve(install(List.of(repository, gone), "manual")))
        .isInstanceOf(VarveException.class)
        .hasMessageContaining("gone");
  }

  @Test
  void aNameIsText() throws IOException {
    Shell shell = online();

    assertThatThrownBy(
            () -> manager(bench.tools(), install(List.of(repository), "--help")).resolve(shell))
        .isInstanceOf(InputException.class);
    assertThatThrownBy(
            () ->
                manager(bench.tools(), install(List.of(repository), "sdk;$(touch /ran)"))
                    .resolve(shell))
        .isInstanceOf(VarveException.class)
        .hasMessageContaining("sdk;$(touch");
    assertThat(run(shell, "ls /")).doesNotContain("ran");
  }

  Shell online() throws IOException {
    Shell shell = bench.online(image);
    // Debian's own index would take longer to read than the rest of a test.
    run(shell, "rm -f /etc/apt/sources.list");
    return shell;
  }

  List<Pin> resolve(Packages request) throws IOException {
    return manager(bench.tools(), request).resolve(online());
  }

  void install(Tools tools, Packages request, List<Pin> pins, Shell shell) throws IOException {
    manager(tools, request).stage(pins, shell);
    manager(tools, request).install(pins, shell);
  }

  static Packages install(List<Repository> repositories, String... names) {
    return new Packages(repositories, List.of(names), List.of(), Optional.empty());
  }

  Repository repository(String name, String url, OptionalInt priority) {
    return new Repository(
        name, url, "stable", List.of("main"), priority, Optional.empty(), vendor.key("vendor.key"));
  }
}
