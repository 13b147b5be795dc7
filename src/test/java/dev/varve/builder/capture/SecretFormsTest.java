package dev.varve.builder.capture;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SecretFormsTest {
  private static Set<String> forms(String secret) {
    return SecretForms.of(secret.getBytes(UTF_8));
  }

  @Test
  void whatAnyFileMightHoldIsNotSought() {
    assertThat(
            forms(
                "[distutils]\nindex-servers =\n  testpypi\n[testpypi]\nusername = __token__\npassword = pypi-AgEIcHlwaS5vcmc"))
        .contains("pypi-AgEIcHlwaS5vcmc")
        .doesNotContain("testpypi", "__token__");
    assertThat(forms("registry=https://example.org\n_authToken=${NPM_TOKEN}"))
        .doesNotContain("${NPM_TOKEN}");
  }

  @Test
  void ofAKeyTheLaterLinesAreSoughtAlsoInJson() {
    List<String> lines =
        Stream.of("a", "b", "c", "d").map(letter -> (letter + "7").repeat(32)).toList();
    String key =
        "-----BEGIN PRIVATE KEY-----\\n"
            + String.join("\\n", lines)
            + "\\n-----END PRIVATE KEY-----\\n";

    assertThat(
            forms(
                "{\"private_key\": \""
                    + key
                    + "\", \"auth_provider_x509_cert_url\": \"https://example.org\"}"))
        .contains(lines.get(2), lines.get(3))
        .doesNotContain(lines.get(0), "auth_provider_x509_cert_url");
  }
}
