/** What Varve knows of AMD GPUs: targets, versions, kernel files and code objects. */
@NullMarked
package dev.varve.rocm;

import org.jspecify.annotations.NullMarked;
