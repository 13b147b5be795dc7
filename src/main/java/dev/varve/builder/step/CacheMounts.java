package dev.varve.builder.step;

import com.google.common.io.Closer;
import dev.varve.builder.capture.SecretLeakException;
import dev.varve.builder.capture.SecretSearch;
import dev.varve.builder.capture.Secrets;
import dev.varve.format.compress.Codec;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.format.tar.TarReader;
import dev.varve.recipe.plan.Environment;
import dev.varve.recipe.plan.Node;
import dev.varve.sandbox.Sandbox;
import dev.varve.sandbox.Shell;
import dev.varve.sandbox.Toolbox;
import dev.varve.storage.cache.BlobFetcher;
import dev.varve.storage.cache.Cache;
import dev.varve.storage.cache.CacheOptions;
import dev.varve.storage.store.Store;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/**
 * Cache mounts: the folders that outlive a step, and their way to and from a registry.
 *
 * @param shared the registry cache, if mounts travel through it
 * @param noCache whether steps get empty folders in their place
 * @param secrets what no mount may keep
 */
public record CacheMounts(
    Store store,
    BlobFetcher blobs,
    Cache cache,
    Optional<CacheOptions> shared,
    boolean noCache,
    Secrets secrets) {

  /**
   * Their tools find a download by its content or its address, and write it whole or not at all.
   */
  private static final Pattern TOOLS_OWN =
      Pattern.compile(
          ".*/(\\.cache(/(ccache|huggingface|pip|sccache|uv|yarn))?|\\.(ccache|m2(/repository)?|npm)|\\.cargo/(git|registry)|pkg/mod|pkgs)|/var/cache/(apt(/archives)?|dnf|yum)");

  record Saved(Descriptor tar) {}

  /**
   * Whether a folder's tool finds what is in it by content or by address, and not by the times of
   * files.
   */
  public static boolean isToolsOwn(String folder) {
    return TOOLS_OWN.matcher(folder).matches();
  }

  /** A layer's cache folders, by the name of their volume. */
  public static SortedMap<String, String> folders(Node node) {
    SortedMap<String, String> folders = new TreeMap<>(node.layer().sandbox().caches());
    if (node.layer().sandbox().ccache()) {
      folders.put("ccache-" + node.name(), Environment.CCACHE_FOLDER);
    }
    return folders;
  }

  SortedMap<String, String> volumes(Node node) {
    return noCache ? Collections.emptySortedMap() : folders(node);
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
  public Shell prepare(Node node, Shell shell) throws IOException {
    Sandbox sandbox = shell.sandbox();
    if (noCache) {
      makeFolders(folders(node).values(), sandbox);
    }
    if (shared.isPresent()) {
      for (Map.Entry<String, String> mount : volumes(node).entrySet()) {
        restore(mount.getKey(), mount.getValue(), sandbox);
      }
    }
    return node.layer().sandbox().ccache()
        ? shell.withEnv(Map.of("CCACHE_STATSLOG", CompileCounts.LOG))
        : shell;
  }

  static void makeFolders(Collection<String> folders, Sandbox sandbox) throws IOException {
    if (!folders.isEmpty()) {
      sandbox.copyIn(
          "/",
          Entries.of(
              folders.stream().map(folder -> Entry.directory(Name.of(folder), 0755)).toList()));
    }
  }

  private void restore(String name, String folder, Sandbox sandbox) throws IOException {
    boolean empty = Toolbox.isEmpty(sandbox, folder);
    Optional<Saved> saved = empty ? cache.findShared(key(name), Saved.class) : Optional.empty();
    if (saved.isPresent()) {
      unpack(saved.get(), folder, sandbox);
    }
  }

  void unpack(Saved saved, String folder, Sandbox sandbox) throws IOException {
    try (InputStream tar = Codec.decompress(blobs.open(saved.tar()))) {
      sandbox.copyIn(folder, sink -> TarReader.readPlain(tar, sink));
    }
  }

  /** Sends them to the registry, unless one holds a secret, whoever put it there. */
  public void save(Node node, Sandbox sandbox) throws IOException {
    if (shared.filter(options -> !options.readOnly()).isEmpty()) {
      return;
    }
    for (Map.Entry<String, String> mount : volumes(node).entrySet()) {
      save(key(mount.getKey()), mount.getValue(), sandbox);
    }
  }

  /** Keeps a folder's files under a key, and returns their blob. */
  Descriptor save(Digest key, String folder, Sandbox sandbox) throws IOException {
    refuseSecrets(
        folder,
        sandbox,
        "--cache-mounts would upload it, so the mount has been emptied; remove that file before the step ends");
    try (InputStream tar = sandbox.copyOut(folder)) {
      Descriptor blob = Codec.GZIP.store(store, tar::transferTo);
      cache.save(key, new Saved(blob), List.of(blob));
      return blob;
    }
  }

  /**
   * Empties each mount in which a step has left a secret. A later build may not know that secret,
   * and so could not refuse it.
   */
  public void purge(Node node, Sandbox sandbox, Consumer<String> warnings) throws IOException {
    for (String folder : noCache ? List.<String>of() : folders(node).values()) {
      try {
        refuseSecrets(folder, sandbox, "its cache mount has been emptied");
      } catch (SecretLeakException e) {
        warnings.accept(String.valueOf(e.getMessage()));
      }
      Toolbox.remove(sandbox, List.of(folder + "/.varve-secrets"));
    }
  }

  private void refuseSecrets(String folder, Sandbox sandbox, String remedy) throws IOException {
    SecretSearch search =
        secrets.search(secrets.given().keySet(), Optional.of(store.scratch()), remedy);
    if (search.isEmpty()) {
      return;
    }
    EntrySink guard =
        search.guard((entry, body) -> body.transferTo(OutputStream.nullOutputStream()));
    List<SecretLeakException> leaks = new ArrayList<>();
    // The stream is read to its end, since the container can run nothing else until then.
    try (InputStream tar = sandbox.copyOut(folder)) {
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
      Toolbox.empty(sandbox, List.of(folder));
      throw leaks.get(0);
    }
  }

  public static Digest key(String name) {
    return Cache.key("cache mount", name);
  }
}
