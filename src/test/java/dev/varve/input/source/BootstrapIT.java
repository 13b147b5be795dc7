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
import dev.varve.testing.FaultyServer;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class BootstrapIT extends Fixture {
  private static final Base.Bootstrap TRIXIE = new Base.Bootstrap("trixie", List.of("main"));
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

  @Test
  void refusesAMirrorThatIsNotSigned() throws IOException {
    byte[] release = "Suite: trixie\n".getBytes(UTF_8);
    try (FaultyServer mirror =
            new FaultyServer(
                request ->
                    request.line().endsWith("/Release")
                        ? FaultyServer.Response.of(200, release)
                        : FaultyServer.Response.of(404));
        HostCommands workspace = new HostCommands(store)) {
      Network network =
          mirrored(
              Bootstrap.defaultSources(TRIXIE, workspace, NO_LOG).stream()
                  .map(source -> source.url() + "=" + mirror.url("/debian"))
                  .distinct()
                  .toArray(String[]::new));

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

  private Bootstrap bootstrap(Network network) {
    return new Bootstrap(store, downloads(network), network);
  }

  private List<Listing.Item> build(Network network, Bootstrap.Resolved resolved)
      throws IOException {
    return Listing.of(sink -> bootstrap(network).build(TRIXIE, resolved, sink, NO_LOG)).items();
  }
}
