/** Where images are read from and written to: registries, engines, layouts and archives. */
@NullMarked
package dev.varve.image;

import org.jspecify.annotations.NullMarked;
