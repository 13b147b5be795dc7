package dev.varve.builder.fleet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.format.oci.Json;
import dev.varve.storage.net.RetryPolicy;
import dev.varve.testing.FaultyServer;
import dev.varve.testing.FaultyServer.Response;
import dev.varve.testing.TestCertificate;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Logins through a stand-in for a cloud's plugin. */
class ExecPluginTest {
  /** Each run gives the next token. */
  private static final String COUNTING =
      """
      echo >>"$0.runs"
      printf '{"status": {"token": "t%s", "expirationTimestamp": "%s"}}' $(wc -l <"$0.runs") "$EXPIRY"
      """;

  @TempDir Path folder;
  private final List<String> notices = new CopyOnWriteArrayList<>();
  private TestCertificate certificate;
  private FaultyServer server;

  @BeforeEach
  void startServer() throws Exception {
    certificate = TestCertificate.issue(folder, "localhost");
    server = new FaultyServer(request -> Response.of(200), Optional.of(certificate.server()));
  }

  @AfterEach
  void stopServer() {
    server.close();
  }

  /** Sends so many requests, and returns the Authorization of all that arrived. */
  private List<String> ask(int requests) throws IOException {
    Path file =
        Files.writeString(
            folder.resolve("config"),
            """
            current-context: test
            contexts: [{name: test, context: {cluster: test, user: me}}]
            clusters: [{name: test, cluster: {server: "%s", certificate-authority: authority.pem}}]
            users:
              - name: me
                user:
                  exec:
                    apiVersion: client.authentication.k8s.io/v1
                    command: ./stand-in
                    args: ["$one; word"]
                    env: [{name: EXPIRY, value: "2999-01-01T00:00:00Z"}]
                    installHint: Ask your administrator
                    provideClusterInfo: true
            """
                .formatted(server.url("")));
    Timing timing =
        new Timing(
            Duration.ZERO,
            Duration.ofMinutes(1),
            new RetryPolicy(1, Duration.ZERO, Duration.ofSeconds(20)));
    Kubeconfig kubeconfig =
        Kubeconfig.withPlugin(List.of(file.toFile()), notices::add).orElseThrow();
    try (ApiServer api = new ApiServer(kubeconfig, Optional.empty(), timing, notices::add)) {
      for (int i = 0; i < requests; i++) {
        api.ask("ask", client -> client.raw("/version"));
      }
    }
    return server.requests("").stream().map(request -> request.header("Authorization")).toList();
  }

  private void plugin(String script) throws IOException {
    Files.setPosixFilePermissions(
        Files.writeString(folder.resolve("stand-in"), "#!/bin/sh\n" + script),
        PosixFilePermissions.fromString("rwx------"));
  }

  @Test
  void whatItSaysOnStderrIsNoPartOfItsAnswer() throws IOException {
    plugin("echo \"warning: $1 $KUBERNETES_EXEC_INFO\" >&2\n" + COUNTING);

    assertThat(ask(2)).containsExactly("Bearer t1", "Bearer t1");
    assertThat(notices)
        .singleElement()
        .asString()
        .contains("warning: $one; word", "ExecCredential", server.url(""));
  }

  @Test
  void aLoginThatHasExpiredIsRenewedThoughThePluginFailsOnce() throws IOException {
    plugin("EXPIRY=2001-01-01T00:00:00Z\n" + COUNTING + "[ $(wc -l <\"$0.runs\") != 2 ]");

    assertThat(ask(2)).containsExactly("Bearer t1", "Bearer t3");
  }

  @Test
  void soIsOneThatTheServerRejects() throws IOException {
    plugin(COUNTING);
    server.on(
        "",
        9,
        (request, normal) ->
            request.header("Authorization").endsWith("t1")
                ? FakeCluster.refusal(401, "Unauthorized")
                : normal.get());

    assertThat(ask(1)).startsWith("Bearer t1").endsWith("Bearer t2");
  }

  @Test
  @Timeout(60)
  void aProgramThatItLeavesRunningIsNotWaitedFor() throws IOException {
    plugin("while [ -e \"$0\" ]; do sleep 0.1; done >/dev/null &\n" + COUNTING);

    assertThat(ask(1)).containsExactly("Bearer t1");
  }

  @Test
  void itMayGiveACertificate() throws IOException {
    server.requireClientCertificate();
    Map<String, String> status =
        Map.of(
            "clientCertificateData", certificate.certificate(), "clientKeyData", certificate.key());
    Files.write(folder.resolve("stand-in.json"), Json.bytes(Map.of("status", status)));
    plugin("cat \"$0.json\"");

    assertThat(ask(1)).containsExactly("");
  }

  @Test
  void itsFailureIsShownAndNothingIsSentAnonymously() throws IOException {
    assertThatThrownBy(() -> ask(1))
        .hasMessageContainingAll("cannot be started", "Ask your administrator");

    plugin("echo your session has expired >&2; exit 3");
    assertThatThrownBy(() -> ask(1))
        .hasMessageContainingAll("./stand-in", "exit code 3", "your session has expired");

    plugin("echo a-bare-token");
    assertThatThrownBy(() -> ask(1))
        .hasMessageContaining("printed no ExecCredential")
        .hasMessageNotContaining("a-bare-token")
        .hasNoCause();
    assertThat(server.requests("")).isEmpty();
  }
}
