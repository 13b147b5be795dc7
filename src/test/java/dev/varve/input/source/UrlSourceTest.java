package dev.varve.input.source;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.VarveException;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.MediaTypes;
import dev.varve.recipe.source.Source;
import dev.varve.recipe.source.UrlSource;
import dev.varve.testing.FaultyServer;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalInt;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.apache.commons.compress.compressors.CompressorStreamFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UrlSourceTest extends Fixture {
  private static final String PROJECT =
      """
      mkdir -p p-1/bin; printf a >p-1/a; printf x >p-1/bin/x; chmod 4770 p-1/bin/x
      ln p-1/a p-1/same; ln -s ../a p-1/bin/link
      tar --owner=1234 -cf p.tar ./p-1
      """;

  @ParameterizedTest
  @ValueSource(strings = {"gz", "bzip2", "xz", "zstd"})
  void unpacksATarAndDropsItsSingleFolder(String codec) throws IOException {
    sh(PROJECT);
    try (OutputStream out =
        new CompressorStreamFactory()
            .createCompressorOutputStream(codec, Files.newOutputStream(temp.resolve("packed")))) {
      Files.copy(temp.resolve("p.tar"), out);
    }

    assertThat(lines(open("packed", OptionalInt.empty())))
        .containsExactly(
            "/a 644 a", "/bin/ 755", "/bin/link -> ../a", "/bin/x 755 x", "/same = /a");
  }

  @Test
  void unpacksAZipAndMakesTheFoldersThatItOmits() throws IOException {
    try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(temp.resolve("p.zip")))) {
      for (String name : List.of("one/deep/a", "two/b")) {
        zip.putNextEntry(new ZipEntry(name));
        zip.write('z');
      }
    }

    assertThat(lines(open("p.zip", OptionalInt.empty())))
        .containsExactly(
            "/one/ 755", "/one/deep/ 755", "/one/deep/a 644 z", "/two/ 755", "/two/b 644 z");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "--gzip",
        "--bzip2",
        "--xz",
        "--zstd",
        "--format=zip",
        "--format=pax",
        "--format=v7"
      })
  void unpacksWhatBsdtarWritesToAPipe(String option) throws IOException {
    sh(
        "mkdir p; printf a >p/a; bsdtar -c "
            + option
            + " -f - p | cat >packed; head -c 512 /dev/zero >>packed");

    assertThat(lines(open("packed", OptionalInt.empty()))).containsExactly("/a 644 a");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "tar -czf packed .DS_Store ._p p Thumbs.db",
        "zip -qr - p __MACOSX desktop.ini >packed"
      })
  void leavesOutWhatDesktopsAddAndStillFindsTheSingleFolder(String command) throws IOException {
    sh(
        """
     mkdir -p p __MACOSX/p; printf a >p/a; printf mine >p/._mine
     touch .DS_Store p/.DS_Store Thumbs.db desktop.ini
     printf '\\0\\5\\26\\7' | tee ._p p/._a >__MACOSX/p/._a
     """
            + command);

    assertThat(lines(open("packed", OptionalInt.empty())))
        .containsExactly("/._mine 644 mine", "/a 644 a");
  }

  @Test
  void stripsAsManyFoldersAsItIsTold() throws IOException {
    sh(PROJECT);

    assertThat(lines(open("p.tar", OptionalInt.of(0)))).contains("/p-1/a 644 a");
    assertThat(lines(open("p.tar", OptionalInt.of(2))))
        .containsExactly("/link -> ../a", "/x 755 x");
    assertThatThrownBy(() -> lines(open("p.tar", OptionalInt.of(3))))
        .hasMessageContaining("nothing left after strip: 3");
  }

  @Test
  void unpacksAStoredArchiveAndKeepsALoneFile() throws IOException {
    sh("printf a >a; tar -cf a.tar a");
    Descriptor blob = store.put(MediaTypes.BYTES, Files.readAllBytes(temp.resolve("a.tar")));

    assertThat(lines(sources(OFFLINE).archive(blob, "to")))
        .containsExactly("/to/ 755", "/to/a 644 a");
  }

  @Test
  void fetchesOnlyWhenAskedForEntriesAndNeverAgain() throws IOException {
    byte[] bytes = "patch".getBytes(UTF_8);
    try (FaultyServer server = new FaultyServer(request -> FaultyServer.Response.of(200, bytes))) {
      Source source =
          new UrlSource(
              server.url("/a%20b.diff?token=x"), Digest.of(bytes), false, OptionalInt.empty(), "");
      assertThat(sources(OFFLINE).open(source).identity()).containsOnlyKeys("a b.diff");
      assertThat(sources(OFFLINE).stored(source)).isEmpty();
      assertThat(source.identity()).doesNotContain("token");

      assertThat(lines(sources(ONLINE).open(source))).containsExactly("/a b.diff 644 patch");

      assertThat(lines(sources(OFFLINE).open(source))).containsExactly("/a b.diff 644 patch");
      assertThat(sources(OFFLINE).stored(source))
          .containsExactly(Descriptor.of(MediaTypes.BYTES, bytes));
    }
  }

  @Test
  void anAbsoluteNameLandsInside() throws IOException {
    writeTar(new TarArchiveEntry("/etc/x", true));

    assertThat(lines(open("bad.tar", OptionalInt.of(0))))
        .containsExactly("/etc/ 755", "/etc/x 644 ");
  }

  @Test
  void refusesEveryWayOut() throws IOException {
    assertRefused(0, "'..'", new TarArchiveEntry("a/../../x"));
    assertRefused(
        0, "/link/x", link(TarConstants.LF_SYMLINK, "link", "/etc"), new TarArchiveEntry("link/x"));
    assertRefused(0, "hard link", link(TarConstants.LF_LINK, "x", "/etc/passwd"));
    assertRefused(0, "'..'", link(TarConstants.LF_LINK, "x", "../y"));
  }

  @Test
  void refusesWhatLeadsOutOnlyOnceStripped() throws IOException {
    assertRefused(
        1,
        "through /src/link",
        link(TarConstants.LF_SYMLINK, "a/link", "/etc"),
        new TarArchiveEntry("b/link/x"));
    assertRefused(1, "hard link", new TarArchiveEntry("a"), link(TarConstants.LF_LINK, "b/x", "a"));
  }

  @Test
  void refusesToExpandBeyondTheLimit() throws IOException {
    TarArchiveEntry huge = new TarArchiveEntry("huge");
    huge.setSize(5_000_000_000L);

    assertRefused(0, "limit of 4.0 GB", huge);
  }

  @Test
  void saysWhenADownloadIsNoArchive() throws IOException {
    Files.writeString(temp.resolve("page.tar.gz"), "<html>".repeat(200));

    assertThatThrownBy(() -> lines(open("page.tar.gz", OptionalInt.empty())))
        .isInstanceOf(VarveException.class)
        .hasMessageContainingAll("page.tar.gz", "unpack: false");
  }

  private void assertRefused(int strip, String cause, TarArchiveEntry... entries)
      throws IOException {
    writeTar(entries);
    assertThatThrownBy(() -> lines(open("bad.tar", OptionalInt.of(strip))))
        .isInstanceOf(VarveException.class)
        .hasMessageContainingAll("bad.tar", cause);
  }

  private static TarArchiveEntry link(byte type, String name, String target) {
    TarArchiveEntry link = new TarArchiveEntry(name, type);
    link.setLinkName(target);
    return link;
  }

  /** Headers alone, so that an entry may claim any size. */
  private void writeTar(TarArchiveEntry... entries) throws IOException {
    try (OutputStream out = Files.newOutputStream(temp.resolve("bad.tar"))) {
      for (TarArchiveEntry entry : entries) {
        byte[] header = new byte[512];
        entry.writeEntryHeader(header);
        out.write(header);
      }
      out.write(new byte[1024]);
    }
  }

  private SourceTree open(String name, OptionalInt strip) throws IOException {
    Path file = temp.resolve(name);
    Digest digest = Digest.of(Files.readAllBytes(file));
    return sources(OFFLINE).open(new UrlSource(file.toUri().toString(), digest, true, strip, ""));
  }
}
