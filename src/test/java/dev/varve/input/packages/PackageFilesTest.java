package dev.varve.input.packages;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.tar.Name;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PackageFilesTest {
  @ParameterizedTest
  @CsvSource({
    "/var/log/dpkg.log, true, false",
    "/var/log/nginx, false, false",
    "/var/lib/dpkg/status, false, true",
    "/var/lib/dpkg/status-old, true, false",
    "/var/lib/rpm/Packages, false, true",
    "/var/lib/rpm/__db.001, true, false",
    "/usr/lib/sysimage/rpm/rpmdb.sqlite, false, true",
    "/usr/lib/sysimage/rpm/rpmdb.sqlite-shm, true, false",
    "/etc/passwd, false, false"
  })
  void tellsLitterAndDatabasesFromOtherFiles(String path, boolean litter, boolean database) {
    assertThat(PackageFiles.litter().matches(Name.of(path))).isEqualTo(litter);
    assertThat(PackageFiles.isDatabase(Name.of(path))).isEqualTo(database);
  }
}
