package dev.varve.storage.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.InputException;
import dev.varve.format.oci.BlobSink;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.DigestMismatchException;
import dev.varve.format.oci.Manifest;
import dev.varve.format.oci.MediaTypes;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StoreTest {
  private static final byte[] HELLO = "hello".getBytes(UTF_8);
  private static final Digest KEY = Digest.of("key");

  @TempDir Path temp;
  private Store store;

  @BeforeEach
  void open() throws IOException {
    store = Store.open(temp.resolve("a/store"));
  }

  @AfterEach
  void close() throws IOException {
    store.close();
  }

  @Test
  void keepsBlobsRecordsNotesAndItsIdAcrossOpenings() throws IOException {
    Descriptor blob = store.put(MediaTypes.BYTES, HELLO);
    Manifest manifest = Manifest.image(blob, List.of());
    store.putRecord(KEY, manifest);
    store.putNote("../any/text\n", HELLO);

    try (Store again = Store.open(store.root())) {
      assertThat(again.id()).isEqualTo(store.id());
      assertThat(again.session()).isNotEqualTo(store.session());
      assertThat(again.read(blob)).isEqualTo(HELLO);
      assertThat(again.find(blob.digest())).contains(blob);
      assertThat(again.record(KEY).map(Manifest::digest)).contains(manifest.digest());
      assertThat(again.note("../any/text\n")).contains(HELLO);
      assertThat(again.note("other")).isEmpty();
    }
  }

  @Test
  void keepsNothingOfAnAbandonedOrWrongUpload() throws IOException {
    try (BlobSink.Upload upload = store.begin()) {
      upload.write(HELLO);
    }
    Descriptor other = Descriptor.of(MediaTypes.BYTES, new byte[5]);
    assertThatThrownBy(() -> store.put(other, new ByteArrayInputStream(HELLO)))
        .isInstanceOf(DigestMismatchException.class);

    assertThat(store.has(other)).isFalse();
    assertThat(store.root().resolve("blobs/sha256")).isEmptyDirectory();
    assertThat(Folders.list(store.root().resolve("tmp").resolve(store.session()))).hasSize(1);
  }

  @Test
  void noticesAnEditedOrTruncatedBlobWithoutBeingAskedToReadIt() throws IOException {
    Descriptor blob = store.put(MediaTypes.BYTES, HELLO);
    Files.writeString(store.file(blob), "jello");
    assertThat(store.has(blob)).isFalse();

    overwriteKeepingTime(store.file(store.put(MediaTypes.BYTES, HELLO)), "he");
    assertThat(store.has(blob)).isFalse();
  }

  @Test
  void keepsABlobThatWasOnlyTouched() throws IOException {
    Descriptor blob = store.put(MediaTypes.BYTES, HELLO);
    Files.setLastModifiedTime(store.file(blob), FileTime.from(Instant.now()));

    assertThat(store.has(blob)).isTrue();
  }

  @Test
  void deletesASilentlyDamagedBlobWhenItIsRead() throws IOException {
    Descriptor blob = store.put(MediaTypes.BYTES, HELLO);
    overwriteKeepingTime(store.file(blob), "jello");

    assertThatThrownBy(() -> store.read(blob)).isInstanceOf(DigestMismatchException.class);
    assertThat(store.has(blob)).isFalse();
  }

  @Test
  void takesADamagedRecordForAMissEvenIfItStillParses() throws IOException {
    store.putRecord(KEY, Manifest.image(store.put(MediaTypes.BYTES, HELLO), List.of()));
    Path file = store.root().resolve("records").resolve(KEY.hex());

    Files.writeString(file, Files.readString(file).replace("\"size\":5", "\"size\":6"));
    assertThat(store.record(KEY)).isEmpty();
    Files.writeString(file, "");
    assertThat(store.record(KEY)).isEmpty();
  }

  @Test
  void refusesAFolderThatHoldsOtherThingsAndLeavesItAlone() throws IOException {
    Path home = Files.createDirectory(temp.resolve("home"));
    Path thesis = Files.writeString(home.resolve("thesis.tex"), "");

    assertThatThrownBy(() -> Store.open(home))
        .isInstanceOf(InputException.class)
        .hasMessageContainingAll("not a Varve store", "thesis.tex");
    assertThatThrownBy(() -> Store.open(thesis)).hasMessageContaining("not a folder");
    assertThat(Folders.list(home)).containsExactly(thesis);
  }

  @Test
  void refusesANewerFormat() throws IOException {
    Files.writeString(store.root().resolve(StoreFolder.MARKER), "{\"format\": 2}");

    assertThatThrownBy(() -> Store.open(store.root()))
        .hasMessageContainingAll("format 2", "upgrade Varve");
  }

  @Test
  void removesScratchOnCloseWithoutFollowingLinks() throws IOException {
    Path precious = Files.writeString(temp.resolve("precious"), "");
    Path scratch = store.scratch();
    Files.createSymbolicLink(scratch.resolve("link"), temp);
    Path log = store.log("../odd name");

    store.close();

    assertThat(scratch).doesNotExist();
    assertThat(precious).exists();
    assertThat(log).exists().hasParent(store.root().resolve("logs"));
  }

  private static void overwriteKeepingTime(Path file, String text) throws IOException {
    FileTime time = Files.getLastModifiedTime(file);
    Files.setLastModifiedTime(Files.writeString(file, text), time);
  }
}
