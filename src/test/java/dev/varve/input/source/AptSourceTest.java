package dev.varve.input.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.oci.Digest;
import dev.varve.recipe.Pin;
import dev.varve.storage.net.Mirrors;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AptSourceTest {
  private static final List<AptSource> SOURCES =
      AptSource.parse(
          """
          deb [signed-by="/keys.gpg"] http://main.example.org/debian/ trixie main non-free
          deb http://security.example.org/debian-security trixie-security main
          """);

  @Test
  void theCanonicalLinesHaveNoOptionsOfTheHost() {
    assertThat(SOURCES.get(0).line())
        .isEqualTo("deb http://main.example.org/debian trixie main non-free");
  }

  @ParameterizedTest
  @CsvSource({
    "https://user:secret@mirror.example.org/m, https://mirror.example.org/m",
    "https://user:secret@mirror.example.org/m, https://user:secret@mirror.example.org/m",
    "file:///srv/~m, file:/srv/%7em"
  })
  void aPinHasNoTraceOfTheMirror(String mirror, String asAptPrintsIt) {
    Digest digest = Digest.of("deb");
    Mirrors mirrors = Mirrors.parse(List.of("http://main.example.org/debian=" + mirror));
    String line =
        "'%s/pool/z_2%%2bb%%7e1_all.deb' z_1%%3a2+b~1_all.deb 7 SHA256:%s"
            .formatted(asAptPrintsIt, digest.hex());

    assertThat(AptSource.pin(line, SOURCES, mirrors))
        .isEqualTo(
            new Pin(
                Pin.Kind.DEB,
                "z",
                "1:2+b~1",
                "all",
                "z_1%3a2+b~1_all.deb",
                "http://main.example.org/debian/pool/z_2%2bb~1_all.deb",
                digest,
                7));
  }
}
