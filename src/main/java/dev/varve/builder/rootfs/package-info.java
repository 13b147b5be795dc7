/** The root file system that the base and some layers make, for a step or for the image. */
@NullMarked
package dev.varve.builder.rootfs;

import org.jspecify.annotations.NullMarked;
