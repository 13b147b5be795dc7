package dev.varve.input.packages;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Bytes;
import dev.varve.Programs;
import dev.varve.format.compress.Codec;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.MediaTypes;
import dev.varve.recipe.Pin;
import dev.varve.storage.store.Collector;
import dev.varve.storage.store.Store;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.tukaani.xz.LZMA2Options;
import org.tukaani.xz.XZOutputStream;

class QuickCopiesTest {
  private static final Programs HOST = new Programs(System.getenv());
  private static final Programs NO_XZ = new Programs(Map.of());

  @TempDir Path folder;
  private final byte[] payload = new byte[200_001];
  private Store store;
  private byte[] xz;

  @BeforeEach
  void open() throws IOException {
    store = Store.open(folder);
    new Random(1).nextBytes(payload);
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (OutputStream out = new XZOutputStream(bytes, new LZMA2Options(0))) {
      out.write(payload);
    }
    xz = bytes.toByteArray();
  }

  @AfterEach
  void close() throws IOException {
    store.close();
  }

  @Test
  void aPayloadIsDecodedOnceAndKeepsItsBytes() throws IOException {
    Pin pin = deb(member("data.tar.xz", xz));
    List<Path> copies = copies(HOST, pin);

    assertThat(copies).hasSize(1);
    byte[] copy = Files.readAllBytes(copies.get(0));
    int start = head().length + 60;
    int size = Integer.parseInt(new String(copy, start - 12, 10, US_ASCII).strip());
    byte[] zstd = Arrays.copyOfRange(copy, start, start + size);
    assertThat(copy).isEqualTo(Bytes.concat(head(), member("data.tar.zst", zstd)));
    assertThat(Codec.decompress(new ByteArrayInputStream(zstd))).hasBinaryContent(payload);
    assertThat(copies(NO_XZ, pin)).isEqualTo(copies);
  }

  @Test
  void whatIsUnusualOrBrokenIsLeftToThePackageManager() throws IOException {
    byte[] broken = xz.clone();
    broken[broken.length / 2] ^= 1;
    assertThat(
            copies(
                HOST,
                deb(member("data.tar.xz", broken)),
                deb(member("data.tar.xz", Arrays.copyOf(xz, xz.length - 8))),
                deb(member("data.tar.gz", xz)),
                deb(Bytes.concat(member("data.tar.xz", xz), member("_gpgorigin", new byte[3]))),
                deb(payload)))
        .isEmpty();
  }

  @Test
  void noCopyIsMadeWithoutXzOrDisk() throws IOException {
    Pin pin = deb(member("data.tar.xz", xz));
    assertThat(copies(NO_XZ, pin)).isEmpty();

    assertThat(copies(HOST, pin.withInstalled(store.freeSpace()))).isEmpty();
  }

  @Test
  void debsOfALargeLayerGetAsMuchDiskAsTheirDownloadsAndWithFewCoresNone() {
    assertThat(choose(Pin.Kind.DEB, 2, 1000)).containsOnly(false);
    assertThat(choose(Pin.Kind.DEB, 4, 1000)).containsExactly(true, false, true, false);
  }

  @Test
  void rpmsCountByTheirFilesAndGetNoMoreThanTheRoomThatThereIs() {
    assertThat(choose(Pin.Kind.RPM, 2, 1000)).containsOnly(false);
    assertThat(choose(Pin.Kind.RPM, 4, 1000)).containsExactly(false, false, true, false);
    assertThat(choose(Pin.Kind.RPM, 4, 50)).containsOnly(false);
  }

  private static List<Boolean> choose(Pin.Kind kind, int cores, long megabytes) {
    List<Pin> layer =
        Stream.of(40L, 39L, 11L, 12L)
            .map(
                size ->
                    new Pin(
                        kind,
                        "a",
                        "1",
                        "all",
                        "a",
                        "http://127.0.0.1/a",
                        Digest.of("a" + size),
                        size << 20))
            .toList();
    CopyChoice choice = new CopyChoice(cores, megabytes << 20);
    choice.add(layer, Long.MAX_VALUE);
    return layer.stream().map(choice::wants).toList();
  }

  @Test
  void aCopyIsCollectedBeforeItsPackage() throws IOException {
    Pin pin = deb(member("data.tar.xz", xz));
    Path copy = copies(HOST, pin).get(0);
    store.close();

    Collector.collect(folder, OptionalLong.of(300_000), Optional.empty(), false);

    store = Store.open(folder);
    assertThat(copy).doesNotExist();
    assertThat(store.has(pin.blob())).isTrue();
  }

  private List<Path> copies(Programs programs, Pin... pins) throws IOException {
    try (QuickCopies quick = new QuickCopies(store, programs, 2)) {
      return List.copyOf(quick.collect(List.of(pins)).values());
    }
  }

  private Pin deb(byte[] rest) throws IOException {
    Descriptor blob = store.put(MediaTypes.BYTES, Bytes.concat(head(), rest));
    return new Pin(
        Pin.Kind.DEB,
        "a",
        "1",
        "all",
        "a.deb",
        "http://127.0.0.1/a.deb",
        blob.digest(),
        blob.size());
  }

  private static byte[] head() {
    return Bytes.concat(
        "!<arch>\n".getBytes(US_ASCII),
        member("debian-binary", "2.0\n".getBytes(US_ASCII)),
        member("control.tar", new byte[5]));
  }

  private static byte[] member(String name, byte[] body) {
    return Bytes.concat(
        "%-48s%-10d`\n".formatted(name, body.length).getBytes(US_ASCII),
        body,
        "\n".repeat(body.length % 2).getBytes(US_ASCII));
  }
}
