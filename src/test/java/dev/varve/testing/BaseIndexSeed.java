package dev.varve.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.MoreFiles;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Manifest;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** Spares each test's new store the second that it takes to index {@link Workdir#base}. */
final class BaseIndexSeed {
  private static final Map<Digest, Manifest> RECORDS = new HashMap<>();
  private static final Map<Descriptor, byte[]> BLOBS = new HashMap<>();

  private BaseIndexSeed() {}

  static synchronized void addTo(Path store) throws IOException {
    if (RECORDS.isEmpty()) {
      index();
    }
    try (Store seeded = Store.open(store)) {
      for (Map.Entry<Descriptor, byte[]> blob : BLOBS.entrySet()) {
        seeded.put(blob.getKey().mediaType(), blob.getValue());
      }
      for (Map.Entry<Digest, Manifest> record : RECORDS.entrySet()) {
        seeded.putRecord(record.getKey(), record.getValue());
      }
    }
  }

  private static void index() throws IOException {
    Workdir maker = Workdir.in(Workdir.ownFolder("base-index"));
    maker.write(
        "image.yaml", "base: " + Workdir.base() + "\nlayers: [{name: any, run: touch /any}]\n");
    maker.build().succeeded();
    try (Store store = Store.open(maker.path("store"))) {
      for (Path file : MoreFiles.listFiles(store.root().resolve("records"))) {
        Digest key = Digest.parse("sha256:" + file.getFileName());
        Manifest record = store.record(key).orElseThrow();
        if (new String(store.read(record.config()), UTF_8).contains("\"newest\"")) {
          RECORDS.put(key, record);
          for (Descriptor blob : record.blobs()) {
            BLOBS.put(blob, store.read(blob));
          }
        }
      }
    }
  }
}
