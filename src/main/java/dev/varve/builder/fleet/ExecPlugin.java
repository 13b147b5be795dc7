package dev.varve.builder.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.Background;
import dev.varve.VarveException;
import dev.varve.format.oci.Json;
import io.fabric8.kubernetes.api.model.ExecConfig;
import io.fabric8.kubernetes.client.Config;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * The program that a kubeconfig names to log in with. Fabric8 would run it too, but mixes its
 * stderr into its answer, and goes on anonymously if it fails.
 *
 * @param kubeconfig the file that names it
 * @param notices told what it prints on stderr, which may ask a person to open a browser
 * @see <a
 *     href="https://kubernetes.io/docs/reference/access-authn-authz/authentication/#client-go-credential-plugins">The
 *     protocol</a>
 */
record ExecPlugin(ExecConfig exec, Path kubeconfig, Consumer<String> notices) {
  private static final Duration LIMIT = Duration.ofMinutes(5);

  /** A browser that it has opened may keep its stderr open for days. */
  private static final Duration LAST_WORDS = Duration.ofSeconds(1);

  /** Puts a login into {@code config}, and returns when that expires. */
  Instant logIn(Config config) throws IOException {
    byte[] answer = run(config);
    try {
      JsonNode status = Json.read(answer, JsonNode.class, "its answer").path("status");
      String token = status.path("token").asText("");
      String certificate = status.path("clientCertificateData").asText("");
      String key = status.path("clientKeyData").asText("");
      if (!certificate.isEmpty() && !key.isEmpty()) {
        config.setClientCertData(base64(certificate.getBytes(UTF_8)));
        config.setClientKeyData(base64(key.getBytes(UTF_8)));
        // Fabric8 would take every key in PKCS #8 for RSA.
        config.setClientKeyAlgo(
            CertificateFactory.getInstance("X.509")
                .generateCertificate(new ByteArrayInputStream(certificate.getBytes(UTF_8)))
                .getPublicKey()
                .getAlgorithm());
      } else if (token.isEmpty()) {
        throw new VarveException("no login");
      }
      config.setOauthTokenProvider(() -> token);
      String expiry = status.path("expirationTimestamp").asText("");
      return expiry.isEmpty() ? Instant.MAX : OffsetDateTime.parse(expiry).toInstant();
    } catch (VarveException | CertificateException | DateTimeParseException e) {
      // The cause is left out: it quotes the answer, which may hold a token.
      throw failure("printed no ExecCredential with a token or a certificate");
    }
  }

  private byte[] run(Config config) throws IOException {
    Process process = start(config);
    try {
      process.getOutputStream().close();
      Future<byte[]> out = Background.once("plugin", process.getInputStream()::readAllBytes);
      Queue<String> said = new ConcurrentLinkedQueue<>();
      Thread relay = Background.daemon("plugin", () -> relay(process.errorReader(UTF_8), said));
      relay.start();
      if (!process.waitFor(LIMIT.toSeconds(), TimeUnit.SECONDS)) {
        throw failure("did not end in " + LIMIT.toMinutes() + " minutes");
      }
      relay.join(LAST_WORDS.toMillis());
      if (process.exitValue() != 0) {
        throw failure("failed with exit code " + process.exitValue() + String.join("", said));
      }
      return Background.await(out);
    } catch (InterruptedException e) {
      throw Background.interrupted("interrupted while logging in to the cluster");
    } finally {
      process.toHandle().destroy();
    }
  }

  private void relay(BufferedReader errors, Queue<String> said) {
    errors
        .lines()
        .forEach(
            line -> {
              said.add("\n  " + line);
              notices.accept(exec.getCommand() + ": " + line);
            });
  }

  private Process start(Config config) throws IOException {
    String program = requireNonNullElse(exec.getCommand(), "");
    List<String> command = new ArrayList<>(requireNonNullElse(exec.getArgs(), List.of()));
    command.add(
        0,
        program.contains("/")
            ? kubeconfig.toAbsolutePath().resolveSibling(program).toString()
            : program);
    ProcessBuilder builder = new ProcessBuilder(command);
    if (exec.getEnv() != null) {
      exec.getEnv()
          .forEach(
              one ->
                  builder.environment().put(one.getName(), requireNonNullElse(one.getValue(), "")));
    }
    builder.environment().put("KUBERNETES_EXEC_INFO", request(config).toString());
    try {
      return builder.start();
    } catch (IOException e) {
      String hint = requireNonNullElse(exec.getInstallHint(), "");
      throw failure(("cannot be started: " + e.getMessage() + "\n" + hint).strip());
    }
  }

  private ObjectNode request(Config config) throws IOException {
    ObjectNode request =
        Json.object().put("kind", "ExecCredential").put("apiVersion", exec.getApiVersion());
    ObjectNode spec = request.putObject("spec").put("interactive", false);
    if (Boolean.TRUE.equals(exec.getProvideClusterInfo())) {
      spec.putObject("cluster")
          .put("server", config.getMasterUrl().replaceFirst("/$", ""))
          .put("insecure-skip-tls-verify", config.isTrustCerts())
          .put(
              "certificate-authority-data",
              config.getCaCertFile() == null
                  ? config.getCaCertData()
                  : base64(Files.readAllBytes(Path.of(config.getCaCertFile()))));
    }
    return request;
  }

  private static String base64(byte[] bytes) {
    return Base64.getEncoder().encodeToString(bytes);
  }

  private VarveException failure(String what) {
    return new VarveException(
        "%s, which %s names to log in with, %s".formatted(exec.getCommand(), kubeconfig, what));
  }
}
