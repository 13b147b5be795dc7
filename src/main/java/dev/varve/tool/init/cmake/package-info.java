/**
 * A dry run of a project's CMake files. It needs no CMake and runs none of the project's code, so
 * what only a program could tell is unknown, and both branches that depend on it are followed.
 */
@NullMarked
package dev.varve.tool.init.cmake;

import org.jspecify.annotations.NullMarked;
