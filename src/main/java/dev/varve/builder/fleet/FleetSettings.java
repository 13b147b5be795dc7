package dev.varve.builder.fleet;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Where and how a fleet's Jobs run.
 *
 * @param namespace if not that of the kubeconfig's context
 * @param tolerations each as {@code KEY[=VALUE][:EFFECT]}
 * @param podTemplate a file with what to add to every pod
 * @param base an image with the worker's programs, if Varve is not to build one
 * @param patience how long a pod may be stuck, or the API server or a registry away
 */
public record FleetSettings(
    Optional<String> namespace,
    Map<String, String> nodeSelector,
    List<String> tolerations,
    Optional<Path> podTemplate,
    Optional<String> base,
    Duration patience) {}
