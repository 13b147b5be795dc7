package dev.varve.format.layer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.BulkInputStream;
import dev.varve.format.compress.Codec;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.format.tar.TarCursor;
import dev.varve.format.tar.TarWriter;
import dev.varve.testing.Bash;
import dev.varve.testing.Members;
import dev.varve.testing.MemoryBlobs;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Large inputs, each in a Java process of its own whose heap is far smaller. */
class SmallHeapTest {
  @TempDir Path folder;

  private String run(String scenario) throws Exception {
    return Bash.run(
        folder,
        "\"$@\"",
        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
        "-Xmx256m",
        // Sizes the buffers as on a large machine.
        "-XX:ActiveProcessorCount=16",
        "-cp",
        System.getProperty("java.class.path"),
        Scenarios.class.getName(),
        scenario);
  }

  @Tag("long")
  @Test
  void oneFileOfEightGibibytes() throws Exception {
    assertThat(run("huge")).contains("8589934592 bytes intact, then /z");
  }

  @Test
  void twoLayersAtOnceWithTwelveSlicesEach() throws Exception {
    assertThat(run("slices")).contains("[25, 25] parts");
  }

  @Test
  void fiveHundredThousandEntries() throws Exception {
    assertThat(run("listing")).contains("500000 nodes");
  }

  static final class Scenarios {
    private Scenarios() {}

    public static void main(String[] arguments) throws Exception {
      System.out.println(
          switch (arguments[0]) {
            case "huge" -> huge();
            case "slices" -> slices();
            default -> listing();
          });
    }

    private static InputStream zeros(long length) {
      return new BulkInputStream() {
        private long left = length;

        @Override
        protected int readSome(byte[] buffer, int offset, int wanted) {
          int count = (int) Math.min(left, wanted);
          Arrays.fill(buffer, offset, offset + count, (byte) 0);
          left -= count;
          return count == 0 ? -1 : count;
        }
      };
    }

    /** Goes through tar and zstd but is not hashed, which alone would take most of a minute. */
    private static String huge() throws IOException {
      long size = 8L << 30;
      ByteArrayOutputStream blob = new ByteArrayOutputStream();
      try (OutputStream out = Codec.ZSTD.compress(blob);
          TarWriter tar = new TarWriter(out)) {
        tar.add(Entry.file(Name.of("huge"), 0644, size), zeros(size));
        tar.add(Entry.file(Name.of("z"), 0644, 0));
      }
      TarCursor cursor =
          new TarCursor(
              Codec.decompress(new ByteArrayInputStream(blob.toByteArray())), TarCursor.Kind.LAYER);
      cursor.next();
      byte[] expected = new byte[1 << 17];
      byte[] found = new byte[expected.length];
      long intact = 0;
      while (cursor.body().readNBytes(found, 0, found.length) == found.length
          && Arrays.equals(found, expected)) {
        intact += found.length;
      }
      return intact + " bytes intact, then " + cursor.next().name();
    }

    private static String slices() {
      return Stream.of(Codec.values()).parallel().map(Scenarios::sliced).toList() + " parts";
    }

    private static int sliced(Codec codec) {
      int size = 3_000_000;
      SortedMap<Name, String> slices = new TreeMap<>();
      IntStream.range(0, 120).forEach(i -> slices.put(Name.of("k/" + (1000 + i)), "gfx" + i % 12));
      Members folder = Members.of("k/");
      Entries entries =
          sink -> {
            folder.into(sink);
            for (Name name : slices.keySet()) {
              sink.add(Entry.file(name, 0644, size), zeros(size));
            }
          };
      try {
        return new MemoryBlobs()
            .pack(
                entries,
                new Packing(codec, 6L * size),
                new Slicing(slices, Set.of(), Grouping.NONE, 0))
            .parts()
            .size();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    private static String listing() throws IOException {
      MemoryBlobs blobs = new MemoryBlobs();
      Descriptor saved =
          Listing.of(
                  sink -> {
                    for (int i = 0; i < 500_000; i++) {
                      sink.add(
                          Entry.file(
                              Name.of("opt/rocm-7.2.0/lib/rocblas/library/TensileLibrary_" + i),
                              0644,
                              0));
                    }
                  })
              .save(blobs);
      Tree tree = new Tree();
      tree.apply(Listing.load(saved, blobs), 0);
      return tree.nodes().size() + " nodes";
    }
  }
}
