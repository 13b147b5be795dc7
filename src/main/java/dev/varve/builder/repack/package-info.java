/** Cuts the files of any image into blobs by package. */
@NullMarked
package dev.varve.builder.repack;

import org.jspecify.annotations.NullMarked;
