/**
 * Builds missing layers as Kubernetes Jobs. Each runs {@code varve build --only} with the native
 * runner, and the registry cache is all that they share.
 */
@NullMarked
package dev.varve.builder.fleet;

import org.jspecify.annotations.NullMarked;
