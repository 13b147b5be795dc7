package dev.varve.sandbox;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * How to start a sandbox. Its root file system needs no program for that.
 *
 * @param rootfs as {@link Runner#load} named it
 * @param caches the folder of each named cache mount, which outlives the sandbox
 * @param devices host devices, or folders of them, such as {@code /dev/dri}
 * @param tmpfs folders in memory
 * @param binds sockets or folders of the host, by their paths in the sandbox
 */
public record SandboxSpec(
    String rootfs,
    boolean network,
    Map<String, String> caches,
    List<String> devices,
    List<String> tmpfs,
    Map<String, Path> binds) {
  public SandboxSpec(
      String rootfs,
      boolean network,
      Map<String, String> caches,
      List<String> devices,
      List<String> tmpfs) {
    this(rootfs, network, caches, devices, tmpfs, Map.of());
  }

  /** With no network and no mount. */
  public static SandboxSpec of(String rootfs) {
    return new SandboxSpec(rootfs, false, Map.of(), List.of(), List.of());
  }
}
