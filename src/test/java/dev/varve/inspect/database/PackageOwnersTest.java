package dev.varve.inspect.database;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.tar.Name;
import dev.varve.testing.Fixtures;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PackageOwnersTest {
  @TempDir Path scratch;

  private List<String> owners(Map<String, String> database, String... files) throws IOException {
    PackageOwners owners = new PackageOwners(scratch);
    for (Map.Entry<String, String> file : new TreeMap<>(database).entrySet()) {
      owners.addFile(file.getKey(), file.getValue().getBytes(UTF_8));
    }
    return Stream.of(files).map(file -> owners.of(Name.of(file)).orElse("none")).toList();
  }

  @Test
  void dpkgsFilesBelongToTheirSourcePackageButForWhatScriptsChange() throws IOException {
    Map<String, String> database =
        Map.of(
            "var/lib/dpkg/info/libz1:amd64.list", "/.\n/lib/libz.so\n/etc/z.conf\n",
            "var/lib/dpkg/info/jq.list", "/usr/bin/jq\n",
            "var/lib/dpkg/status",
                "Package: libz1\nArchitecture: amd64\nSource: zlib (1.3)\n\nPackage: jq\n");

    assertThat(owners(database, "usr/lib/libz.so", "usr/bin/jq", "etc/z.conf", "usr/bin/own"))
        .containsExactly("zlib", "jq", "none", "none");
  }

  @Test
  void aPythonProjectOwnsItsScriptsUnlessCondaInstalledIt() throws IOException {
    Map<String, String> database =
        Map.of(
            "env/conda-meta/py-six-1.0-0.json",
            "{\"files\": [\"lib/site/six.py\"]}",
            "var/lib/dpkg/info/env.list",
            "/env/conda-meta/py-six-1.0-0.json\n",
            "env/lib/site/six-1.0.dist-info/RECORD",
            "six.py,,\n",
            "env/lib/site/Torch-2.0.dist-info/RECORD",
            "torch/a.so,,\n../../bin/run,,\n../../../../../up,,\nTorch-2.0.dist-info/REQUESTED,,\n");

    assertThat(
            owners(
                database,
                "env/lib/site/six.py",
                "env/lib/site/torch/a.so",
                "env/bin/run",
                "env/lib/site/Torch-2.0.dist-info/REQUESTED",
                "env/conda-meta/py-six-1.0-0.json"))
        .containsExactly("py-six", "torch", "torch", "none", "none");
  }

  @ParameterizedTest
  @ValueSource(strings = {"rpmdb.sqlite", "Packages"})
  void rpmsFilesBelongToTheirSourcePackage(String database) throws IOException {
    PackageOwners owners = new PackageOwners(scratch);
    owners.addFile("var/lib/rpm/" + database, Fixtures.read("inspect/" + database + ".gz"));

    assertThat(owners.of(Name.of("opt/large/file200"))).contains("large");
  }

  @Test
  void aDamagedDatabaseNamesNoOwner() throws IOException {
    Map<String, String> database =
        Map.of(
            "var/lib/rpm/rpmdb.sqlite",
            "no",
            "conda-meta/a-1-0.json",
            "{",
            "var/lib/dpkg/info/a.list",
            "../b\n/a\0\n");

    assertThat(owners(database, "a", "b")).containsExactly("none", "none");
  }
}
