/** Where images are read from and written to: registries, engines, layouts and archives. */
@NullMarked
package dev.varve.input.image;

import org.jspecify.annotations.NullMarked;
