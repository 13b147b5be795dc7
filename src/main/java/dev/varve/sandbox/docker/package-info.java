/**
 * Sandboxes as containers of Docker or Podman. Nothing here needs the engine to see the host's
 * files, so a remote one serves as well as a local one.
 */
@NullMarked
package dev.varve.sandbox.docker;

import org.jspecify.annotations.NullMarked;
