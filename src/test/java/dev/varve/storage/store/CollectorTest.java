package dev.varve.storage.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.InputException;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Manifest;
import dev.varve.format.oci.MediaTypes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributeView;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CollectorTest {
  private static final Optional<Duration> WEEK = Optional.of(Duration.ofDays(7));

  @TempDir Path root;
  private Descriptor first;
  private Descriptor second;
  private Descriptor download;
  private Path log;

  /** A store in which nothing has been used for a month. */
  @BeforeEach
  void fill() throws IOException {
    try (Store store = Store.open(root)) {
      first = store.put(MediaTypes.BYTES, OtherProcess.sample(1));
      second = store.put(MediaTypes.BYTES, OtherProcess.sample(2));
      download = store.put(MediaTypes.BYTES, OtherProcess.sample(3));
      store.putRecord(Digest.of("first"), Manifest.image(first, List.of()));
      store.putRecord(Digest.of("second"), Manifest.image(second, List.of()));
      store.putNote("note", new byte[1]);
      log = store.log("layer");
    }
    FileTime old = FileTime.from(Instant.now().minus(Duration.ofDays(30)));
    for (String folder : List.of("records", "notes", "logs", "blobs/sha256")) {
      for (Path file : Folders.list(root.resolve(folder))) {
        Files.getFileAttributeView(file, BasicFileAttributeView.class)
            .setTimes(folder.startsWith("blobs") ? null : old, old, null);
      }
    }
  }

  @Test
  void anAgeLimitKeepsWhatWasUsedAndTheBlobsOfUsedRecords() throws IOException {
    try (Store store = Store.open(root)) {
      store.record(Digest.of("first"));
      store.has(download);
    }

    Collector.Collected collected = Collector.collect(root, OptionalLong.empty(), WEEK, false);

    assertThat(collected.records()).isEqualTo(1);
    assertThat(collected.blobs()).isEqualTo(1);
    assertThat(log).doesNotExist();
    try (Store store = Store.open(root)) {
      assertThat(List.of(store.has(first), store.has(second), store.has(download)))
          .containsExactly(true, false, true);
      assertThat(store.record(Digest.of("second"))).isEmpty();
      assertThat(store.note("note")).isEmpty();
    }
  }

  @Test
  void aSizeLimitRemovesTheLeastRecentlyUsedFirst() throws IOException {
    try (Store store = Store.open(root)) {
      store.record(Digest.of("second"));
    }

    Collector.Collected collected =
        Collector.collect(root, OptionalLong.of(250_000), Optional.empty(), false);

    assertThat(collected.kept()).isBetween(second.size(), 250_000L);
    try (Store store = Store.open(root)) {
      assertThat(List.of(store.has(first), store.has(second), store.has(download)))
          .containsExactly(false, true, false);
    }
  }

  @Test
  void aDryRunTellsWhatARealOneDoes() throws IOException {
    Collector.Collected told = Collector.collect(root, OptionalLong.empty(), WEEK, true);

    assertThat(told.blobs()).isEqualTo(3);
    assertThat(Collector.collect(root, OptionalLong.empty(), WEEK, false)).isEqualTo(told);
  }

  @Test
  void withNoLimitOnlyLeftoversGo() throws IOException {
    Files.write(Files.createDirectory(root.resolve("tmp/dead")).resolve("draft"), new byte[7]);

    assertThat(Collector.collect(root, OptionalLong.empty(), Optional.empty(), false).freed())
        .isEqualTo(7);
  }

  @Test
  void refusesAnOpenStoreAndAFolderThatIsNone(@TempDir Path other) throws IOException {
    try (Store store = Store.open(root)) {
      assertThatThrownBy(() -> Collector.collect(store.root(), OptionalLong.of(0), WEEK, false))
          .hasMessageContaining("in use");
    }
    Path foreign =
        Files.writeString(Files.createDirectory(other.resolve("logs")).resolve("x"), "x");
    assertThatThrownBy(() -> Collector.collect(other, OptionalLong.of(0), WEEK, false))
        .isInstanceOf(InputException.class);
    assertThat(foreign).exists();
  }

  @Test
  void aSizeLimitRemovesEvenANewLogBeforeAnyLayer() throws IOException {
    Files.write(log, new byte[3_900_000]);
    Collector.Collected collected =
        Collector.collect(root, OptionalLong.of(3_000_000), Optional.empty(), false);
    assertThat(log).doesNotExist();
    assertThat(collected.blobs()).isZero();
    assertThat(collected.records()).isZero();
  }

  @Test
  void aNewLogStaysIfWhatIsTooOldMakesRoomEnough() throws IOException {
    Files.write(log, new byte[1000]);
    assertThat(Collector.collect(root, OptionalLong.of(2000), WEEK, false).kept()).isEqualTo(1000);
  }
}
