/** ELF files, static libraries and the offload bundles in them: reading, and cutting out GPUs. */
@NullMarked
package dev.varve.gpu.elf;

import org.jspecify.annotations.NullMarked;
