package dev.varve.input.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.VarveException;
import dev.varve.format.oci.Digest;
import dev.varve.recipe.Pin;
import dev.varve.storage.net.Mirrors;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class AptUriTest {
  private static final Digest HASH = Digest.of("deb");

  @Test
  void aPinHoldsTheEpochButNoMirrorOrPassword() {
    Mirrors mirrors =
        Mirrors.parse(List.of("https://vendor.test/apt=http://me:secret@mirror.test/m"));
    String output =
        "Reading package lists...\n'http://me:secret@mirror.test/m/g%2b%2b.deb' g++_4%3a14.2-1_amd64.deb 12 SHA256:"
            + HASH.hex();

    assertThat(AptUri.parse(output).get(0).binary(Pin.Kind.DEB, mirrors))
        .isEqualTo(
            new Pin(
                Pin.Kind.DEB,
                "g++",
                "4:14.2-1",
                "amd64",
                "g++_4%3a14.2-1_amd64.deb",
                "https://vendor.test/apt/g%2b%2b.deb",
                HASH,
                12));
  }

  @Test
  void aFileWithoutSha256IsRefused() {
    assertThatThrownBy(() -> AptUri.parse("'http://vendor.test/a.deb' a_1_all.deb 12 MD5Sum:00"))
        .isInstanceOf(VarveException.class)
        .hasMessageContainingAll("a.deb", "SHA-256");
  }

  @Test
  void picksTheMainTarballOrElseTheNativeOne() {
    assertThat(
            tarball(
                "a_1.orig-docs.tar.gz",
                "a_1.orig.tar.xz.asc",
                "a_1-2.debian.tar.xz",
                "a_1.orig.tar.xz"))
        .isEqualTo("a_1.orig.tar.xz");
    assertThat(tarball("a_1.dsc", "a_1.tar.xz")).isEqualTo("a_1.tar.xz");
    assertThatThrownBy(() -> tarball("a_1-2.dsc", "a_1-2.debian.tar.xz"))
        .hasMessageContaining("no upstream tarball");
  }

  private static String tarball(String... files) {
    return AptUri.tarball(
            "a",
            Stream.of(files)
                .map(file -> new AptUri("http://d.test/" + file, file, 1, HASH))
                .toList())
        .file();
  }
}
