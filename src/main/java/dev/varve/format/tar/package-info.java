/**
 * Tar entries, their names and patterns, and reading and writing archives.
 *
 * <p>Everything here streams. Names are bytes, and nothing is unpacked.
 */
@NullMarked
package dev.varve.format.tar;

import org.jspecify.annotations.NullMarked;
