/** A shell to develop in, with the checkout and a GPU. */
@NullMarked
package dev.varve.builder.shell;

import org.jspecify.annotations.NullMarked;
