package dev.varve.builder.pipeline;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.storage.net.PrivateServer;
import dev.varve.testing.EnterpriseBase;
import dev.varve.testing.SignedRepository;
import dev.varve.testing.TestPackage;
import dev.varve.testing.Workdir;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Builds and exports from repositories and indexes that ask for a password. */
@Tag("long")
class UrlCredentialsIT {
  private static final String ODD = "me:a/s3cret@'$x:\"";
  private static final String PLAIN = "me:s3cret";
  private static final String SEARCH =
      "grep -rls s3cret /etc /var /opt /root /tmp /usr/local /varve || true; env | grep s3cret || true; ";

  /** The second layer installs from a repository that only the first one names. */
  private static final String PACKAGES =
      """
      parameters: {server: {}}
      layers:
        - name: first
          parameters: {url: {default: "${{ server }}"}}
          packages:
            install: [one]
            repositories:
              - name: vendor
                url: ${{ url }}/repository
                suite: "%s"
                priority: 600
                key: {url: "${{ url }}/key", fingerprints: "%s"}
        - name: second
          packages: {install: [two], unpack: [data]}
          run: cp data/opt/data /opt/data
      """;

  private static final String PIP =
      """
      parameters: {server: {}}
      labels: {source: "${{ server }}"}
      layers:
        - name: indexed
          pip: {packages: [indexed], index-url: "${{ server }}/simple"}
        - name: direct
          pip: {packages: ["direct @ ${{ server }}/files/direct-1-py3-none-any.whl"]}
        - name: script
          build-env: {URL: "${{ server }}/x"}
          run: echo "fetching $URL"; [[ $URL == http://*@127.0.0.1:*/x ]]
      """;

  @TempDir Path folder;
  private SignedRepository vendor;
  private PrivateServer server;

  @BeforeEach
  void start() throws IOException {
    vendor = new SignedRepository();
    vendor.key("key");
    server = new PrivateServer(vendor.url(""));
  }

  @AfterEach
  void stop() throws IOException {
    server.close();
    vendor.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"apt", "dnf"})
  void aRepositorysPasswordReachesOnlyItsServer(String manager) throws IOException {
    buildsWithoutLeaks(packages(manager), "cat /opt/{one,two,data}", "123");
  }

  @Test
  void anIndexsPasswordReachesOnlyItsServer() throws IOException {
    buildsWithoutLeaks(pip(), "python3 -c 'import indexed, direct'", "indexed\ndirect\n");
  }

  @Test
  void anExportTakesAnAptPasswordAsASecret() throws IOException {
    exportsWithoutLeaks(packages("apt"), "cat /opt/{one,two,data}", "123");
  }

  @Tag("long")
  @Test
  void anExportTakesADnfPasswordAsASecret() throws IOException {
    // A stage unpacks an rpm with curl, which this base lacks.
    String recipe = packages("dnf").replaceFirst(", unpack: .*\n.*", "}");
    exportsWithoutLeaks(recipe, "cat /opt/{one,two}", "12");
  }

  @Tag("long")
  @Test
  void anExportTakesAnIndexsPasswordAsASecret() throws IOException {
    exportsWithoutLeaks(pip(), "python3 -c 'import indexed, direct'", "indexed\ndirect\n");
  }

  private void buildsWithoutLeaks(String recipe, String script, String expected)
      throws IOException {
    Workdir first = Workdir.in(folder.resolve("first"));
    Path file = first.write("image.yaml", recipe);
    server.require(ODD);
    Workdir.Outcome built = first.build(login(ODD), "--attest", "--verbose").succeeded();
    first.varve("lock", file, login(ODD)).succeeded();
    assertThat(built.out() + built.err()).doesNotContain("s3cret");

    server.require("s3cret-token:");
    assertThat(first.build("--locked", login("s3cret-token")).built()).isEmpty();
    Workdir second = Workdir.in(folder.resolve("second"));
    for (String name : List.of("image.yaml", "image.lock")) {
      Files.copy(first.path(name), second.path(name));
    }
    assertThat(second.build("--locked", login(PLAIN)).failedWith(1))
        .contains("401")
        .doesNotContain("s3cret");
    assertThat(second.inImage(SEARCH + script, "--locked", login("s3cret-token")))
        .isEqualTo(expected);
    assertThat(second.built().manifest().digest()).hasToString(built.digest());
    assertNoFileHoldsThePassword();
  }

  private void exportsWithoutLeaks(String recipe, String script, String expected)
      throws IOException {
    Workdir box = Workdir.in(folder);
    Path file = box.write("image.yaml", recipe);
    server.require(PLAIN);
    String warnings =
        box.varve("export-dockerfile", file, "-o", box.path("context"), login(PLAIN))
            .succeeded()
            .err();
    assertNoFileHoldsThePassword();
    String id = "credentials-127.0.0.1";
    String mount = "RUN --mount=type=secret,id=" + id + ",required=true ";
    String dockerfile = Files.readString(box.path("context/Dockerfile"));
    assertThat(List.of(warnings, dockerfile)).allMatch(text -> text.contains("--secret id=" + id));
    assertThat(dockerfile).contains(mount);

    // The classic builder, which every engine has, mounts no secrets.
    server.require(ODD);
    box.write("context/secret", ODD + "\n");
    String classic = dockerfile.replace(mount, "COPY secret /run/secrets/" + id + "\nRUN ");
    // The stand-in for Enterprise Linux has apt too, which a stage would prefer.
    box.write(
        "context/Dockerfile",
        classic.replace(
            "ADD base.tar /\n",
            "ADD base.tar /\nRUN test ! -x /usr/bin/dnf || rm /usr/bin/apt-get\n"));
    box.environment().put("DOCKER_BUILDKIT", "0");
    String name = "varve-test:" + UUID.randomUUID();
    try {
      Workdir.Outcome build =
          box.run("docker", "build", "--force-rm", "--network=host", "-t", name, "context");
      assertThat(build.exit()).as(build.out() + build.err()).isZero();
      assertThat(
              box.run("docker", "run", "--rm", name, "bash", "-euc", SEARCH + script)
                  .succeeded()
                  .out())
          .isEqualTo(expected);
    } finally {
      box.run("docker", "rmi", name);
    }
  }

  /** Covers locks, logs, notes, cache records, configurations and attestations. */
  private void assertNoFileHoldsThePassword() throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        if (Files.size(file) < 1 << 20) {
          assertThat(file).content(ISO_8859_1).as(file.toString()).doesNotContain("s3cret");
        }
      }
    }
  }

  private String login(String credentials) {
    return "--set=server=" + server.url(credentials);
  }

  private String packages(String manager) throws IOException {
    TestPackage[] packages = {
      TestPackage.of("one", "1").file("/opt/one", "1"),
      TestPackage.of("two", "1").file("/opt/two", "2"),
      TestPackage.of("data", "1").file("/opt/data", "3")
    };
    if (manager.equals("apt")) {
      vendor.deb("repository", "stable", "vendor", packages);
      return "base: " + Workdir.base() + "\n" + PACKAGES.formatted("stable", vendor.fingerprint());
    }
    vendor.rpm("repository", packages);
    return enterpriseBase() + PACKAGES.formatted("", vendor.fingerprint());
  }

  private String pip() throws IOException {
    wheel("indexed");
    wheel("direct");
    return enterpriseBase() + PIP;
  }

  private static String enterpriseBase() throws IOException {
    return "base: {rootfs: " + EnterpriseBase.rootfs() + "}\n";
  }

  private void wheel(String name) throws IOException {
    String info = name + "-1.dist-info/";
    Map<String, String> contents =
        Map.of(
            name + ".py", "print(__name__)\n",
            info + "METADATA", "Metadata-Version: 2.1\nName: " + name + "\nVersion: 1\n",
            info + "WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
            info + "RECORD", "");
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ZipOutputStream zip = new ZipOutputStream(bytes)) {
      for (Map.Entry<String, String> entry : contents.entrySet()) {
        zip.putNextEntry(new ZipEntry(entry.getKey()));
        zip.write(entry.getValue().getBytes(UTF_8));
      }
    }
    String file = name + "-1-py3-none-any.whl";
    vendor.file("files/" + file, bytes.toByteArray());
    vendor.file(
        "simple/" + name + "/index.html",
        "<!DOCTYPE html><a href='../../files/%s'>%s</a>".formatted(file, file).getBytes(UTF_8));
  }
}
