/** Pulls from and pushes to OCI registries. The only package that uses Jib Core. */
@NullMarked
package dev.varve.storage.registry;

import org.jspecify.annotations.NullMarked;
