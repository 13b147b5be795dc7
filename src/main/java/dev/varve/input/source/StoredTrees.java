package dev.varve.input.source;

import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.DigestMismatchException;
import dev.varve.format.oci.Json;
import dev.varve.format.oci.Manifest;
import dev.varve.format.oci.MediaTypes;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.TarReader;
import dev.varve.storage.store.Store;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Sources that are each kept in the store as one tar, so that their origin is needed once. */
record StoredTrees(Store store) {
  /** The record, if the store has it with all its blobs. */
  Optional<Manifest> find(Digest key) throws IOException {
    Optional<Manifest> record = store.record(key).filter(found -> found.layers().size() == 1);
    return record.isPresent() && store.hasAll(record.get().blobs()) ? record : Optional.empty();
  }

  /** Gives the stored files. If they are missing or damaged, {@code origin} supplies them first. */
  void read(Digest key, Entries origin, EntrySink sink) throws IOException {
    Path file;
    try {
      file = store.file(fetch(key, origin));
    } catch (DigestMismatchException deleted) {
      file = store.file(fetch(key, origin));
    }
    try (InputStream tar = Files.newInputStream(file)) {
      TarReader.readPlain(tar, sink);
    }
  }

  private Descriptor fetch(Digest key, Entries origin) throws IOException {
    Closeable lock = store.lock(key);
    try (lock) {
      Optional<Manifest> record = find(key);
      if (record.isPresent()) {
        return record.get().layers().get(0);
      }
      Descriptor tar = store.put(MediaTypes.LAYER, origin::writeTar);
      Descriptor config = store.put(MediaTypes.EMPTY, Json.bytes(Json.object()));
      store.putRecord(key, Manifest.image(config, List.of(tar)));
      return tar;
    }
  }
}
