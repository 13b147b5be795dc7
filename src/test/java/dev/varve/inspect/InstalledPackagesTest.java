package dev.varve.inspect;

import static dev.varve.testing.TestImage.file;
import static dev.varve.testing.TestImage.symlink;
import static dev.varve.testing.TestImage.whiteout;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.varve.format.oci.Image;
import dev.varve.inspect.Inspection.PackageSize;
import dev.varve.inspect.database.InstalledPackage;
import dev.varve.testing.Fixtures;
import dev.varve.testing.TestImage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class InstalledPackagesTest {
  @TempDir Path scratch;

  @Test
  void readsDpkgAndPip() throws IOException {
    String site = "opt/venv/lib/python3.13/site-packages/";
    Image image =
        new TestImage()
            .layer(
                symlink("lib", "usr/lib"),
                file("usr/lib/libz.so", 300),
                file("var/lib/dpkg/info/zlib1g:amd64.list", "/.\n/lib\n/lib/libz.so\n/not/there\n"),
                file(
                    "var/lib/dpkg/status",
                    """
                    Package: zlib1g
                    Status: install ok installed
                    Architecture: amd64
                    Version: 1:1.3-1
                    Description: compression
                     Version: not a field

                    Package: removed
                    Status: deinstall ok config-files
                    """),
                file(site + "old-1.0.dist-info/RECORD", ""))
            .layer(
                whiteout(site + "old-1.0.dist-info"),
                file("opt/venv/bin/tool", 20),
                file(site + "a,b.py", 100),
                file(
                    site + "My_Tool-2.6+rocm.dist-info/RECORD",
                    "../../../bin/tool,,\r\n\"a,b.py\",,\r\n"))
            .build();

    assertThat(InstalledPackages.read(image, scratch))
        .containsExactly(
            new InstalledPackage("deb", "zlib1g", "1:1.3-1", "amd64"),
            new InstalledPackage("pypi", "my-tool", "2.6+rocm", ""));
    assertThat(Inspector.inspect(image, scratch).packages())
        .extracting(PackageSize::name, PackageSize::size)
        .containsExactly(tuple("zlib1g", 300L), tuple("my-tool", 120L));
  }

  @ParameterizedTest
  @ValueSource(strings = {"rpmdb.sqlite", "Packages"})
  void agreesWithRpm(String database) throws IOException {
    Image image =
        new TestImage()
            .layer(
                file("opt/large/file200", 70),
                file("var/lib/rpm/" + database, Fixtures.read("inspect/" + database + ".gz")))
            .build();

    assertThat(InstalledPackages.read(image, scratch))
        .map(one -> one.name() + " " + one.version() + " " + one.arch())
        .isEqualTo(new String(Fixtures.read("inspect/rpm-qa.txt"), UTF_8).lines().toList());
    assertThat(Inspector.inspect(image, scratch).packages().get(0))
        .isEqualTo(new PackageSize("rpm", "large", "2:1.2-3.el8", "x86_64", 70));
  }

  @ParameterizedTest
  @ValueSource(strings = {"rpmdb.sqlite", "Packages"})
  void reportsADamagedDatabase(String database) throws IOException {
    byte[] whole = Fixtures.read("inspect/" + database + ".gz");
    String path = "var/lib/rpm/" + database;
    Image cut = new TestImage().layer(file(path, Arrays.copyOf(whole, 9000))).build();

    assertThatThrownBy(() -> InstalledPackages.read(cut, scratch))
        .hasMessageContaining(path + " cannot be read");
    Random random = new Random(1);
    for (int round = 0; round < 40; round++) {
      byte[] damaged = whole.clone();
      random.ints(200, 0, whole.length).forEach(at -> damaged[at] = (byte) random.nextInt());
      Image image = new TestImage().layer(file(path, damaged)).build();
      assertThat(Inspector.inspect(image, scratch).files()).isOne();
    }
  }
}
