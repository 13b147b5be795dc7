package dev.varve.storage.registry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.storage.net.RetryPolicy;
import dev.varve.testing.FaultyServer.Response;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** How a fleet and its workers wait for a registry. */
class PatienceTest extends RegistryFixture {
  private final List<String> notices = new ArrayList<>();

  private Repository patient(Duration limit) {
    Registries registries = registries();
    Repository openedBefore = registries.open(Reference.parse(name("cache")));
    registries.waitWith(new RetryPolicy.Patience(limit, false, notices::add));
    return openedBefore;
  }

  @Test
  void aRegistryMayBeAwayForLongerThanTheAttemptsLast() throws IOException {
    server.on("/manifests/", 1, server.restart(Duration.ofMillis(300)));
    server.on("/manifests/", 5, (request, normal) -> Response.of(503));

    assertThat(patient(Duration.ofMinutes(1)).manifest("1")).isEmpty();
    assertThat(notices).singleElement().asString().startsWith("Trying again for up to 60 s");
  }

  @Test
  void oneThatNeverAnsweredIsGivenUpAtOnce() {
    registry.close();

    assertThatThrownBy(() -> patient(Duration.ofMinutes(1)).manifest("1"))
        .hasMessageContainingAll(registry.address(), "cannot connect", "tried 3 times");
  }

  @Test
  void aWorkerWaitsEvenForThat() {
    registry.close();
    Registries registries = registries();
    registries.waitWith(
        new RetryPolicy.Patience(
            Duration.ofMinutes(1),
            true,
            notice -> {
              throw new IllegalStateException(notice);
            }));

    assertThatThrownBy(() -> registries.open(Reference.parse(name("cache"))).manifest("1"))
        .hasMessageContainingAll("Trying again", "cannot connect");
  }

  @Test
  void patienceEnds() {
    server.always("/manifests/", Response.of(503));

    assertThatThrownBy(() -> patient(Duration.ofMillis(100)).manifest("1"))
        .hasMessageContainingAll("HTTP 503", "tried");
  }
}
