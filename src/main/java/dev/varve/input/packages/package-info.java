/**
 * apt, dnf and pip, run in a builder container.
 *
 * <p>Resolving turns names into pinned files, in a container that is thrown away. Installing sees
 * only those files and no network, so locked, unlocked and offline builds give the same bytes.
 */
@NullMarked
package dev.varve.input.packages;

import org.jspecify.annotations.NullMarked;
