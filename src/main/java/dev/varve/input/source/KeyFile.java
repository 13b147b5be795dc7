package dev.varve.input.source;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.varve.VarveException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.bouncycastle.bcpg.ArmoredInputStream;
import org.bouncycastle.bcpg.ArmoredOutputStream;
import org.bouncycastle.openpgp.PGPException;
import org.bouncycastle.openpgp.PGPPublicKeyRing;
import org.bouncycastle.openpgp.bc.BcPGPObjectFactory;

/** OpenPGP public keys, each with its subkeys, by the upper-case fingerprint of the primary key. */
record KeyFile(SortedMap<String, PGPPublicKeyRing> keys) {
  private static final Pattern BLOCK =
      Pattern.compile(
          "-----BEGIN PGP PUBLIC KEY BLOCK-----.*?-----END PGP PUBLIC KEY BLOCK-----",
          Pattern.DOTALL);

  /** Reads binary keys or any number of armoured blocks; {@code what} names them in the error. */
  static KeyFile parse(byte[] bytes, String what) {
    SortedMap<String, PGPPublicKeyRing> keys = new TreeMap<>();
    try {
      List<String> blocks =
          BLOCK.matcher(new String(bytes, ISO_8859_1)).results().map(MatchResult::group).toList();
      if (blocks.isEmpty()) {
        read(new ByteArrayInputStream(bytes), keys);
      }
      for (String block : blocks) {
        byte[] text = (block + "\n").getBytes(ISO_8859_1);
        read(new ArmoredInputStream(new ByteArrayInputStream(text)), keys);
      }
    } catch (IOException | PGPException | RuntimeException e) {
      // Bouncy Castle answers malformed packets with all manner of unchecked exceptions.
      throw new VarveException(what + " is not an OpenPGP public key: " + e.getMessage(), e);
    }
    if (keys.isEmpty()) {
      throw new VarveException(what + " is not an OpenPGP public key: it holds none");
    }
    return new KeyFile(keys);
  }

  private static void read(InputStream packets, Map<String, PGPPublicKeyRing> keys)
      throws IOException, PGPException {
    BcPGPObjectFactory objects = new BcPGPObjectFactory(packets);
    for (Object object = objects.nextObject(); object != null; object = objects.nextObject()) {
      if (object instanceof PGPPublicKeyRing key) {
        String fingerprint =
            HexFormat.of().withUpperCase().formatHex(key.getPublicKey().getFingerprint());
        PGPPublicKeyRing earlier = keys.get(fingerprint);
        keys.put(fingerprint, earlier == null ? key : PGPPublicKeyRing.join(earlier, key));
      }
    }
  }

  List<String> fingerprints() {
    return List.copyOf(keys.keySet());
  }

  KeyFile only(List<String> fingerprints) {
    SortedMap<String, PGPPublicKeyRing> kept = new TreeMap<>(keys);
    kept.keySet().retainAll(fingerprints);
    return new KeyFile(kept);
  }

  /** One block for each key, since older rpm imports only the first key of a block. */
  byte[] armoured() throws IOException {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    for (PGPPublicKeyRing key : keys.values()) {
      try (OutputStream block = ArmoredOutputStream.builder().clearHeaders().build(text)) {
        key.encode(block, /* forTransfer= */ true);
      }
    }
    return text.toByteArray();
  }
}
