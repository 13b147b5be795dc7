package dev.varve.input.source;

import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Manifest;
import dev.varve.recipe.Pin;
import dev.varve.recipe.source.Source;
import dev.varve.storage.cache.BlobFetcher;
import dev.varve.storage.cache.Cache;
import dev.varve.storage.cache.CacheOptions;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Keeps packages and sources in the registry cache, since distributions drop old versions. */
public record DownloadCache(
    Store store, Sources sources, BlobFetcher blobs, Cache cache, Optional<CacheOptions> shared) {
  private record Kept(List<Descriptor> blobs) {}

  /** Uploads what a layer was made from, if that was asked for and the store still has it. */
  public void share(List<Pin> all, List<Source> listed) throws IOException {
    if (shared.filter(options -> options.downloads() && !options.readOnly()).isEmpty()) {
      return;
    }
    List<Pin> pins = all.stream().filter(Pin::isFile).toList();
    if (isStored(pins)) {
      keep(key(pins), pins.stream().map(Pin::blob).distinct().toList());
    }
    for (Source source : withCommits(listed, all)) {
      Optional<Digest> key = key(source);
      if (key.isPresent()) {
        keep(key.get(), sources.stored(source));
      }
    }
  }

  /** Brings back what the store lacks and the registry cache has. */
  public void recover(List<Pin> all, List<Source> listed) throws IOException {
    if (shared.isEmpty()) {
      return;
    }
    List<Pin> pins = all.stream().filter(Pin::isFile).toList();
    if (!isStored(pins)) {
      fetch(key(pins));
    }
    for (Source source : withCommits(listed, all)) {
      Optional<Digest> key = key(source);
      if (key.isPresent() && sources.stored(source).isEmpty()) {
        List<Descriptor> files = fetch(key.get());
        Optional<Digest> record = source.recordKey();
        if (record.isPresent() && !files.isEmpty()) {
          store.putRecord(
              record.get(), Manifest.image(files.get(0), files.subList(1, files.size())));
        }
      }
    }
  }

  private static List<Source> withCommits(List<Source> listed, List<Pin> pins) {
    return Stream.<Source>concat(
            listed.stream(),
            pins.stream().filter(pin -> pin.kind() == Pin.Kind.PIP_GIT).map(Pin::commit))
        .toList();
  }

  private void keep(Digest key, List<Descriptor> files) throws IOException {
    if (!files.isEmpty() && cache.find(key, Kept.class).isEmpty()) {
      cache.save(key, new Kept(files), files);
    }
  }

  private List<Descriptor> fetch(Digest key) throws IOException {
    List<Descriptor> files = cache.findShared(key, Kept.class).map(Kept::blobs).orElse(List.of());
    blobs.fetch(files);
    return files;
  }

  private boolean isStored(List<Pin> pins) throws IOException {
    return store.hasAll(pins.stream().map(Pin::blob).toList());
  }

  private static Digest key(List<Pin> pins) {
    return Cache.key("packages", pins.stream().map(Pin::sha256).sorted().toList());
  }

  private static Optional<Digest> key(Source source) {
    return source
        .download()
        .map(sha256 -> Cache.key("download", sha256))
        .or(() -> source.recordKey().map(record -> Cache.key("commit", record)));
  }
}
