package dev.varve.storage.net;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.varve.InputException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.cert.Certificate;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.x9.X9ObjectIdentifiers;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;

/** The PEM files with which Varve proves itself to a server that asks for a certificate. */
public record ClientCertificate(Path chain, Path key) {
  KeyManager[] managers() throws IOException, GeneralSecurityException {
    KeyStore store = KeyStore.getInstance("JKS");
    store.load(null, null);
    store.setKeyEntry(
        "client", privateKey(), new char[0], Authorities.read(chain).toArray(Certificate[]::new));
    KeyManagerFactory factory =
        KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    factory.init(store, new char[0]);
    return factory.getKeyManagers();
  }

  private PrivateKey privateKey() {
    String complaint = key + " should hold the private key for " + chain + ", as unencrypted PEM";
    try (PEMParser pem = new PEMParser(Files.newBufferedReader(key, ISO_8859_1))) {
      for (Object block; (block = pem.readObject()) != null; ) {
        Object found = block instanceof PEMKeyPair pair ? pair.getPrivateKeyInfo() : block;
        if (found instanceof PrivateKeyInfo info) {
          // Bouncy Castle's name for these keys is not Java's.
          return new JcaPEMKeyConverter()
              .setAlgorithmMapping(X9ObjectIdentifiers.id_ecPublicKey, "EC")
              .getPrivateKey(info);
        }
      }
    } catch (IOException e) {
      throw new InputException(complaint, e);
    }
    throw new InputException(complaint);
  }
}
