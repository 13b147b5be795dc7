package dev.varve.storage.net;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.varve.InputException;
import dev.varve.VarveException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/** Certificate authorities that are trusted beside Java's own. */
public record Authorities(List<Path> files) {
  /** Written afresh, so that a private key kept in the same file goes no further. */
  byte[] pem() {
    return pem(certificates()).getBytes(US_ASCII);
  }

  private static String pem(List<Certificate> certificates) {
    StringBuilder pem = new StringBuilder();
    Base64.Encoder base64 = Base64.getMimeEncoder(64, new byte[] {'\n'});
    try {
      for (Certificate certificate : certificates) {
        pem.append("-----BEGIN CERTIFICATE-----\n")
            .append(base64.encodeToString(certificate.getEncoded()))
            .append("\n-----END CERTIFICATE-----\n");
      }
    } catch (CertificateException e) {
      throw new IllegalStateException("a parsed certificate has an encoding", e);
    }
    return pem.toString();
  }

  /** The authorities that Java itself trusts, as PEM. */
  public static String javaPem() throws IOException {
    try {
      return pem(List.of(((X509TrustManager) managers(null)[0]).getAcceptedIssuers()));
    } catch (GeneralSecurityException e) {
      throw new IOException("cannot read Java's certificate authorities", e);
    }
  }

  SSLContext context(Optional<ClientCertificate> client) {
    try {
      if (files.isEmpty() && client.isEmpty()) {
        return SSLContext.getDefault();
      }
      List<Certificate> trusted = new ArrayList<>(certificates());
      for (TrustManager manager : managers(null)) {
        if (manager instanceof X509TrustManager standard) {
          Collections.addAll(trusted, standard.getAcceptedIssuers());
        }
      }
      KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
      store.load(null, null);
      for (Certificate certificate : trusted) {
        store.setCertificateEntry("authority-" + store.size(), certificate);
      }
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(client.isPresent() ? client.get().managers() : null, managers(store), null);
      return context;
    } catch (GeneralSecurityException | IOException e) {
      throw new VarveException("TLS cannot be set up: " + e.getMessage(), e);
    }
  }

  private static TrustManager[] managers(@Nullable KeyStore store) throws GeneralSecurityException {
    TrustManagerFactory factory =
        TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    factory.init(store);
    return factory.getTrustManagers();
  }

  private List<Certificate> certificates() {
    return files.stream().flatMap(file -> read(file).stream()).toList();
  }

  static List<Certificate> read(Path file) {
    String place = file + " (from --ca-cert, SSL_CERT_FILE or certs.d)";
    List<Certificate> found = new ArrayList<>();
    try {
      CertificateFactory factory = CertificateFactory.getInstance("X.509");
      Matcher block =
          Pattern.compile("-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----")
              .matcher(Files.readString(file, ISO_8859_1));
      while (block.find()) {
        found.add(
            factory.generateCertificate(
                new ByteArrayInputStream(block.group().getBytes(ISO_8859_1))));
      }
    } catch (IOException e) {
      throw new InputException(place + " is missing or cannot be read", e);
    } catch (CertificateException e) {
      throw new InputException(place + " holds a damaged certificate: " + e.getMessage(), e);
    }
    if (found.isEmpty()) {
      throw new InputException(place + " holds no certificate; expected PEM text");
    }
    return found;
  }
}
