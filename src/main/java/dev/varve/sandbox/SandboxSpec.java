package dev.varve.sandbox;

import java.util.List;
import java.util.Map;

/**
 * A container that idles as root until it is given commands. Its image needs only {@code /bin/sh}.
 *
 * @param caches the folder of each named cache, which outlives the container
 * @param devices host devices, or folders of them, such as {@code /dev/dri}
 * @param binds the path in the container for each path of the engine's host
 */
public record SandboxSpec(
    String image,
    boolean network,
    Map<String, String> caches,
    List<String> devices,
    List<String> tmpfs,
    Map<String, String> binds) {

  public SandboxSpec {
    caches = Map.copyOf(caches);
    devices = List.copyOf(devices);
    tmpfs = List.copyOf(tmpfs);
    binds = Map.copyOf(binds);
  }

  /** With no network and no mount. */
  public static SandboxSpec of(String image) {
    return new SandboxSpec(image, false, Map.of(), List.of(), List.of(), Map.of());
  }

  public SandboxSpec withBinds(Map<String, String> given) {
    return new SandboxSpec(image, network, caches, devices, tmpfs, given);
  }

  public SandboxSpec withNetwork() {
    return new SandboxSpec(image, true, caches, devices, tmpfs, binds);
  }
}
