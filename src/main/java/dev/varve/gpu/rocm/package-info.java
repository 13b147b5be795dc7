/** What Varve knows of AMD GPUs: targets, versions and kernel files. */
@NullMarked
package dev.varve.gpu.rocm;

import org.jspecify.annotations.NullMarked;
