package dev.varve.sandbox.imagetest;

import dev.varve.VarveException;
import dev.varve.format.oci.Account;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Image;
import dev.varve.inspect.check.CheckedImage;
import dev.varve.inspect.check.Finding;
import dev.varve.sandbox.RootfsLayer;
import dev.varve.sandbox.Runner;
import dev.varve.sandbox.Sandbox;
import dev.varve.sandbox.SandboxSpec;
import dev.varve.storage.cache.Cache;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** An image that tests run in. The runner gets it when the first of them needs it. */
public final class TestedImage {
  private final Image image;
  private final Cache.Computation<CheckedImage> index;
  private final Runner runner;
  private final boolean traced;
  private final Set<String> opened = ConcurrentHashMap.newKeySet();
  private @Nullable String rootfs;

  /**
   * {@code index} is asked for at most once.
   *
   * @param traced whether to note the files that the tests open
   */
  public TestedImage(
      Image image, Cache.Computation<CheckedImage> index, Runner runner, boolean traced) {
    this.image = image;
    this.index = Cache.Computation.once(index);
    this.runner = runner;
    this.traced = traced;
  }

  /** All of it that a test can see. How its layers are compressed is no part of that. */
  public List<Object> identity() {
    return List.of(image.config().diffIds(), image.config().settings());
  }

  public CheckedImage files() throws IOException {
    return index.compute();
  }

  /** The paths that traced tests have asked for so far. */
  public Set<String> opened() {
    return opened;
  }

  /** A new container of it, with no network. */
  public Sandbox start(List<String> devices) throws IOException {
    return runner.start(new SandboxSpec(load(), false, Map.of(), devices, List.of()));
  }

  boolean traced() {
    return traced;
  }

  /** A traced command has at least started a program. */
  void noteOpened(RunRecord record, String output) {
    if (traced && record.opened().isEmpty()) {
      throw new VarveException(
          "'runtime: needed' cannot see which files the tests open. That takes a /bin/sh that is linked to glibc, and a sandbox that allows ptrace. "
              + output.strip());
    }
    opened.addAll(record.opened());
  }

  synchronized Account user() throws IOException {
    Optional<Finding> unknown =
        files().startup().findings().stream()
            .filter(finding -> finding.subject().equals("user"))
            .findFirst();
    if (unknown.isPresent()) {
      throw new VarveException(unknown.get().message());
    }
    return files().startup().account();
  }

  /** Gives it to the runner, once, and returns its name there. */
  public synchronized String load() throws IOException {
    if (rootfs == null) {
      if (files().contents().file("/bin/sh").isEmpty()) {
        throw new VarveException("tests are started through /bin/sh, which this image lacks");
      }
      List<RootfsLayer> layers = new ArrayList<>();
      for (Descriptor blob : image.manifest().layers()) {
        layers.add(
            new RootfsLayer(blob, image.config().diffIds().get(layers.size()), image.blobs()));
      }
      rootfs = runner.load(layers);
    }
    return rootfs;
  }
}
