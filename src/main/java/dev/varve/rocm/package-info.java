/** What Varve knows of AMD GPUs: targets, versions and kernel files. */
@NullMarked
package dev.varve.rocm;

import org.jspecify.annotations.NullMarked;
