package dev.varve.builder.step;

import dev.varve.format.oci.Digest;
import dev.varve.recipe.plan.Environment;
import dev.varve.recipe.plan.Node;
import dev.varve.sandbox.Sandbox;
import dev.varve.storage.cache.Cache;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/**
 * The device code that a job for one GPU has compiled, on its way to the step that makes the layer.
 * It only fills that step's compile cache, so the layer is the same without it.
 */
public record GpuObjects(Cache cache, CacheMounts mounts) {
  /** Tells hip.sh to leave the other GPUs' code empty. */
  static final String ONLY = "VARVE_ONLY_GPU";

  /** The GPUs that can each have a job; none if the layer has just one, or no compile cache. */
  public static List<String> gpus(Node node) {
    List<String> all = node.layer().hip().map(hip -> hip.targets().processors()).orElse(List.of());
    return all.size() > 1 && node.layer().sandbox().ccache() && !node.work().actions().isEmpty()
        ? all
        : List.of();
  }

  public static Digest key(Task task, String gpu) {
    return Cache.key("GPU parts", task.key().digest(), gpu);
  }

  public boolean has(Task task, String gpu) throws IOException {
    return cache.has(key(task, gpu));
  }

  /** Returns the bytes that they take in the cache. */
  long save(Task task, String gpu, Sandbox sandbox) throws IOException {
    return mounts.save(key(task, gpu), folder(gpu, sandbox), sandbox).size();
  }

  void restore(Task task, Sandbox sandbox) throws IOException {
    for (String gpu : mounts.noCache() ? List.<String>of() : gpus(task.node())) {
      Optional<CacheMounts.Saved> saved = cache.find(key(task, gpu), CacheMounts.Saved.class);
      if (saved.isPresent()) {
        mounts.unpack(saved.get(), folder(gpu, sandbox), sandbox);
      }
    }
  }

  /** Makes it, if it is not there. */
  private static String folder(String gpu, Sandbox sandbox) throws IOException {
    String folder = Environment.CCACHE_FOLDER + "/gpu/" + gpu;
    CacheMounts.makeFolders(List.of(folder), sandbox);
    return folder;
  }
}
