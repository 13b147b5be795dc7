package dev.varve.input.packages;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.Varve;
import dev.varve.sandbox.Command;
import dev.varve.sandbox.Sandbox;
import dev.varve.storage.net.Authorities;
import dev.varve.storage.net.Network;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Passes the host's proxies and CA certificates to a container, without changing its image. */
public final class NetworkAccess {
  private static final String BUNDLE = "/varve/ca-bundle.pem";
  private static final List<String> BUNDLE_VARIABLES =
      List.of(
          "SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "PIP_CERT", "REQUESTS_CA_BUNDLE");

  private NetworkAccess() {}

  /** Returns the variables that a command in the container needs to reach the network. */
  public static Map<String, String> grant(Network network, Sandbox sandbox) throws IOException {
    Map<String, String> env = new TreeMap<>(network.proxyEnvironment());
    String script = Varve.resource(NetworkAccess.class, "certificates.sh");
    String own = new String(sandbox.output(Command.of("sh", "-c", script)), UTF_8);
    Optional<String> extra = network.extraCertificates().map(pem -> new String(pem, UTF_8));
    if (own.isBlank() || extra.isPresent()) {
      // Minimal bases trust nobody, and so could not reach a vendor's repository.
      byte[] bundle =
          ((own.isBlank() ? Authorities.javaPem() : own) + "\n" + extra.orElse("")).getBytes(UTF_8);
      sandbox.copyIn("/", sink -> sink.addFile(BUNDLE, bundle));
      BUNDLE_VARIABLES.forEach(variable -> env.put(variable, BUNDLE));
    }
    return env;
  }
}
