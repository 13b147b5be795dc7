package dev.varve.sandbox;

import dev.varve.format.compress.Codec;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Name;
import dev.varve.format.tar.TarReader;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** A runner inside this process, for testing scheduling, caching and assembly with no engine. */
public final class MemoryRunner implements Runner {
  final Map<String, MemoryFiles> roots = new ConcurrentHashMap<>();
  final Map<String, MemoryFiles> caches = new ConcurrentHashMap<>();
  final Map<String, Runnable> programs = new ConcurrentHashMap<>();
  private final AtomicInteger started = new AtomicInteger();

  /** Gives scripts a command that calls back into the test. */
  public void install(String name, Runnable program) {
    programs.put(name, program);
  }

  /** How many sandboxes it has started. */
  public int started() {
    return started.get();
  }

  @Override
  public Capacity capacity() {
    return new Capacity(4, 8_000_000_000L, false);
  }

  @Override
  public String load(List<RootfsLayer> layers) throws IOException {
    String name = layers.stream().map(RootfsLayer::diffId).toList().toString();
    MemoryFiles root = new MemoryFiles();
    for (RootfsLayer layer : layers) {
      try (InputStream tar = Codec.decompress(layer.source().open(layer.blob()))) {
        TarReader.read(tar, root);
      }
    }
    roots.put(name, root);
    return name;
  }

  @Override
  public Sandbox start(SandboxSpec spec) throws IOException {
    started.incrementAndGet();
    MemoryFiles disk = roots.get(spec.rootfs()).copy();
    for (Map.Entry<String, String> cache : spec.caches().entrySet()) {
      caches
          .getOrDefault(cache.getKey(), new MemoryFiles())
          .send(Name.of(""), disk.in(Name.of(cache.getValue())));
    }
    return new MemorySandbox(this, spec, disk);
  }

  @Override
  public Optional<String> findSnapshot(String name, Digest version) {
    return Optional.of(name + " " + version).filter(roots::containsKey);
  }

  @Override
  public void dropSnapshot(String name) {
    roots.keySet().removeIf(root -> root.startsWith(name + " "));
  }
}
