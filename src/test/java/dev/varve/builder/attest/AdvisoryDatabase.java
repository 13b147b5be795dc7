package dev.varve.builder.attest;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.primitives.Bytes;
import dev.varve.format.oci.Json;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/** Writes Trivy's database: a bbolt file whose buckets all lie inline in its root page. */
final class AdvisoryDatabase {
  private static final int PAGE = 4096;
  private static final int HEADER = 16;

  private final SortedMap<String, Object> root = new TreeMap<>();

  /** Adds an advisory under a bucket such as {@code debian 13}, for a package's name. */
  AdvisoryDatabase with(String bucket, String name, String id, Map<String, Object> advisory) {
    bucket(bucket(root, bucket), name).put(id, Json.bytes(advisory));
    bucket(root, "vulnerability").put(id, Json.bytes(Map.of("Severity", "HIGH")));
    return this;
  }

  void writeTo(Path cache) throws IOException {
    byte[] leaf = leaf(root);
    int pages = (leaf.length + PAGE - 1) / PAGE;
    ByteBuffer file = buffer((3 + pages) * PAGE);
    for (int id = 0; id < 2; id++) {
      file.position(id * PAGE).putLong(id).putShort((short) 4).position(id * PAGE + HEADER);
      // Magic, version, page size, flags; root page, sequence; free list, pages, transaction.
      file.putInt(0xED0CDAED).putInt(2).putInt(PAGE).putInt(0).putLong(3).putLong(0);
      file.putLong(2).putLong(3 + pages).putLong(id);
      long checksum = 0xcbf29ce484222325L; // FNV-1a
      for (int at = id * PAGE + HEADER; at < file.position(); at++) {
        checksum = (checksum ^ (file.get(at) & 0xff)) * 0x100000001b3L;
      }
      file.putLong(checksum);
    }
    file.position(2 * PAGE).putLong(2).putShort((short) 0x10);
    file.position(3 * PAGE).put(leaf).putLong(3 * PAGE, 3).putInt(3 * PAGE + 12, pages - 1);
    Path folder = Files.createDirectories(cache.resolve("db"));
    Files.write(folder.resolve("trivy.db"), file.array());
    Files.write(
        folder.resolve("metadata.json"),
        Json.bytes(Map.of("Version", 2, "DownloadedAt", "2026-01-01T00:00:00Z")));
  }

  @SuppressWarnings("unchecked")
  private static SortedMap<String, Object> bucket(SortedMap<String, Object> parent, String name) {
    return (SortedMap<String, Object>) parent.computeIfAbsent(name, any -> new TreeMap<>());
  }

  private static byte[] leaf(SortedMap<?, ?> entries) {
    ByteBuffer page =
        buffer(1 << 16).putLong(0).putShort((short) 2).putShort((short) entries.size());
    page.position(HEADER * (1 + entries.size()));
    int element = HEADER;
    for (Map.Entry<?, ?> entry : entries.entrySet()) {
      byte[] key = entry.getKey().toString().getBytes(UTF_8);
      boolean nested = entry.getValue() instanceof SortedMap;
      byte[] value =
          nested
              ? Bytes.concat(new byte[HEADER], leaf((SortedMap<?, ?>) entry.getValue()))
              : (byte[]) entry.getValue();
      page.putInt(element, nested ? 1 : 0)
          .putInt(element + 4, page.position() - element)
          .putInt(element + 8, key.length)
          .putInt(element + 12, value.length)
          .put(key)
          .put(value);
      element += HEADER;
    }
    return Arrays.copyOf(page.array(), page.position());
  }

  private static ByteBuffer buffer(int size) {
    return ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
  }
}
