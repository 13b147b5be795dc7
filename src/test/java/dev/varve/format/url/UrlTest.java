package dev.varve.format.url;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class UrlTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = ' ',
      quoteCharacter = '`',
      textBlock =
          """
          me:secret me:secret me:secret
          token token token:
          :token :token :token
          me:p@s:s me:p%40s%3As me:p@s:s
          me@corp.test:x me%40corp.test:x me@corp.test:x
          me:a/b+c= me:a%2Fb%2Bc%3D me:a/b+c=
          me:a#b?c me:a%23b%3Fc me:a#b?c
          me:p%40ss me:p%40ss me:p@ss
          me:100% me:100%25 me:100%
          me:a'b"$c\\ me:a%27b%22%24c%5C me:a'b"$c\\
          me:é me:%C3%A9 me:é
          """)
  void holdsCredentialsApart(String written, String encoded, String sent) {
    String text = "https://" + written + "@a.test:8443/x@1?y";
    Url url = Url.of(text);

    assertThat(url).hasToString("https://a.test:8443/x@1?y");
    assertThat(url.host()).isEqualTo("a.test");
    assertThat(url.withCredentials()).isEqualTo("https://" + encoded + "@a.test:8443/x@1?y");
    assertThat(url.authorization()).contains(Url.basicAuthorization(sent));
    assertThat(Url.redact("-DA=git+" + text + "\n'" + text + "'"))
        .isEqualTo("-DA=git+" + url + "\n'" + url + "'");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ssh://git@a.test/x.git",
        "git+ssh://git@a.test:22/x.git@v1",
        "git@a.test:x.git",
        "https://a.test/@scope/x",
        "https://a.test:8443/x.git@v1",
        "https://[::1]:8443/x@1",
        "https://a.test:$PORT/@scope",
        "https://a.test?mail=me@b.test",
        "https://a.test,me@b.test",
        "{\"url\":\"https://a.test\",\"mail\":\"me@b.test\"}",
        "https://me:${TOKEN}@a.test/",
        "https://$user:$token@a.test/",
        "docker://ubuntu:24.04@sha256:abc",
        "file:///srv/a@b"
      })
  void leavesAloneWhatHasNoCredentials(String text) {
    assertThat(Url.redact(text)).isEqualTo(text);
    assertThat(Url.of(text).withCredentials()).isEqualTo(text);
  }

  @Test
  void anSshPasswordIsACredentialAndAnSshUserIsNotPublished() {
    assertThat(Url.redact("ssh://git:secret@a.test/x")).isEqualTo("ssh://a.test/x");
    assertThat(Url.of("ssh://git@a.test/x?signature").printable()).isEqualTo("ssh://a.test/x");
  }

  @ParameterizedTest
  @CsvSource({
    "https://a.test/apt/pool/x.deb, https://apt:1@a.test/apt/pool/x.deb",
    "https://a.test/apt/more/x.deb, https://more:2@a.test/apt/more/x.deb",
    "https://a.test/pypi/files/x.whl, https://pip@a.test/pypi/files/x.whl",
    "https://a.test/public/x.deb, https://a.test/public/x.deb",
    "https://own@a.test/apt/x.deb, https://own@a.test/apt/x.deb",
    "http://a.test/apt/x.deb, http://a.test/apt/x.deb",
    "https://a.test:8443/apt/x.deb, https://a.test:8443/apt/x.deb",
    "https://a.test.other.test/apt/x.deb, https://a.test.other.test/apt/x.deb"
  })
  void aPinGetsTheClosestCredentialsOfItsOwnOrigin(String pinned, String fetched) {
    List<Url> recipe =
        Stream.of(
                "https://apt:1@a.test/apt",
                "https://more:2@a.test/apt/more/",
                "https://pip@a.test/pypi/simple",
                "https://a.test/public")
            .map(Url::of)
            .toList();

    assertThat(new UrlCredentials(recipe).forDownload(pinned)).isEqualTo(fetched);
  }
}
