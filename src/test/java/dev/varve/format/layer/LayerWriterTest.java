package dev.varve.format.layer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.format.compress.Codec;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Json;
import dev.varve.format.tar.Bytes;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Globs;
import dev.varve.format.tar.Name;
import dev.varve.testing.Members;
import dev.varve.testing.MemoryBlobs;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LayerWriterTest {
  private static final Packing WHOLE = new Packing(Codec.GZIP, Long.MAX_VALUE);
  private static final Function<Name, Optional<String>> BY_NAME =
      name -> Optional.of(name.fileName()).filter(file -> file.startsWith("gfx"));

  private final MemoryBlobs blobs = new MemoryBlobs();

  private List<String> lines(PackedLayer packed, int part) throws IOException {
    return Members.lines(blobs.entries(packed.parts().get(part)));
  }

  /** A change here changes every image's digest, and empties every cache. */
  @Test
  void hasGoldenDigests() throws IOException {
    Members members =
        Members.of("a/", "a/*", "a/b=hello", "a/c=>a/b", "a/d->b", "-e", "n".repeat(101) + "=long")
            .with(
                Entry.file(Name.of("z"), 04755, 0)
                    .withOwner(4000000000L, 5)
                    .withXattrs(Map.of("user.x", Bytes.of(new byte[] {-1}))));
    PackedLayer packed = blobs.pack(members);
    assertThat(packed.content()).isEqualTo(packed.parts().get(0).diffId());
    assertThat(
            List.of(
                packed.content(),
                packed.parts().get(0).blob().digest(),
                blobs
                    .pack(members, new Packing(Codec.ZSTD, 1 << 20), Slicing.NONE)
                    .parts()
                    .get(0)
                    .blob()
                    .digest()))
        .map(Digest::hex)
        .containsExactly(
            "2eace656fa64bcc9f67e6c06a53f2b76451559698f4a1c457eb9be5e4722a343",
            "3a8b0625ccc4b057744a44421d36e1938cf297a11c81a0e80068ac62f9b026e3",
            "116c8fd276fd9c7135efba6a7713ae1ebb305db6c4fe9eb27bf711b2839fbe06");
  }

  @Test
  void dropsTimesAndLabelsButKeepsCapabilities() throws IOException {
    Bytes value = Bytes.of(new byte[] {1, 0, (byte) 0x80});
    Entry plain =
        Entry.file(Name.of("ping"), 04755, 0).withXattrs(Map.of("security.capability", value));
    Entry labelled =
        plain
            .withMtime(1234)
            .withXattrs(
                Map.of(
                    "security.capability",
                    value,
                    "security.selinux",
                    value,
                    "trusted.overlay.origin",
                    value));
    PackedLayer packed =
        blobs.pack(
            new Members().with(labelled).with(Entry.hardlink(Name.of("pong"), plain.name())));
    assertThat(Members.entries(blobs.entries(packed.parts().get(0))))
        .containsExactly(plain, plain.linkedAs(Name.of("pong")));
  }

  @Test
  void writesOnlyTheFoldersThatAreNeeded() throws IOException {
    try (LayerWriter writer = new LayerWriter(WHOLE, Slicing.NONE, blobs)) {
      Stream.of("", "dev", "etc", "etc/apt")
          .forEach(path -> writer.addIfNeeded(Entry.directory(Name.of(path), 0755)));
      Members.of("etc/x=", "lib/x.so=").into(writer);
      writer.addIfNeeded(Entry.directory(Name.of("usr"), 0755));
      assertThat(lines(writer.finish(), 0)).containsExactly("etc/", "etc/x=", "lib/x.so=");
    }
  }

  @Test
  void makesNoPartOfNothing() throws IOException {
    PackedLayer packed = blobs.pack(Members.of());
    assertThat(packed.parts()).isEmpty();
    assertThat(packed.content()).isEqualTo(Digest.of(Members.of().tar()));
  }

  @Test
  void putsNoWhiteoutUnderWhatIsNoFolder() throws IOException {
    assertThat(
            lines(
                blobs.pack(Members.of("a=file", "a/*", "-a/old", "-b", "-b/old", "c->a", "-c/old")),
                0))
        .containsExactly("a=file", "-b", "c->a");
  }

  @ParameterizedTest
  @CsvSource({
    "b=, a=, /a follows /b",
    "a=, a=, /a follows /a",
    "a->b, a/x=, /a is no folder",
    "a/, a/.wh.x=, .wh.",
    "a/, b=>a, no earlier file",
    "a=, b=>c, no earlier file"
  })
  void refusesWhatNoLayerCanHoldAndLeavesNothingBehind(
      String first, String second, String message) {
    assertThatThrownBy(() -> blobs.pack(Members.of(first, second))).hasMessageContaining(message);
    assertThat(blobs.openUploads).hasValue(0);
    assertThat(blobs.stored).isEmpty();
  }

  @Test
  void keepsLinkGroupsTogetherAndRepeatsFolders() throws IOException {
    Entry tmp = Entry.directory(Name.of("tmp"), 01777).withOwner(7, 8);
    Members members =
        new Members()
            .file(Name.of("a"), new byte[90_000])
            .with(tmp)
            .file(Name.of("tmp/b"), new byte[90_000])
            .with(Entry.hardlink(Name.of("tmp/c"), Name.of("a")));
    PackedLayer packed = blobs.pack(members, new Packing(Codec.GZIP, 100_000), Slicing.NONE);
    assertThat(packed.parts()).hasSize(2).allMatch(part -> part.tarSize() <= 100_000);
    assertThat(lines(packed, 0)).endsWith("tmp/", "tmp/c=>a");
    assertThat(Members.entries(blobs.entries(packed.parts().get(1)))).hasSize(2).startsWith(tmp);
  }

  @Test
  void givesAnOversizedFileOnePart() throws IOException {
    Members members = Members.of("a/").file(Name.of("a/big"), new byte[50_000]);
    assertThat(blobs.pack(members, new Packing(Codec.GZIP, 10_000), Slicing.NONE).parts())
        .hasSize(1);
  }

  @Test
  void slicesKernelsAndHidesThoseThatTheyReplace() throws IOException {
    Members members = Members.of("k/", "k/gfx1=new", "k/gfx2=two", "k/gfx3=same", "k/gfx4=>k/gfx3");
    Slicing slicing =
        Slicing.of(
            List.of(
                new Slicing.Item(Name.of("k/gfx1"), "", true, 3),
                new Slicing.Item(Name.of("k/gfx2"), "", false, 3),
                new Slicing.Item(Name.of("k/gfx3"), "7", false, 3),
                new Slicing.Item(Name.of("k/gfx4"), "7", false, 3)),
            BY_NAME,
            Grouping.NO_PACKAGES);
    PackedLayer packed = blobs.pack(members, WHOLE, slicing);
    assertThat(packed.parts()).map(Part::slice).containsExactly("", "gfx1", "gfx2");
    assertThat(lines(packed, 0)).containsExactly("k/", "-k/gfx1", "k/gfx3=same", "k/gfx4=>k/gfx3");
    assertThat(lines(packed, 1)).containsExactly("k/", "k/gfx1=new");
    assertThat(packed.content()).isEqualTo(Digest.of(members.tar()));
    Part part = packed.parts().get(1);
    assertThat(Json.read(Json.bytes(part), Part.class, "a part")).isEqualTo(part);
  }

  @Test
  void repackingPromotesLinksWhoseFileIsDropped() throws IOException {
    PackedLayer all =
        blobs.pack(
            Members.of(
                "dev/",
                "dev/a=old",
                "doc/",
                "doc/x=",
                "lib/",
                "lib/b=>dev/a",
                "lib/c=>dev/a",
                "-z"));
    PackedLayer kept =
        Parts.repack(
            all.parts(),
            all.listing(),
            blobs,
            Globs.of(List.of("lib/*"))::matches,
            new LayerWriter(WHOLE, Slicing.NONE, blobs));
    assertThat(lines(kept, 0)).containsExactly("lib/", "lib/b=old", "lib/c=>lib/b", "-z");
  }

  @Test
  void savesItsListing() throws IOException {
    Listing listing = blobs.pack(Members.of("a/", "a/b=hello", "c=>a/b", "-d")).listing();
    assertThat(listing.items())
        .map(Listing.Item::content)
        .containsExactly(null, Digest.of("hello"), null, null);
    assertThat(Listing.load(listing.save(blobs), blobs).items()).isEqualTo(listing.items());
    Descriptor newer = blobs.put(Listing.MEDIA_TYPE, "varve listing 2\n".getBytes(UTF_8));
    assertThatThrownBy(() -> Listing.load(newer, blobs)).hasMessageContaining("format");
  }
}
