package dev.varve.input.packages;

import static dev.varve.input.packages.Bench.run;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.VarveException;
import dev.varve.input.packages.Installer.Tools;
import dev.varve.recipe.Packages;
import dev.varve.recipe.Packages.Repository;
import dev.varve.recipe.Pin;
import dev.varve.sandbox.Shell;
import dev.varve.testing.EnterpriseBase;
import dev.varve.testing.TestPackage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DnfIT extends PackageManagerContract {
  @Override
  Installer manager(Tools tools, Packages request) {
    return new Dnf(request, List.of(), tools);
  }

  @Override
  String image() throws IOException {
    return EnterpriseBase.image(bench.engine());
  }

  @Override
  String publish(String path, TestPackage... packages) throws IOException {
    return vendor.rpm(path, packages);
  }

  @Override
  int winningPriority() {
    return 50;
  }

  @Override
  String installByHand(String name) {
    return "dnf install --assumeyes " + name;
  }

  @Test
  void anUnsignedPackageIsNeitherInstalledNorUnpacked() throws IOException {
    String url = publish("unsigned", TestPackage.of("bare", "1").file("/opt/bare", "x").unsigned());
    List<Repository> repositories = List.of(repository("unsigned", url, OptionalInt.empty()));
    Packages unpack = new Packages(repositories, List.of(), List.of("bare"), Optional.empty());
    List<Pin> pins = resolve(unpack);
    Shell shell = bench.offline(image);
    assertThatThrownBy(() -> install(bench.tools(), unpack, pins, shell))
        .isInstanceOf(VarveException.class)
        .hasMessageContaining("bare-1-1.x86_64.rpm is not signed");

    // As from a lock file, where dnf has no say.
    Pin bare = pins.get(0);
    Pin locked =
        new Pin(
            Pin.Kind.RPM,
            bare.name(),
            bare.version(),
            bare.arch(),
            bare.file(),
            bare.url(),
            bare.sha256(),
            bare.size());
    assertThatThrownBy(
            () ->
                install(
                    bench.tools(),
                    install(repositories, "bare"),
                    List.of(locked, pins.get(1)),
                    shell))
        .isInstanceOf(VarveException.class)
        .hasMessageContaining("is not signed");
    assertThat(run(shell, "find /opt /src -type f || true")).isEmpty();
  }

  @Test
  void trustsOnlyPinnedKeysAndThoseThatTheImagesRepositoriesName() throws IOException {
    List<Pin> pins = resolve(install(List.of(repository), "manual"));
    List<Pin> withoutKey = pins.subList(0, 1);
    Packages request = install(List.of(), "manual");
    Shell shell = bench.offline(image);
    assertThatThrownBy(() -> install(bench.tools(), request, withoutKey, shell))
        .isInstanceOf(VarveException.class)
        .hasMessageContaining("is not signed");

    install(bench.tools(), install(List.of(repository)), pins.subList(1, 2), shell);
    run(
        shell,
        """
        mv /etc/pki/rpm-gpg/RPM-GPG-KEY-vendor{,-8-x86_64}
        sed -i '/^gpgkey/s/$/-$releasever-$basearch/' /etc/yum.repos.d/vendor.repo
        """);
    install(bench.tools(), request, withoutKey, shell);
    assertThat(run(shell, "rpm --query manual")).isEqualTo("manual-1.0-1.x86_64");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aLockNamesTheRepositoryAndPathAndOutlivesADeadMirror(boolean installs, @TempDir Path other)
      throws IOException {
    String list =
        vendor.file(
            "list",
            ("# nearest first\n" + vendor.url("dead/") + "\n" + repository.url() + "\n")
                .getBytes(UTF_8));
    Shell shell = online();
    run(
        shell,
        "printf '[baseos]\\nmirrorlist=%s\\ngpgcheck=0\\n' >/etc/yum.repos.d/baseos.repo"
            .formatted(list));
    List<String> names = List.of("manual");
    Packages request =
        new Packages(
            List.of(),
            installs ? names : List.of(),
            installs ? List.of() : names,
            Optional.empty());

    Pin pin = manager(bench.tools(), request).resolve(shell).get(0);

    assertThat(pin.url()).isEqualTo(list);
    assertThat(pin.listed()).isEqualTo(new Pin.Listed("baseos", "manual-1.0-1.x86_64.rpm"));
    try (Bench fresh = new Bench(other)) {
      assertThat(fresh.tools().downloads().fetch(pin).digest()).isEqualTo(pin.sha256());
    }
  }
}
