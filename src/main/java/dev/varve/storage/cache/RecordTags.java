package dev.varve.storage.cache;

import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Manifest;
import dev.varve.format.oci.MediaTypes;
import dev.varve.storage.registry.Pusher;
import dev.varve.storage.registry.Reference;
import dev.varve.storage.registry.Repository;
import dev.varve.storage.registry.TagTakenException;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Reads and writes cache records under the tags of a repository. A key's tag is {@code
 * varve-v2-KEY}. Where tags are immutable, each later record for that key takes the next free one
 * of {@code varve-v2-KEY-1}, {@code -2} and so on: its generation.
 */
final class RecordTags {
  private final Reference name;
  private final Repository repository;
  private final Pusher pusher;
  private final BlobFetcher blobs;
  private final Store store;
  private final Map<Digest, Integer> generations = new ConcurrentHashMap<>();

  RecordTags(Reference name, Repository repository, Pusher pusher, BlobFetcher blobs, Store store) {
    this.name = name;
    this.repository = repository;
    this.pusher = pusher;
    this.blobs = blobs;
    this.store = store;
  }

  private static String tag(Digest key, int generation) {
    return "varve-v2-" + key.hex() + (generation == 0 ? "" : "-" + generation);
  }

  private String tag(Digest key) {
    return tag(key, generations.getOrDefault(key, 0));
  }

  boolean has(Digest key) throws IOException {
    return repository.digest(tag(key)).isPresent()
        || repository.digest(CacheFormatV1.tag(key)).isPresent();
  }

  /** The record under a key. If that is {@code known}, no manifest is downloaded. */
  Optional<Manifest> read(Digest key, Optional<Manifest> known) throws IOException {
    if (known.isPresent()) {
      Optional<Digest> found = repository.digest(tag(key));
      if (found.isEmpty()) {
        Optional<Digest> released = repository.digest(CacheFormatV1.tag(key));
        if (released.isEmpty() || released.get().equals(known.get().digest())) {
          return released.flatMap(same -> known);
        }
      } else if (found.get().equals(RecordImage.of(known.get()).head().digest())) {
        return known;
      }
    }
    Optional<Manifest> head = repository.manifest(tag(key));
    return head.isPresent() ? join(head.get()) : repository.manifest(CacheFormatV1.tag(key));
  }

  private Optional<Manifest> join(Manifest head) throws IOException {
    List<Manifest> pages = new ArrayList<>(List.of(head));
    for (Digest digest : RecordImage.overflowOf(head)) {
      Optional<Manifest> page = repository.manifest(digest.toString());
      if (page.isEmpty()) {
        return Optional.empty();
      }
      pages.add(page.get());
    }
    return RecordImage.record(pages);
  }

  /**
   * Moves reads and writes of a key on to its last generation, by doubling and then bisecting, and
   * returns whether there was a later one.
   */
  boolean advance(Digest key) throws IOException {
    int start = generations.getOrDefault(key, 0);
    int taken = start;
    int free = start + 1;
    while (repository.digest(tag(key, free)).isPresent()) {
      taken = free;
      free += free - start;
    }
    while (free - taken > 1) {
      int middle = (taken + free) / 2;
      if (repository.digest(tag(key, middle)).isPresent()) {
        taken = middle;
      } else {
        free = middle;
      }
    }
    generations.put(key, taken);
    return taken > start;
  }

  void write(Digest key, Manifest record) throws IOException {
    RecordImage image = stored(record);
    for (Manifest page : image.overflow()) {
      // Tagged, so that no clean-up of untagged manifests takes it.
      push(page, tag(page.digest(), 0));
    }
    while (true) {
      try {
        push(image.head(), tag(key));
        return;
      } catch (TagTakenException e) {
        advance(key);
        generations.merge(key, 1, Integer::sum);
      }
    }
  }

  /** Writes a record under no tag, to learn whether the registry takes such a thing. */
  void tryWriting(Manifest record) throws IOException {
    Manifest head = stored(record).head();
    for (Descriptor blob : head.blobs()) {
      repository.push(blob, store, Optional.empty(), sent -> {});
    }
    repository.pushAgain(head);
  }

  private RecordImage stored(Manifest record) throws IOException {
    RecordImage image = RecordImage.of(record);
    for (byte[] config : image.configs()) {
      store.put(MediaTypes.CONFIG, config);
    }
    return image;
  }

  private void push(Manifest manifest, String tag) throws IOException {
    pusher.push(manifest, List.of(name.withQualifier(tag)), blobs, blobs::repositoryOf);
  }
}
