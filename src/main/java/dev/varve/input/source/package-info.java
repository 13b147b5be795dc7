/**
 * What a build takes from outside: local files, downloads, git commits, signing keys, and the
 * packages of a bootstrapped base. All is verified, and nothing of the host shows in the results.
 */
@NullMarked
package dev.varve.input.source;

import org.jspecify.annotations.NullMarked;
