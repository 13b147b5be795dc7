package dev.varve.step;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.google.common.io.Closer;
import dev.varve.cache.BlobFetcher;
import dev.varve.cache.Cache;
import dev.varve.compress.Codec;
import dev.varve.oci.Descriptor;
import dev.varve.oci.Digest;
import dev.varve.pipeline.Options;
import dev.varve.plan.Environment;
import dev.varve.plan.Node;
import dev.varve.store.Store;
import dev.varve.tar.Entry;
import dev.varve.tar.EntrySink;
import dev.varve.tar.Name;
import dev.varve.tar.TarReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;

/** The folders that outlive one step, and their way to and from a registry. */
public final class CacheMounts {
  private static final String CCACHE_LOG = "/varve/ccache.log";

  private record Saved(@JsonProperty("tar") Descriptor tar) {}

  private final Store store;
  private final BlobFetcher blobs;
  private final Cache cache;
  private final Options options;

  public CacheMounts(Store store, BlobFetcher blobs, Cache cache, Options options) {
    this.store = store;
    this.blobs = blobs;
    this.cache = cache;
    this.options = options;
  }

  /** A layer's cache folders, by the name of their volume. */
  static SortedMap<String, String> folders(Node node) {
    SortedMap<String, String> folders = new TreeMap<>(node.layer().sandbox().caches());
    if (node.layer().sandbox().ccache()) {
      folders.put("ccache-" + node.name(), Environment.CCACHE_FOLDER);
    }
    return folders;
  }

  SortedMap<String, String> volumes(Node node) {
    return options.noCache() ? Collections.emptySortedMap() : folders(node);
  }

  /** Keeps other steps out of a layer's cache folders. ccache minds its own. */
  Closeable lock(Node node) throws IOException {
    Closer locks = Closer.create();
    try {
      for (String name : new TreeSet<>(node.layer().sandbox().caches().keySet())) {
        locks.register(store.lock(key(name)));
      }
    } catch (IOException e) {
      locks.close();
      throw e;
    }
    return locks;
  }

  /** Makes the folders where they are not mounted, and fills empty mounts from the registry. */
  void prepare(Node node, Workbench bench) throws IOException {
    if (options.noCache() && !folders(node).isEmpty()) {
      bench
          .container()
          .upload(
              "/",
              sink -> {
                for (String folder : folders(node).values()) {
                  sink.add(Entry.directory(Name.of(folder), 0755), InputStream.nullInputStream());
                }
              });
    }
    if (node.layer().sandbox().ccache()) {
      bench.addEnvironment(Map.of("CCACHE_STATSLOG", CCACHE_LOG));
    }
    if (options.cache().filter(Options.Shared::mounts).isEmpty()) {
      return;
    }
    for (Map.Entry<String, String> mount : volumes(node).entrySet()) {
      if (bench.status(Workbench.job("is_empty", mount.getValue()), OutputStream.nullOutputStream())
          == 0) {
        Optional<Saved> saved = cache.findShared(key(mount.getKey()), Saved.class);
        if (saved.isPresent()) {
          try (InputStream tar = Codec.decompress(blobs.open(saved.get().tar()))) {
            bench.container().upload(mount.getValue(), sink -> TarReader.readPlain(tar, sink));
          }
        }
      }
    }
  }

  /**
   * Sends them to the registry, unless one holds a secret, whichever layer or build put it there.
   */
  void save(Node node, Workbench bench) throws IOException {
    if (options.cache().filter(shared -> shared.mounts() && !shared.readOnly()).isEmpty()) {
      return;
    }
    for (Map.Entry<String, String> mount : volumes(node).entrySet()) {
      refuseSecrets(mount.getValue(), bench);
      try (InputStream tar =
          bench.container().stream(Workbench.job("pack_folder", mount.getValue()))) {
        Descriptor blob = Codec.GZIP.store(store, tar::transferTo);
        cache.save(key(mount.getKey()), new Saved(blob), List.of(blob));
      }
    }
  }

  private void refuseSecrets(String folder, Workbench bench) throws IOException {
    SecretSearch search =
        new SecretSearch(
            options.secrets(),
            "--cache-mounts would upload it, so the mount has been emptied; remove that file before the step ends");
    if (search.isEmpty()) {
      return;
    }
    EntrySink guard =
        search.guard((entry, body) -> body.transferTo(OutputStream.nullOutputStream()));
    List<SecretLeakException> leaks = new ArrayList<>();
    // The stream is read to its end, since the container can run nothing else until then.
    try (InputStream tar = bench.container().stream(Workbench.job("pack_folder", folder))) {
      TarReader.readPlain(
          tar,
          (entry, body) -> {
            try {
              guard.add(entry.withName(Name.of(folder).resolve(entry.name())), body);
            } catch (SecretLeakException e) {
              leaks.add(e);
            }
          });
    }
    if (!leaks.isEmpty()) {
      bench.container().output(Workbench.job("empty", folder));
      throw leaks.get(0);
    }
  }

  /** How ccache did in the step that has just run. */
  static String ccacheRate(Workbench bench) throws IOException {
    List<String> lines =
        new String(bench.container().output(Workbench.job("show", CCACHE_LOG)), UTF_8)
            .lines()
            .toList();
    long hits =
        lines.stream()
            .filter(
                line -> line.equals("direct_cache_hit") || line.equals("preprocessed_cache_hit"))
            .count();
    long calls = hits + lines.stream().filter("cache_miss"::equals).count();
    return calls == 0
        ? "ccache was given nothing that it can cache"
        : "ccache had %d of %d compilations (%d%%)".formatted(hits, calls, 100 * hits / calls);
  }

  private static Digest key(String name) {
    return Cache.key("cache mount", name);
  }
}
