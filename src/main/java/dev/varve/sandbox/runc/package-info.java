/**
 * The native runner: overlayfs over layers that lie unpacked in the store, and processes that crun
 * or runc starts. Java does not touch those files itself, since they belong to root or to
 * subordinate ids.
 */
@NullMarked
package dev.varve.sandbox.runc;

import org.jspecify.annotations.NullMarked;
