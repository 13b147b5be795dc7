package dev.varve.testing;

import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Date;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/**
 * A private authority's PEM file, and a server's TLS set-up with a certificate from it. That {@code
 * certificate} and its {@code key}, as PEM, also serve a client.
 */
public record TestCertificate(Path authority, SSLContext server, String certificate, String key) {
  private static final X500Name AUTHORITY = new X500Name("CN=Test authority");

  /** Valid for 127.0.0.1 and for {@code host}. */
  public static TestCertificate issue(Path folder, String host)
      throws IOException, GeneralSecurityException, OperatorCreationException {
    KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
    KeyPair authority = generator.generateKeyPair();
    KeyPair server = generator.generateKeyPair();
    GeneralName[] names = {
      new GeneralName(GeneralName.iPAddress, "127.0.0.1"),
      new GeneralName(GeneralName.dNSName, host)
    };
    Certificate root =
        sign(
            draft(AUTHORITY, authority)
                .addExtension(Extension.basicConstraints, true, new BasicConstraints(true)),
            authority);
    Certificate leaf =
        sign(
            draft(new X500Name("CN=" + host), server)
                .addExtension(Extension.subjectAlternativeName, false, new GeneralNames(names)),
            authority);

    KeyStore store = KeyStore.getInstance("JKS");
    store.load(null, null);
    store.setKeyEntry("server", server.getPrivate(), new char[0], new Certificate[] {leaf});
    KeyManagerFactory keys = KeyManagerFactory.getInstance("SunX509");
    keys.init(store, new char[0]);
    SSLContext context = SSLContext.getInstance("TLS");
    store.setCertificateEntry("authority", root);
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(store);
    context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
    return new TestCertificate(
        Files.writeString(folder.resolve("authority.pem"), pem("CERTIFICATE", root.getEncoded())),
        context,
        pem("CERTIFICATE", leaf.getEncoded()),
        pem("PRIVATE KEY", server.getPrivate().getEncoded()));
  }

  private static String pem(String type, byte[] der) {
    String text = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(der);
    return "-----BEGIN %s-----\n%s\n-----END %s-----\n".formatted(type, text, type);
  }

  private static X509v3CertificateBuilder draft(X500Name subject, KeyPair keys) {
    Instant now = Instant.now();
    return new JcaX509v3CertificateBuilder(
        AUTHORITY,
        subject.equals(AUTHORITY) ? BigInteger.ONE : BigInteger.TWO,
        Date.from(now.minus(Duration.ofDays(1))),
        Date.from(now.plus(Duration.ofDays(1))),
        subject,
        keys.getPublic());
  }

  private static Certificate sign(X509v3CertificateBuilder draft, KeyPair authority)
      throws GeneralSecurityException, OperatorCreationException {
    return new JcaX509CertificateConverter()
        .getCertificate(
            draft.build(
                new JcaContentSignerBuilder("SHA256withECDSA").build(authority.getPrivate())));
  }
}
