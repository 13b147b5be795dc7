package dev.varve.builder.instruction;

import dev.varve.builder.rootfs.RootfsLoader;
import dev.varve.builder.step.CacheMounts;
import dev.varve.builder.step.FailedSteps;
import dev.varve.sandbox.Runner;
import dev.varve.storage.net.Network;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What the {@code RUN} lines of one build share.
 *
 * @param agents the sockets of the host's SSH agents, by their ids
 * @param noted the cache mounts that need {@link CacheTimes}, by their volumes
 * @param emptied under {@code --no-cache}, the cache mounts that have been emptied so far;
 *     otherwise absent
 */
public record RunSandboxes(
    Runner runner,
    RootfsLoader loader,
    Origins origins,
    CacheMounts caches,
    FailedSteps failed,
    Network network,
    Map<String, Path> agents,
    Set<String> noted,
    Optional<Set<String>> emptied) {}
