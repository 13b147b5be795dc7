package dev.varve.input.source;

import static com.google.common.primitives.Bytes.concat;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Iterables;
import dev.varve.Varve;
import dev.varve.VarveException;
import dev.varve.recipe.Packages;
import dev.varve.recipe.Pin;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.util.Date;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.bouncycastle.bcpg.ArmoredInputStream;
import org.bouncycastle.bcpg.ArmoredOutputStream;
import org.bouncycastle.openpgp.PGPException;
import org.bouncycastle.openpgp.PGPPublicKey;
import org.bouncycastle.openpgp.PGPPublicKeyRing;
import org.bouncycastle.openpgp.api.bc.BcOpenPGPApi;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SigningKeysTest extends Fixture {
  private static PGPPublicKeyRing vendor;
  private static PGPPublicKeyRing stranger;

  @BeforeAll
  static void makeKeys() throws PGPException {
    vendor = generate("Vendor");
    stranger = generate("Stranger");
  }

  @Test
  void keepsThePinnedKeyWithItsSubkeysWhateverTheFilesForm() throws IOException {
    byte[] binary = concat(stranger.getEncoded(), vendor.getEncoded());
    byte[] blocks = concat(armour(stranger.getEncoded()), armour(vendor.getEncoded()));
    byte[] windows = new String(blocks, UTF_8).replace("\n", "\r\n").getBytes(UTF_8);

    Pin pin = resolve(binary, fingerprint(vendor));

    assertThat(pin.version()).isEqualTo(fingerprint(vendor));
    assertThat(vendor.size()).isGreaterThan(1);
    assertThat(new ArmoredInputStream(store.open(pin.blob())).readAllBytes())
        .isEqualTo(vendor.getEncoded(true));
    for (byte[] form : List.of(armour(binary), blocks, windows)) {
      assertThat(resolve(form, fingerprint(vendor))).isEqualTo(pin);
    }
  }

  @Test
  void listsWhatItFoundWhenNoPrimaryKeyIsPinned() {
    String subkey = HexFormat.of().withUpperCase().formatHex(lastKey(vendor).getFingerprint());

    assertThatThrownBy(() -> resolve(vendor.getEncoded(), subkey))
        .isInstanceOf(VarveException.class)
        .hasMessageContainingAll("rocm", subkey, fingerprint(vendor));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "<html>Not found</html>", "\u0099\u0001"})
  void refusesWhatIsNoKey(String text) {
    assertThatThrownBy(() -> resolve(text.getBytes(ISO_8859_1), fingerprint(vendor)))
        .isInstanceOf(VarveException.class)
        .hasMessageContaining("not an OpenPGP public key");
  }

  @Test
  void fetchesAPinAgainUnlessTheKeyWasIssuedAnew() throws IOException {
    Pin pin = resolve(vendor.getEncoded(), fingerprint(vendor));
    Files.delete(store.file(pin.blob()));
    keys().fetch(pin);
    assertThat(store.has(pin.blob())).isTrue();

    Files.write(
        temp.resolve("key"),
        PGPPublicKeyRing.removePublicKey(vendor, lastKey(vendor)).getEncoded());
    keys().fetch(pin);
    Files.delete(store.file(pin.blob()));

    assertThatThrownBy(() -> keys().fetch(pin)).hasMessageContaining("varve lock --update");
  }

  private SigningKeys keys() {
    return new SigningKeys(store, downloads(OFFLINE));
  }

  private Pin resolve(byte[] file, String fingerprint) throws IOException {
    String url = Files.write(temp.resolve("key"), file).toUri().toString();
    Packages.Key key = new Packages.Key(url, List.of(fingerprint));
    return keys()
        .resolve(
            new Packages.Repository(
                "rocm", "", "", List.of(), OptionalInt.empty(), Optional.empty(), key));
  }

  private static PGPPublicKeyRing generate(String user) throws PGPException {
    return new BcOpenPGPApi()
        .generateKey(4, Date.from(Varve.EPOCH))
        .ed25519x25519Key(user)
        .build()
        .toCertificate()
        .getPGPPublicKeyRing();
  }

  private static PGPPublicKey lastKey(PGPPublicKeyRing key) {
    return Iterables.getLast(key);
  }

  private static String fingerprint(PGPPublicKeyRing key) {
    return HexFormat.of().withUpperCase().formatHex(key.getPublicKey().getFingerprint());
  }

  private static byte[] armour(byte[] packets) throws IOException {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    try (OutputStream out = new ArmoredOutputStream(text)) {
      out.write(packets);
    }
    return text.toByteArray();
  }
}
