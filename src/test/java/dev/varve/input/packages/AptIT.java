package dev.varve.input.packages;

import static dev.varve.input.packages.Bench.run;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.VarveException;
import dev.varve.format.oci.Digest;
import dev.varve.input.packages.Installer.Tools;
import dev.varve.recipe.Packages;
import dev.varve.recipe.Packages.Repository;
import dev.varve.recipe.Pin;
import dev.varve.recipe.source.DebianSource;
import dev.varve.sandbox.Shell;
import dev.varve.testing.TestBase;
import dev.varve.testing.TestPackage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AptIT extends PackageManagerContract {
  @Override
  Installer manager(Tools tools, Packages request) {
    return new Apt(request, List.of(), tools);
  }

  @Override
  String image() throws IOException {
    return TestBase.image();
  }

  @Override
  String publish(String path, TestPackage... packages) throws IOException {
    return vendor.deb(path, "stable", "Vendor", packages);
  }

  @Override
  int winningPriority() {
    return 600;
  }

  @Override
  String installByHand(String name) {
    return "apt-get update && apt-get install --yes " + name;
  }

  @Test
  void marksOnlyWhatWasAskedForAsManual() throws IOException {
    Shell shell = bench.offline(image);
    Packages sdk = install(List.of(repository), "sdk=1.0");
    install(bench.tools(), sdk, resolve(sdk), shell);
    assertThat(run(shell, "apt-mark showauto sdk runtime++")).isEqualTo("runtime++");

    install(bench.tools(), install(List.of(), "runtime++"), List.of(), shell);
    assertThat(run(shell, "apt-mark showauto sdk runtime++")).isEmpty();
  }

  @Test
  void forbidsServicesToStartOnlyWhileInstalling() throws IOException {
    String url =
        publish(
            "daemon",
            TestPackage.of("daemon", "1")
                .afterInstall("policy-rc.d daemon start || echo $? >/verdict"));
    Packages request = install(List.of(repository("daemon", url, OptionalInt.empty())), "daemon");
    Shell shell = bench.offline(image);
    install(bench.tools(), request, resolve(request), shell);

    assertThat(run(shell, "cat /verdict; ls /usr/sbin").lines())
        .contains("101")
        .doesNotContain("policy-rc.d");
  }

  @ParameterizedTest
  @ValueSource(strings = {"file", "copy"})
  void takesPackagesThatOnlyTheContainerCanReach(String transport) throws IOException {
    Shell shell = online();
    run(
        shell,
        """
        mkdir -p /repo /tmp/p/DEBIAN && cd /repo
        printf '%s\\n' 'Package: local' 'Version: 1:1' 'Architecture: all' 'Maintainer: x' \\
          'Description: x' | tee /tmp/p/DEBIAN/control >Packages
        dpkg-deb --build /tmp/p local.deb
        printf '%s\\n' 'Filename: local.deb' "Size: $(stat -c %s local.deb)" \\
          "SHA256: $(sha256sum <local.deb | cut -c1-64)" >>Packages
        """);
    run(shell, "echo 'deb [trusted=yes] " + transport + ":/repo ./' >/etc/apt/sources.list");
    Packages request = install(List.of(), "local");
    List<Pin> pins = manager(bench.tools(), request).resolve(shell);
    assertThat(pins).extracting(Pin::version).containsExactly("1:1");

    Shell other = bench.offline(image);
    ByteArrayOutputStream log = new ByteArrayOutputStream();
    install(bench.offlineTools(), request, pins, new Shell(other.sandbox(), other.env(), log));
    assertThat(run(other, "dpkg-query --show local")).isEqualTo("local\t1:1");
    assertThat(log.toString(UTF_8))
        .as("apt finds it in its cache")
        .contains("Unpacking local")
        .doesNotContain("Get:");
  }

  @Tag("long")
  @Test
  void debiansPackagesGiveTheSameFilesTwice() throws IOException {
    // Between them they compile bytecode, add users, build caches and register alternatives.
    Packages request = install(List.of(), "python3-six", "dbus", "fontconfig", "less");
    List<Pin> pins = manager(bench.tools(), request).resolve(bench.online(image));
    Shell first = bench.offline(image);
    Shell second = bench.offline(image);

    assertThat(Bench.written(first, () -> install(bench.offlineTools(), request, pins, first)))
        .anyMatch(file -> file.endsWith(".pyc"))
        .containsExactlyElementsOf(
            Bench.written(second, () -> install(bench.offlineTools(), request, pins, second)));
  }

  @Test
  void pinsTheUpstreamTarballOfASourcePackage() throws IOException {
    Tools tools = bench.tools();
    Shell shell = bench.online(image);
    Pin pin =
        new Apt(
                Packages.NONE,
                List.of(new DebianSource("hello", "trixie", Optional.empty(), "")),
                tools)
            .resolve(shell)
            .get(0);
    assertThat(pin.file()).isEqualTo("hello_2.10.orig.tar.gz");
    assertThat(tools.store().has(pin.blob())).isTrue();

    DebianSource other = new DebianSource("hello", "trixie", Optional.of(Digest.of("other")), "");
    assertThatThrownBy(() -> new Apt(Packages.NONE, List.of(other), tools).resolve(shell))
        .isInstanceOf(VarveException.class)
        .hasMessageContainingAll(pin.sha256().hex(), Digest.of("other").hex());
  }

  @Test
  void aPriorityAppliesToItsRepositoryAloneOnASharedHost() throws IOException {
    String url =
        vendor.deb(
            "next",
            "unstable",
            "Vendor",
            TestPackage.of("manual", "9"),
            TestPackage.of("extra", "9"));
    Repository next =
        new Repository(
            "next",
            url,
            "unstable",
            List.of("main"),
            OptionalInt.of(100),
            Optional.empty(),
            repository.key());
    Packages request =
        install(
            List.of(repository("vendor", repository.url(), OptionalInt.empty()), next),
            "manual",
            "extra");

    List<Pin> pins = resolve(request);

    assertThat(pins)
        .filteredOn(pin -> pin.kind() == Pin.Kind.DEB)
        .extracting(pin -> pin.name() + " " + pin.version())
        .containsExactly("extra 9", "manual 1.0");
    Shell shell = bench.offline(image);
    install(bench.tools(), request, pins, shell);
    assertThat(run(shell, "cat /etc/apt/preferences.d/next.pref"))
        .contains("Pin: release unstable");
  }

  @Test
  void anotherSuiteOfTheBasesArchiveGivesOnlyWhatTheBaseLacks() throws IOException {
    String url = publish("archive", TestPackage.of("manual", "1.0"));
    vendor.deb(
        "archive", "sid", "Vendor", TestPackage.of("manual", "9"), TestPackage.of("extra", "9"));
    Packages request =
        new Packages(
            List.of(),
            List.of("manual", "extra"),
            List.of(),
            Optional.empty(),
            List.of(new Packages.Suite("sid", List.of("main"), 100)),
            Packages.Preferences.NONE);
    Shell shell = online();
    shell
        .sandbox()
        .copyIn(
            "/",
            sink ->
                sink.addFile(
                    "/etc/apt/sources.list", ("deb " + url + " stable main\n").getBytes(UTF_8)));
    byte[] key = bench.tools().store().read(bench.tools().keys().resolve(repository).blob());
    shell.sandbox().copyIn("/", sink -> sink.addFile("/etc/apt/trusted.gpg.d/base.asc", key));

    assertThat(manager(bench.tools(), request).resolve(shell))
        .extracting(pin -> pin.name() + " " + pin.version())
        .containsExactly("extra 9", "manual 1.0");
  }
}
