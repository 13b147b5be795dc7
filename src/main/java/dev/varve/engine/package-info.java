/**
 * Builder containers on Docker or Podman. Nothing here needs the engine to see the host's files, so
 * a remote one serves as well as a local one.
 */
@NullMarked
package dev.varve.engine;

import org.jspecify.annotations.NullMarked;
