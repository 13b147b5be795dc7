package dev.varve.sandbox;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;

/**
 * The size of a runner's machine.
 *
 * @param memory in bytes
 * @param local whether it is this machine
 */
public record Capacity(int cores, long memory, boolean local) {
  /** What this process is allowed of this machine. */
  public static Capacity here() {
    return new Capacity(
        Runtime.getRuntime().availableProcessors(),
        ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize(),
        true);
  }
}
