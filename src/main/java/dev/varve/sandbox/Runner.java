package dev.varve.sandbox;

import dev.varve.format.oci.Digest;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/**
 * Starts sandboxes. Its methods may be called from any thread. Among the tests, {@code
 * SandboxContract} and its subclass for real programs hold every implementation to the same
 * behaviour.
 */
public interface Runner {
  /** The machine that its sandboxes share. */
  Capacity capacity() throws IOException;

  /**
   * Makes a root file system of layers, lowest first, and returns its name for a {@link
   * SandboxSpec}. A layer that the runner holds already is not read.
   */
  String load(List<RootfsLayer> layers) throws IOException;

  Sandbox start(SandboxSpec spec) throws IOException;

  /**
   * The root file system that {@link Sandbox#snapshot} kept under a name, if it is that version.
   */
  Optional<String> findSnapshot(String name, Digest version) throws IOException;

  void dropSnapshot(String name) throws IOException;

  /** Whether a step starts as soon on a layer that is not compressed yet as on one that is. */
  default boolean takesPlainLayers() throws IOException {
    return false;
  }
}
