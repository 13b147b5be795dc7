/**
 * Runs a finished image: its tests and the load test, on a simulated GPU or a real one. The C that
 * runs inside the image lies in {@code src/main/c}.
 */
@NullMarked
package dev.varve.sandbox.imagetest;

import org.jspecify.annotations.NullMarked;
