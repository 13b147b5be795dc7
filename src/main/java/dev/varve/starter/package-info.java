/** {@code varve init} and {@code varve doctor}: a first image file, and checks of the machine. */
@NullMarked
package dev.varve.starter;

import org.jspecify.annotations.NullMarked;
