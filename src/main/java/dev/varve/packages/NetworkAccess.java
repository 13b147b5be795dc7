package dev.varve.packages;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.Varve;
import dev.varve.net.Network;
import dev.varve.sandbox.Command;
import dev.varve.sandbox.Sandbox;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;

/** Lends a container the host's proxies and certificate authorities, without touching its image. */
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
          ((own.isBlank() ? javaAuthorities() : own) + "\n" + extra.orElse("")).getBytes(UTF_8);
      sandbox.copyIn("/", sink -> sink.addFile(BUNDLE, bundle));
      BUNDLE_VARIABLES.forEach(variable -> env.put(variable, BUNDLE));
    }
    return env;
  }

  private static String javaAuthorities() throws IOException {
    try {
      TrustManagerFactory trust =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      trust.init((KeyStore) null);
      Base64.Encoder base64 = Base64.getMimeEncoder(64, "\n".getBytes(US_ASCII));
      StringBuilder pem = new StringBuilder();
      for (X509Certificate authority :
          ((X509TrustManager) trust.getTrustManagers()[0]).getAcceptedIssuers()) {
        pem.append("-----BEGIN CERTIFICATE-----\n")
            .append(base64.encodeToString(authority.getEncoded()))
            .append("\n-----END CERTIFICATE-----\n");
      }
      return pem.toString();
    } catch (GeneralSecurityException e) {
      throw new IOException("cannot read Java's certificate authorities", e);
    }
  }
}
