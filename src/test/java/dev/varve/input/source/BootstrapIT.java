package dev.varve.input.source;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.VarveException;
import dev.varve.format.layer.Listing;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Name;
import dev.varve.recipe.Pin;
import dev.varve.recipe.source.Base;
import dev.varve.storage.net.Mirrors;
import dev.varve.storage.net.Network;
import dev.varve.storage.store.HostCommands;
import dev.varve.storage.store.Store;
import dev.varve.testing.FaultyServer;
import dev.varve.testing.SignedRepository;
import dev.varve.testing.TestPackage;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class BootstrapIT extends Fixture {
  private static final Base.Bootstrap TRIXIE = new Base.Bootstrap("trixie", List.of("main"));

  /** Like Ubuntu 22.04's keyring, it holds none of the keys that sign trixie. */
  private static final Path OLD_KEYS =
      Path.of("/usr/share/keyrings/debian-archive-removed-keys.gpg");

  private static final OutputStream NO_LOG = OutputStream.nullOutputStream();

  @Tag("long")
  @Test
  void twoBuildsGiveTheSameBytesAndTheSecondNeedsNoNetwork() throws IOException {
    Network network = new Network(Mirrors.NONE, System.getenv(), List.of(), false, true);
    Bootstrap.Resolved resolved = bootstrap(network).resolve(TRIXIE, NO_LOG);
    assertThat(resolved.pins()).extracting(Pin::name).isSorted().contains("apt", "bash", "dpkg");
    assertThat(store.has(resolved.pins().get(0).blob())).isFalse();

    List<Listing.Item> first = build(network, resolved);
    List<Listing.Item> second = build(OFFLINE, resolved);

    assertThat(second).isEqualTo(first);
    assertThat(first).extracting(item -> item.entry().name()).isSorted();
    assertThat(first)
        .extracting(item -> item.entry().name().text())
        .contains("dev", "usr/bin/apt-get", "etc/alternatives/awk", "var/lib/dpkg/status")
        .doesNotContain("etc/hostname", "etc/resolv.conf", "dev/null", "debs")
        .noneMatch(name -> name.matches("var/.*(-old|\\.log|\\.bin|\\.deb)|tmp/.*"));
    assertThat(first)
        .filteredOn(item -> item.entry().name().equals(Name.of("etc/apt/sources.list")))
        .extracting(Listing.Item::content)
        .containsExactly(Digest.of(String.join("\n", resolved.aptSources()) + "\n"));
  }

  @Tag("long")
  @Test
  void aKeyringThatIsOlderThanTheSuiteGivesTheSamePackages() throws IOException {
    Network network = new Network(Mirrors.NONE, System.getenv(), List.of(), false, true);
    assertThat(OLD_KEYS).exists();

    try (Store spaced = Store.open(temp.resolve("a store"))) {
      assertThat(
              new Bootstrap(spaced, downloads(network), network).resolve(TRIXIE, OLD_KEYS, NO_LOG))
          .isEqualTo(bootstrap(network).resolve(TRIXIE, NO_LOG));
    }
  }

  @Tag("long")
  @Test
  void trustsNoKeyOfAMirrorsOwn() throws IOException {
    try (SignedRepository mirror = new SignedRepository();
        InputStream key = URI.create(mirror.key("key").url()).toURL().openStream()) {
      String own = new String(key.readAllBytes(), UTF_8);
      byte[] real = Files.readAllBytes(OLD_KEYS.resolveSibling("debian-archive-keyring.gpg"));
      String both = own + new String(KeyFile.parse(real, "the keyring").armoured(), UTF_8);
      for (String keyring : List.of(own, both)) {
        String url =
            mirror.deb(
                "debian",
                "trixie",
                "Debian",
                TestPackage.of("apt", "3"),
                TestPackage.of("debian-archive-keyring", "2025.1")
                    .file("/usr/share/keyrings/debian-archive-keyring.gpg", keyring));

        assertThatThrownBy(() -> bootstrap(sentTo(url)).resolve(TRIXIE, OLD_KEYS, NO_LOG))
            .isInstanceOf(VarveException.class)
            .hasMessageContaining(
                keyring.equals(own)
                    ? "a key that the host or Varve knows"
                    : "trixie InRelease' is not signed");
      }
    }
  }

  @Test
  void refusesAMirrorThatIsNotSigned() throws IOException {
    byte[] release = "Suite: trixie\n".getBytes(UTF_8);
    try (FaultyServer mirror =
        new FaultyServer(
            request ->
                request.line().endsWith("/Release")
                    ? FaultyServer.Response.of(200, release)
                    : FaultyServer.Response.of(404))) {
      Network network = sentTo(mirror.url("/debian"));

      assertThatThrownBy(() -> bootstrap(network).resolve(TRIXIE, NO_LOG))
          .isInstanceOf(VarveException.class)
          .hasMessageContainingAll(mirror.address(), "is not signed");
    }
  }

  @Test
  void cannotChoosePackagesOffline() {
    assertThatThrownBy(() -> bootstrap(OFFLINE).resolve(TRIXIE, NO_LOG))
        .hasMessageContaining("--offline");
  }

  private Network sentTo(String mirror) throws IOException {
    try (HostCommands workspace = new HostCommands(store)) {
      return mirrored(
          Bootstrap.defaultSources(TRIXIE, workspace, NO_LOG).stream()
              .map(source -> source.url() + "=" + mirror)
              .distinct()
              .toArray(String[]::new));
    }
  }

  private Bootstrap bootstrap(Network network) {
    return new Bootstrap(store, downloads(network), network);
  }

  private List<Listing.Item> build(Network network, Bootstrap.Resolved resolved)
      throws IOException {
    return Listing.of(sink -> bootstrap(network).build(TRIXIE, resolved, sink, NO_LOG)).items();
  }
}
