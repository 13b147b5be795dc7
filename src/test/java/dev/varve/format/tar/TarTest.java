package dev.varve.format.tar;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.format.compress.DamagedArchiveException;
import dev.varve.format.layer.Listing;
import dev.varve.format.oci.Digest;
import dev.varve.testing.Bash;
import dev.varve.testing.Members;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TarTest {
  /** {@code cap_sys_nice+ep}, which is not UTF-8. */
  private static final Bytes CAPABILITY =
      Bytes.of(HexFormat.of().parseHex("0100000200008000000000000000000000000000"));

  @TempDir Path folder;

  private static Entries read(byte[] tar) {
    return sink -> TarReader.read(new ByteArrayInputStream(tar), sink);
  }

  private static Members oddities() {
    return new Members()
        .with(Entry.directory(Name.of("d".repeat(100)), 02775))
        .with(Entry.directory(Name.of("tmp"), 01777))
        .with(Entry.file(Name.of("n".repeat(101)), 04755, 0).withOwner(2097152, 4000000000L))
        .with(Entry.symlink(Name.of("link"), "t".repeat(101).getBytes(UTF_8)))
        .with(
            Entry.file(Name.of("nice"), 0755, 0)
                .withXattrs(Map.of("security.capability", CAPABILITY, "user.a%3D", Bytes.EMPTY)))
        .with(Entry.file(Name.of("old"), 0644, 0).withMtime(-5))
        .with(
            new Entry(
                Name.of("null"),
                Entry.Type.CHARACTER,
                0666,
                0,
                0,
                0,
                Bytes.EMPTY,
                1,
                3,
                Map.of(),
                0))
        .file(Name.of("ä.txt"), Members.noise(513))
        .file(Name.of("new\nline"), Members.noise(512))
        .file(Name.of(new byte[] {'x', (byte) 0xfe}), new byte[1])
        .file(Name.of(new byte[] {'x', (byte) 0xff}), new byte[2])
        .file(Name.of(("y".repeat(120) + "\u00ff").getBytes(ISO_8859_1)), new byte[3]);
  }

  @Test
  void keepsOddNamesOwnersModesAndAttributes() throws IOException {
    assertThat(Listing.of(read(oddities().tar())).items())
        .isEqualTo(Listing.of(oddities()).items());
  }

  @Test
  void gnuTarReadsWhatIsWritten() throws Exception {
    Files.write(folder.resolve("a.tar"), oddities().tar());
    assertThat(
            Bash.run(
                folder,
                "tar -tvvf a.tar --xattrs --xattrs-include='*' --numeric-owner | tr -s ' *' ' '"))
        .contains(
            "drwxrwsr-x 0/0 0 2000-01-01 00:00 " + "d".repeat(100) + "/\n",
            "drwxrwxrwt 0/0",
            "-rwsr-xr-x 2097152/4000000000 0 2000-01-01 00:00 " + "n".repeat(101) + "\n",
            "link -> " + "t".repeat(101) + "\n",
            "x: 20 security.capability",
            "1969-12-31 23:59 old",
            "crw-rw-rw- 0/0 1,3",
            "513 2000-01-01 00:00 \\303\\244.txt",
            "new\\nline",
            "x\\376\n",
            "x\\377\n",
            "y".repeat(120) + "\\377\n");
  }

  @Test
  void countsRecordLengthsAcrossPowersOfTen() throws IOException {
    for (int length = 0; length < 1100; length++) {
      Entry entry =
          Entry.file(Name.of("a"), 0644, 0)
              .withXattrs(Map.of("user.a", Bytes.of(Members.noise(length))));
      byte[] tar = new Members().with(entry).tar();
      assertThat(Members.entries(read(tar))).containsExactly(entry);
      assertThat(TarHeaders.footprint(entry) + TarHeaders.TRAILER).isEqualTo(tar.length);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"gnu", "posix"})
  void readsWhatGnuTarWrites(String format) throws Exception {
    Bash.run(
        folder,
        """
        mkdir in && cd in
        long=$(printf 'n%.0s' {1..120})$'\\xfe'
        echo hello > "$long" && ln "$long" z && ln -s "$long" s
        tar -cf ../a.tar --format="$1" --sort=name --owner=x:4000000000 --group=x:2097152 .
        """,
        format);
    Name name = Name.of(("n".repeat(120) + "\u00fe").getBytes(ISO_8859_1));
    List<Listing.Item> items =
        Listing.of(read(Files.readAllBytes(folder.resolve("a.tar")))).items();
    assertThat(items).hasSize(3);
    assertThat(items.get(0).content()).isEqualTo(Digest.of("hello\n"));
    assertThat(items.get(0).entry())
        .extracting(Entry::name, Entry::uid, Entry::gid)
        .containsExactly(name, 4000000000L, 2097152L);
    assertThat(items.get(1).entry().linkTarget()).isEqualTo(name.bytes());
    assertThat(items.get(2).entry().hardlinkTarget()).isEqualTo(name);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "--format=gnu",
        "--format=posix --sparse-version=0.0",
        "--format=posix --sparse-version=0.1",
        "--format=posix --sparse-version=1.0"
      })
  void expandsSparseFiles(String options) throws Exception {
    Bash.run(
        folder,
        """
        for i in {1..30}; do echo "$i" | dd of=holes bs=64K seek="$i" conv=notrunc status=none; done
        truncate -s 4M holes && truncate -s 1M void && echo hello > after
        tar -cSf a.tar $1 holes void after
        """,
        options);
    byte[] tar = Files.readAllBytes(folder.resolve("a.tar"));
    assertThat(tar.length).isLessThan(3 << 20);
    assertThat(Listing.of(read(tar)).items())
        .hasSize(3)
        .allSatisfy(
            item ->
                assertThat(item.content())
                    .isEqualTo(
                        Digest.of(Files.readAllBytes(folder.resolve(item.entry().name().text())))));
  }

  @Test
  void translatesMarkersInLayersOnly() throws IOException {
    byte[] tar = Members.of("./", "a/", "a/*", "-a/b").tar();
    assertThat(Members.lines(read(tar))).containsExactly("a/", "a/*", "-a/b");
    assertThat(Members.lines(sink -> TarReader.readPlain(new ByteArrayInputStream(tar), sink)))
        .containsExactly("a/", "a/.wh..wh..opq=", "a/.wh.b=");
  }

  @Test
  void noticesAnyTruncation() throws IOException {
    byte[] tar = oddities().tar();
    for (int length = 0; length <= tar.length - TarHeaders.TRAILER; length += 128) {
      Entries cut = read(Arrays.copyOf(tar, length));
      assertThatThrownBy(() -> Listing.of(cut)).isInstanceOf(DamagedArchiveException.class);
      assertThatThrownBy(() -> cut.into((entry, body) -> {}))
          .isInstanceOf(DamagedArchiveException.class);
    }
  }

  @Test
  void saysWhereTheDamageIs() throws IOException {
    byte[] tar = Members.of("a/", "b/", "c/").tar();
    tar[512]++;
    assertThatThrownBy(() -> Listing.of(read(tar)))
        .hasMessageContainingAll("byte 1024", "/a", "checksum");
    Arrays.fill(tar, 512, 1024, (byte) 0);
    assertThatThrownBy(() -> Listing.of(read(tar))).hasMessageContaining("a block of zeros");
  }

  @Test
  void refusesAnEnormousExtendedHeader() {
    TarArchiveEntry header = new TarArchiveEntry("x", TarConstants.LF_PAX_EXTENDED_HEADER_LC);
    header.setSize(1L << 32);
    byte[] tar = new byte[2048];
    header.writeEntryHeader(tar);
    assertThatThrownBy(() -> Listing.of(read(tar))).hasMessageContaining("claims 4294967296 bytes");
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 4})
  void refusesBodiesOfTheWrongLength(int length) {
    Members members = new Members().with(Entry.file(Name.of("a"), 0644, 3), new byte[length]);
    assertThatThrownBy(members::tar).hasMessageContaining("/a should have 3 bytes");
  }
}
