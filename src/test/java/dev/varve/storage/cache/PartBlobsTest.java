package dev.varve.storage.cache;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.compress.Codec;
import dev.varve.format.layer.Grouping;
import dev.varve.format.layer.LayerWriter;
import dev.varve.format.layer.Listing;
import dev.varve.format.layer.Packing;
import dev.varve.format.layer.Part;
import dev.varve.format.layer.Parts;
import dev.varve.format.layer.Slicing;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.storage.store.Store;
import dev.varve.testing.Members;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class PartBlobsTest {
  private static final Map<Name, String> GROUPS =
      Map.of(Name.of("a"), "big", Name.of("b"), "big", Name.of("c"), "other");

  /** Only by what it says is this layer worth a spool. */
  private static final Slicing SLICING =
      new Slicing(Map.of(), Set.of(), new Grouping(GROUPS), Grouping.LARGE);

  @TempDir Path folder;

  private static Members files(String last) {
    return Members.of()
        .file(Name.of("a"), Members.noise(2_500_000))
        .file(Name.of("b"), Members.noise(1_500_000))
        .file(Name.of("c"), last.getBytes(UTF_8))
        .with(Entry.hardlink(Name.of("d"), Name.of("a")));
  }

  /**
   * One session on a store. Its size cap parks the part of {@code a}, to which {@code d} comes
   * late.
   */
  private final class Session implements Closeable {
    final Store store;
    final BlobFetcher blobs;
    final PartBlobs parts;
    final Codec codec;

    Session(String name, Codec codec) throws IOException {
      this.codec = codec;
      store = Store.open(folder.resolve(name));
      blobs = new BlobFetcher(store, null, new BadBlobs(), event -> {});
      parts = new PartBlobs(store, blobs, codec);
    }

    List<Part> write(Members files, boolean awaited) throws IOException {
      try (LayerWriter writer =
          new LayerWriter(
              new Packing(codec, 3_000_000), SLICING, parts.sinkFor(SLICING, awaited))) {
        files.into(writer);
        return writer.finish().parts();
      }
    }

    Object inode(Part part) throws IOException {
      return Files.getAttribute(store.file(part.blob()), "unix:ino");
    }

    @Override
    public void close() throws IOException {
      blobs.close();
      store.close();
    }
  }

  @ParameterizedTest
  @EnumSource
  void plainTarsBecomeTheBlobsThatWouldHaveBeenWrittenAtOnceAndStayReadable(Codec codec)
      throws IOException {
    try (Session direct = new Session("direct", codec);
        Session spooled = new Session("spooled", codec)) {
      List<Part> expected = direct.write(files("c"), false);
      List<Part> plain = spooled.write(files("c"), true);
      List<Listing.Item> items =
          Listing.of(sink -> Parts.read(expected, direct.blobs, sink)).items();

      assertThat(direct.parts.arePlain(expected)).isFalse();
      assertThat(spooled.parts.arePlain(plain)).isTrue();
      assertThat(Listing.of(sink -> Parts.read(plain, spooled.blobs, sink)).items())
          .isEqualTo(items);
      assertThat(spooled.parts.compressed(plain)).hasSize(3).isEqualTo(expected);
      assertThat(Listing.of(sink -> Parts.read(plain, spooled.blobs, sink)).items())
          .isEqualTo(items);
    }
  }

  @Test
  void aBlobIsMadeAgainOnlyIfTheStoreHasLostIt() throws IOException {
    List<Part> first;
    Object inode;
    try (Session session = new Session("store", Codec.GZIP)) {
      first = session.write(files("old"), false);
      inode = session.inode(first.get(0));
      Files.writeString(session.store.file(first.get(1).blob()), "damaged");
    }
    try (Session session = new Session("store", Codec.GZIP)) {
      List<Part> second = session.parts.compressed(session.write(files("new"), false));

      assertThat(second.subList(0, 2)).isEqualTo(first.subList(0, 2));
      assertThat(second.get(2)).isNotEqualTo(first.get(2));
      assertThat(session.inode(second.get(0))).isEqualTo(inode);
      assertThat(session.store.has(second.get(1).blob())).isTrue();
    }
  }
}
